import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

import regionseek
from regionseek_core.index.shard import Shard
from tests.pictures import fill, ids, picture

WRITER = """
import itertools, sys, regionseek
from tests.pictures import picture
photos = regionseek.open(sys.argv[1]).create_collection("photos", "classic-firm", exist_ok=True)
for number in itertools.count(int(sys.argv[2])):
    photos.add(picture(number), str(number))
    print("added", number, flush=True)
    if number % 4 == 3:
        print("deleting", number - 1, flush=True)
        photos.delete(str(number - 1))
        print("deleted", number - 1, flush=True)
"""


def snapshots(home):
    return sorted(home.rglob("*.snapshot"))


def test_images_and_sessions_survive_a_restart(opened):
    photos = fill(opened(), 120)
    photos.delete("7")
    session = photos.start_session(picture(500), boxes=[(0.2, 0.2, 0.7, 0.7)], limit=200)
    hits = session.feedback(relevant=["1"], irrelevant=["2"])
    assert "7" not in ids(hits)
    assert opened().get_session(session.id).hits == hits


def test_pending_images_are_taken_up_at_the_next_start(opened):
    photos = opened(workers=0)
    photos.add(picture(), "a")
    assert (photos.get("a").state, photos.count("pending")) == ("pending", 1)
    with pytest.raises(regionseek.FailedPrecondition, match="still pending"):
        photos.search(image_id="a")
    with pytest.raises(regionseek.Timeout, match="1 images are pending"):
        photos.wait(timeout=0.05)
    assert opened().wait(timeout=60).ready == 1


def test_a_killed_process_loses_nothing_that_it_acknowledged(home, opened):
    chance, said = random.Random(0), {}
    for start in range(0, 4000, 1000):
        with subprocess.Popen(
            [sys.executable, "-c", WRITER, home, str(start)], stdout=subprocess.PIPE, text=True
        ) as writer:
            lines = [writer.stdout.readline() for _ in range(chance.randrange(5, 80))]
            time.sleep(chance.uniform(0, 0.2))
            writer.kill()
            said |= {
                line.split()[1]: line.split()[0] for line in lines + writer.stdout.readlines() if line.endswith("\n")
            }
    photos = opened()
    assert photos.wait(timeout=45).failed == 0  # sooner than the dead process's leases end
    found = set(ids(photos.search(picture(), limit=1000)))
    assert found == set(ids(photos.list()))
    assert {image_id for image_id, last in said.items() if last == "added"} <= found
    assert not {image_id for image_id, last in said.items() if last == "deleted"} & found


def test_two_processes_share_a_store(home, opened):
    photos = fill(opened(), 2)
    assert len(photos.search(picture())) == 2
    script = "import sys, regionseek; from tests.pictures import fill\n"
    script += "fill(regionseek.open(sys.argv[1]).get_collection('photos'), 3, start=2).delete('0')"
    subprocess.run([sys.executable, "-c", script, home], check=True)
    assert sorted(ids(photos.search(picture()))) == ["1", "2", "3", "4"]


def test_a_restart_loads_the_snapshot_and_the_changes_since(home, opened):
    photos = fill(opened(), 120)
    photos.delete("1")
    photos.update_metadata("2", {"n": "two"})
    expected = photos.search(picture(), limit=200)
    opened(workers=0)
    with closing(sqlite3.connect(home / "catalog.sqlite3")) as db, db:
        # Only a shard that starts from the snapshot can do without these.
        db.execute("UPDATE features SET data = x'ff' WHERE image = (SELECT key FROM images WHERE id = '50')")
    photos = opened()
    assert photos.search(picture(), limit=200) == expected
    assert ids(photos.search(picture(), where={"n": "two"})) == ["2"]


@pytest.mark.parametrize("harm", ["flip a bit", "truncate", "remove"])
def test_a_damaged_snapshot_is_rebuilt(home, opened, harm):
    expected = fill(opened(), 120).search(picture(), limit=200)
    opened(workers=0)
    part = snapshots(home)[-1]
    data = bytearray(part.read_bytes())
    data[len(data) // 2] ^= 1
    part.write_bytes(data if harm == "flip a bit" else data[:100])
    if harm == "remove":
        part.unlink()
    assert opened().search(picture(), limit=200) == expected


def test_a_snapshot_newer_than_a_restored_catalog_is_not_used(home, opened, tmp_path):
    fill(opened(), 120)
    opened(workers=0)
    with closing(sqlite3.connect(home / "catalog.sqlite3")) as db:
        db.execute("VACUUM INTO ?", [str(tmp_path / "earlier")])
    photos = fill(opened(), 300, start=120)
    photos.search(picture())
    shutil.copytree(home / "blobs", tmp_path / "restored/blobs")
    shutil.copy(tmp_path / "earlier", tmp_path / "restored/catalog.sqlite3")
    with regionseek.open(tmp_path / "restored") as store:
        assert sorted(map(int, ids(store.get_collection("photos").search(picture(), limit=1000)))) == list(range(120))


def test_a_closed_store_says_so(home):
    with regionseek.open(home) as store:
        photos = store.create_collection("photos", "classic-firm")
    with pytest.raises(regionseek.FailedPrecondition, match="closed"):
        photos.count()


def test_blas_has_one_thread_only_while_a_store_is_open(home):
    script = """
import sys, numpy, regionseek, threadpoolctl
def threads():
    return max(pool["num_threads"] for pool in threadpoolctl.threadpool_info() if "numpy" in pool["filepath"])
threadpoolctl.threadpool_limits(2)
with regionseek.open(sys.argv[1]):
    regionseek.open(sys.argv[1]).close()
    print(threads())
print(threads())
"""
    assert subprocess.run([sys.executable, "-c", script, home], check=True, capture_output=True).stdout.split() == [
        b"1",
        b"2",
    ]


def test_new_metadata_reaches_a_restored_shard_without_its_images_being_indexed_again(opened, monkeypatch):
    fill(opened(), 220).search(picture(3))
    photos, indexed, apply = opened(), [], Shard.apply

    def noting(shard, changes, alone):
        indexed.extend(change.metadata["$id"] for change in changes)
        apply(shard, changes, alone)

    assert photos.facets("seen") == {}
    monkeypatch.setattr(Shard, "apply", noting)
    photos.update_metadata(["3", "4"], {"seen": 1})
    photos.add(picture(900), "4", {"seen": 1})
    photos.wait()
    assert ids(photos.search(picture(900), where={"seen": 1})) == ["4", "3"]
    assert indexed == ["4"]
