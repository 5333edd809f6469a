import os
import subprocess
import sys

import pytest

import regionseek
from regionseek_core.catalog import copying
from regionseek_services.maintenance.sweeper import Sweeper
from regionseek_services.settings import Settings
from regionseek_services.wiring import backups
from regionseek_services.wiring.storage import open_storage
from tests.pictures import fill, picture


def command(*arguments, variables=None):
    call = [sys.executable, "-m", "regionseek", *arguments]
    return subprocess.run(call, env=os.environ | (variables or {}), capture_output=True, text=True)


def contents(store):
    photos = store.get_collection("photos")
    hits = photos.search(picture(), where={"n": {"$gte": 0}}, limit=200, exhaustive=True)
    return (
        list(photos.list()),
        list(photos.list("failed")),
        photos.preview("3"),
        [(h.id, pytest.approx(h.score)) for h in hits],
    )


def test_a_backup_of_either_mode_restores_into_an_empty_installation_of_the_other(make_cluster, tmp_path):
    with regionseek.open(tmp_path / "first") as store:
        photos = fill(store.create_collection("photos", "classic-drm"), 110)
        photos.delete("5", version=9)
        photos.add(b"broken", "bad")
        photos.wait(timeout=60)
        session, key = photos.start_session(image_id="1"), store.create_key("admin")
        session.feedback(relevant=["2"])
        expected = contents(store)
        assert command("backup", tmp_path / "backup", "--store", tmp_path / "first").stdout == "110 images backed up\n"
        refused = command("restore", tmp_path / "backup", "--store", tmp_path / "first")
        assert (refused.returncode, "empty" in refused.stderr) == (1, True)

    cluster = make_cluster(profiles="classic-drm")
    del cluster.processes["worker"]
    assert command("restore", tmp_path / "backup", "--cluster", variables=cluster.variables).returncode == 0
    with cluster, regionseek.connect(cluster.address, key.secret) as store:
        assert contents(store) == expected
        photos = store.get_collection("photos")
        assert photos.add(picture(), "5", version=8).outcome == "ignored"
        photos.add(picture(500), "new", {"n": 500})
        photos.wait(timeout=60)
        expected = contents(store)
        assert command("backup", tmp_path / "second", "--cluster", variables=cluster.variables).returncode == 0

    assert command("restore", tmp_path / "second", "--store", tmp_path / "last").returncode == 0
    with regionseek.open(tmp_path / "last") as store:
        assert contents(store) == expected
        assert store.get_collection("photos").get_session(session.id).judgements == {"2": True}
        store.get_collection("photos").reindex("classic-firm")
        assert store.get_collection("photos").wait(timeout=120).ready == 110


@pytest.fixture
def backup(tmp_path):
    with regionseek.open(tmp_path / "first") as store:
        fill(store.create_collection("photos", "classic-drm"), 3)
    assert backups.back_up(tmp_path / "first", tmp_path / "backup") == (3, 0)
    return tmp_path / "backup"


def test_a_backup_that_was_copied_in_part_is_restored_and_reported(backup, tmp_path):
    next(backup.rglob("*.preview.jpg")).unlink()
    restoring = command("restore", backup, "--store", tmp_path / "last")
    assert (restoring.returncode, restoring.stdout) == (1, "3 images restored\n")
    assert "pictures of 1 of them are missing from the backup" in restoring.stderr


def test_a_running_sweeper_leaves_the_blobs_of_a_long_restore_alone(backup, tmp_path, monkeypatch):
    storage = open_storage(tmp_path / "last", Settings())
    sweeper, is_counted = Sweeper(storage.catalog, storage.blobs, Settings()), copying.count_shown
    monkeypatch.setattr(copying, "count_shown", lambda *given: sweeper.remove_orphans(-1) or is_counted(*given))
    backups.restore(backup, tmp_path / "last")
    with regionseek.open(tmp_path / "last") as store:
        assert all(store.get_collection("photos").preview(str(n)) for n in range(3))
