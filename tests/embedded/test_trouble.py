import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import regionseek
from regionseek_core.codebook import learning
from regionseek_services.indexing import snapshot_parts
from tests.pictures import fill, ids, picture
from tests.waiting import eventually

FULL_DISK = """
import resource, sys, regionseek
from tests.pictures import fill, picture
photos = fill(regionseek.open(sys.argv[1]).create_collection("photos", "classic-firm"), 5)
resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, resource.RLIM_INFINITY))
acknowledged = 5
try:
    while True:
        photos.add(picture(acknowledged), str(acknowledged))
        acknowledged += 1
except regionseek.Unavailable as error:
    print(error)
assert len(photos.search(image_id="0")) >= 4
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
print(acknowledged)
"""
LEFT_OPEN = """
import atexit, sys, regionseek
from tests.pictures import picture
photos = regionseek.open(sys.argv[1]).create_collection("photos", "classic-firm")
def while_the_program_ends():
    photos.add(picture(), "late")
    report = photos.wait(timeout=60)
    print(report.ready, report.failed)
atexit.register(while_the_program_ends)
"""
PAST_THE_PIXEL_LIMIT = """
import resource, struct, sys, zlib, regionseek
from tests.memory import peak_bytes
from tests.pictures import fill, picture
photos = fill(regionseek.open(sys.argv[1], workers=1).create_collection("photos", "classic-firm"), 1)
before = peak_bytes()
resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30,) * 2)
header = b"IHDR" + struct.pack(">II", 100_000, 100_000) + picture()[24:29]
photos.add(picture()[:12] + header + struct.pack(">I", zlib.crc32(header)) + picture()[33:], "vast")
print(photos.wait(timeout=20).failures[0].error)
assert peak_bytes() - before < 50 * 2**20
"""
FAR_PAST_EVERY_LIMIT = """
import functools, resource, sys, regionseek
from tests.pictures import fill, picture
photos = fill(regionseek.open(sys.argv[1], workers=1).create_collection("photos", "classic-firm"), 2)
session, many = photos.start_session(image_id="0"), 200_000
with open(sys.argv[1] + "/huge.jpg", "wb") as file:
    file.truncate(2**40)
resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
deep = functools.reduce(lambda inner, _: {"$not": inner}, range(5_000), {"a": 1})
for attempt in (
    lambda: photos.add(file.name),
    lambda: photos.add(picture(), "x" * 10**7),
    lambda: photos.add(picture(), "a", {"text": "x" * 10**7}),
    lambda: photos.add(picture(), "a", {"many": [0] * many}),
    lambda: photos.search(image_id="0", boxes=[(0, 0, 1, 1)] * many),
    lambda: photos.search(text="x" * 10**7),
    lambda: photos.search(image_id="0", limit=10**9),
    lambda: photos.count(where=deep),
    lambda: photos.count(where={"a": {"$in": [0] * many}}),
    lambda: photos.delete(["0"] * many),
    lambda: session.feedback(["1"] * many),
):
    try:
        attempt()
        print("accepted")
    except regionseek.InvalidArgument as error:
        print(len(str(error)) < 300)
"""


def run(script, home):
    return subprocess.run(
        [sys.executable, "-c", script, home], check=True, stdout=subprocess.PIPE, text=True, timeout=120
    ).stdout


def edit_catalog(home, statement):
    with closing(sqlite3.connect(home / "catalog.sqlite3")) as db, db:
        db.execute(statement)


def test_a_full_disk_refuses_writes_and_loses_nothing(home, opened):
    refusal, acknowledged = run(FULL_DISK, home).splitlines()
    assert "disk" in refusal
    report = opened().wait(timeout=90)
    assert (report.ready, report.failed) == (int(acknowledged), 0)


def test_an_image_that_is_embedded_while_its_program_ends_does_not_fail(home):
    assert run(LEFT_OPEN, home).split() == ["1", "0"]


def test_a_picture_past_the_pixel_limit_fails_without_being_loaded(home):
    assert "limit" in run(PAST_THE_PIXEL_LIMIT, home)


def test_input_far_past_each_limit_is_refused_under_a_cap_on_memory_and_time(home):
    assert run(FAR_PAST_EVERY_LIMIT, home).split() == ["True"] * 11


def test_a_missing_model_says_how_to_get_it_and_keeps_images_waiting(home, opened, tmp_path):
    nowhere = {"model_folder": tmp_path / "models", "cache": tmp_path / "cache"}
    with pytest.raises(regionseek.ModelUnavailable, match="hf download"):
        opened("dinov2", **nowhere)
    opened("dinov2")
    photos = opened("dinov2", **nowhere)
    photos.add(picture(), "a")
    with pytest.raises(regionseek.FailedPrecondition, match="hf download"):
        photos.wait(timeout=60)
    assert "hf download" in photos.status().problem
    assert opened("dinov2").wait(timeout=60).ready == 1


def test_a_search_waits_while_the_model_loads(opened):
    fill(opened("dinov2"), 2)
    assert ids(opened("dinov2").search(picture(1))) == ["1", "0"]


def test_vectors_of_another_model_version_are_never_mixed_in(home, opened):
    fill(opened(), 3)
    edit_catalog(home, "UPDATE collections SET profile_version = 'earlier'")
    photos = opened()
    photos.add(picture(9), "new")
    with pytest.raises(regionseek.FailedPrecondition, match="Reindex"):
        photos.search(picture())
    assert photos.get("new").state == "pending"
    photos.reindex("classic-firm")
    assert photos.wait(timeout=60).ready == len(photos.search(picture())) == 4


def test_an_image_that_keeps_killing_its_worker_is_parked_and_can_be_retried(home, opened):
    opened(workers=0).add_many({"image": picture(n), "id": str(n)} for n in range(3))
    edit_catalog(home, "UPDATE images SET attempts = 5 WHERE id = '1'")
    photos = opened()
    [parked] = photos.wait(timeout=60).failures
    assert (parked.id, "died" in parked.error) == ("1", True)
    assert photos.retry("1") == 1
    assert photos.wait(timeout=60).ready == 3


def test_writers_are_told_to_slow_down_and_streams_do(opened):
    photos = opened(workers=0, max_backlog=2)
    for number in range(4):
        photos.add(picture(number))
    with pytest.raises(regionseek.Overloaded, match="Slow down"):
        photos.add(picture(4))
    assert fill(opened(max_backlog=2), 6, start=10).count() == 10


def test_a_store_that_lost_its_catalog_is_not_started_afresh(home, opened):
    fill(opened(), 1)
    opened(workers=0)
    for path in home.glob("catalog.*"):
        path.unlink()
    with pytest.raises(regionseek.FailedPrecondition, match="Restore"):
        regionseek.open(home)


def test_a_file_is_no_place_for_a_store(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(regionseek.FailedPrecondition, match="writable folder"):
        regionseek.open(tmp_path / "file")


def test_a_bad_setting_is_named(home):
    with pytest.raises(regionseek.InvalidArgument, match="REGIONSEEK_WORKERS"):
        regionseek.open(home, workers="many")


def test_a_codebook_job_that_keeps_failing_is_reported_and_stalls_nothing(home, opened, monkeypatch):
    def fail(*_):
        raise regionseek.Unavailable("no room")

    with monkeypatch.context() as patched:
        patched.setattr(learning, "learn", fail)
        photos = fill(opened(), 110)
        assert ("no room" in photos.status().job.error, len(photos.search(picture()))) == (True, 20)
    edit_catalog(home, "UPDATE jobs SET leased_until = 0")  # an hour later
    eventually(lambda: photos.status().codebook_version)


def test_wait_says_so_when_a_shard_cannot_take_its_codebook(opened, monkeypatch):
    def fail(*_):
        raise regionseek.Unavailable("no room")

    monkeypatch.setattr(snapshot_parts, "write", fail)
    with pytest.raises(regionseek.FailedPrecondition, match="no room"):
        fill(opened(), 110)


def test_files_that_were_unplugged_before_their_turn_are_indexed_when_they_return(opened, tmp_path):
    (folder := tmp_path / "drive").mkdir()
    (folder / "a.png").write_bytes(picture())
    (folder / "broken.png").write_bytes(picture()[:60])
    opened(workers=0).add_folder(folder)
    folder.rename(tmp_path / "away")
    assert (photos := opened()).wait(timeout=60).failed == 2
    (tmp_path / "away").rename(folder)
    assert photos.add_folder(folder, again=False).added == ["a.png", "broken.png"]
    assert ids(photos.wait(timeout=60).failures) == ["broken.png"]
    assert photos.add_folder(folder, again=False).added == []
