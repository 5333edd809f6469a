from io import BytesIO

import pytest

import regionseek
from tests.cluster.inspecting import minio
from tests.pictures import ids, picture
from tests.waiting import eventually


class Bucket:
    def __init__(self, cluster, name):
        self.client, self.name = minio(cluster), name
        self.client.make_bucket(name)

    def put(self, key, data):
        self.client.put_object(self.name, key, BytesIO(data), len(data))

    def remove(self, key):
        self.client.remove_object(self.name, key)

    def keys(self):
        return [found.object_name for found in self.client.list_objects(self.name, recursive=True)]


def widths(photos):
    return {hit.id: hit.width for hit in photos.search(picture())}


def test_a_bucket_is_backfilled_and_then_followed_by_its_notifications(cluster, remote, name):
    """This cluster compares only hourly."""
    bucket, photos = Bucket(cluster, name), remote.create_collection(name, "classic-firm")
    for key in ("in/old.png", "in/notes.txt", "out/other.png"):
        bucket.put(key, picture())
    source = photos.add_source(name, "in/", {"from": "bucket"})
    eventually(lambda: widths(photos) == {"in/old.png": 64})
    assert photos.get("in/old.png").metadata == {"from": "bucket"}

    awkward = "in/a b+c%20写.png"
    bucket.put(awkward, picture(1))
    bucket.put("in/old.png", picture(size=(80, 50)))
    eventually(lambda: widths(photos) == {"in/old.png": 80, awkward: 64})
    bucket.remove(awkward)
    eventually(lambda: ids(photos.search(picture())) == ["in/old.png"])

    photos.remove_source(source.id)
    remote.delete_collection(name)
    assert bucket.keys() == ["in/notes.txt", "in/old.png", "out/other.png"]


def test_the_comparison_catches_what_happened_while_nobody_listened(small, fragile):
    bucket = Bucket(small, fragile.name)
    for key in ("kept.png", "changed.png", "removed.png", "taken down.png"):
        bucket.put(key, picture())
    source = fragile.add_source(bucket.name)
    eventually(lambda: fragile.count() == 4)
    fragile.delete("taken down.png")
    small.processes["ingestion"].stop()
    bucket.put("changed.png", picture(size=(80, 50)))
    bucket.put("new.png", picture())
    bucket.remove("removed.png")
    small.processes["ingestion"].start().wait_until_ready()
    eventually(
        lambda: (
            {image.id: image.width for image in fragile.list()} == {"kept.png": 64, "changed.png": 80, "new.png": 64}
        )
    )
    fragile.remove_source(source.id)


def test_a_source_must_be_a_bucket_of_the_users(cluster, remote, name):
    photos = remote.create_collection(name, "classic-firm")
    with pytest.raises(regionseek.NotFound, match="absent"):
        photos.add_source("absent")
    with pytest.raises(regionseek.InvalidArgument, match="own blobs"):
        photos.add_source(cluster.variables["REGIONSEEK_S3_BUCKET"])
    with pytest.raises(regionseek.InvalidArgument, match="no bucket name"):
        photos.add_source("../x")


def test_metadata_judgements_and_takedowns_follow_objects_that_are_renamed_or_come_back(small, fragile):
    bucket = Bucket(small, fragile.name)
    for seed, key in enumerate(("a.png", "b.png", "c.png")):
        bucket.put(key, picture(seed))
    source = fragile.add_source(bucket.name, metadata={"from": "bucket"})
    eventually(lambda: fragile.count() == 3)
    fragile.update_metadata("a.png", {"from": "hand"})
    fragile.update_metadata("c.png", {"n": 2})
    fragile.delete("b.png")
    session = fragile.start_session(picture())
    session.feedback(relevant=["a.png"], irrelevant=["c.png"])
    for seed, key in enumerate(("a.png", "b.png")):
        bucket.put(f"moved/{key}", picture(seed))
        bucket.remove(key)
    bucket.remove("c.png")
    eventually(lambda: ids(fragile.list()) == ["moved/a.png"])
    bucket.put("back.png", picture(2))
    expected = {"back.png": {"from": "bucket", "n": 2}, "moved/a.png": {"from": "hand"}}
    eventually(lambda: {image.id: image.metadata for image in fragile.list()} == expected)
    assert session.judgements == {"moved/a.png": True, "back.png": False}
    fragile.remove_source(source.id)
