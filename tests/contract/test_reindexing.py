import shutil

import pytest

import regionseek
from tests.pictures import fill, ids, picture


def test_a_reindexed_collection_answers_as_a_new_one_would(store, photos):
    fill(photos, 110).reindex("classic-drm")
    while photos.profile == "classic-firm":
        assert len(photos.search(image_id="1", limit=200)) == 109
    photos.wait(timeout=120)
    fresh = fill(store.create_collection(photos.name + "-fresh", "classic-drm"), 110)
    ours, theirs = (
        {hit.id: hit.score for hit in each.search(picture(1), limit=200, exhaustive=True)} for each in (photos, fresh)
    )
    assert ours == pytest.approx(theirs)
    assert (photos.get("7"), photos.mask("7", 1)) == (fresh.get("7"), fresh.mask("7", 1))
    assert photos.status().codebook_version


def test_writes_during_reindexing_carry_over(photos):
    fill(photos, 60).delete("59", version=5)
    photos.add(b"broken", "bad")
    photos.add(b"broken", "3", {"kept": True})
    photos.reindex("classic-irurf")
    photos.delete("0")
    photos.update_metadata("1", {"n": -1})
    photos.add(picture(size=(99, 50)), "2")
    photos.add(picture(), "new")
    report = photos.wait(timeout=120)
    assert (photos.profile, report.ready, ids(report.failures)) == ("classic-irurf", 58, ["3", "bad"])
    hits = {hit.id: hit for hit in photos.search(picture(), limit=100)}
    assert hits.keys() == {"new", *map(str, range(1, 59))}
    assert (hits["1"].metadata, hits["2"].width, hits["3"].metadata) == ({"n": -1}, 99, {"n": 3})
    assert photos.add(picture(), "59", version=4).outcome == "ignored"


def test_images_whose_files_have_gone_are_reindexed_from_their_previews(photos, tmp_path):
    (tmp_path / "a.png").write_bytes(picture(size=(2000, 1000)))
    photos.add_folder(tmp_path)
    photos.wait(timeout=60)
    shutil.rmtree(tmp_path)
    photos.reindex("classic-drm")
    assert photos.wait(timeout=60) == regionseek.WaitReport(1, 0, 0, [])
    assert (photos.profile, photos.get("a.png").width) == ("classic-drm", 2000)
