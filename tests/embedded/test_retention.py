import os
import sqlite3
import time
from contextlib import closing

import pytest

import regionseek
from regionseek_core import wire
from regionseek_core.catalog import garbage
from regionseek_core.storage.blobs import new_token
from regionseek_services.maintenance.sweeper import Sweeper
from regionseek_services.settings import Settings
from regionseek_services.wiring.backups import back_up
from regionseek_services.wiring.storage import open_storage
from tests.pictures import fill, ids, picture
from tests.waiting import eventually


def blobs(home):
    return [path for path in (home / "blobs").rglob("*") if path.is_file()]


def rows(home, query):
    with closing(sqlite3.connect(home / "catalog.sqlite3")) as db:
        return db.execute(query).fetchall()


def is_stored(home, data):
    try:
        return any(data in path.read_bytes() for path in blobs(home))
    except FileNotFoundError:
        return True


def test_an_upload_keeps_its_original_and_a_folder_is_not_copied(home, opened, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.png").write_bytes(picture(7))
    photos = opened()
    photos.add_folder(tmp_path / "in")
    fill(photos, 1)
    assert (is_stored(home, picture(0)), is_stored(home, picture(7))) == (True, False)


def test_replaced_and_deleted_images_leave_no_blobs(home, opened):
    photos = fill(opened(), 2)
    photos.add(picture(5), "0")
    photos.delete("1")
    photos.wait(timeout=60)
    eventually(lambda: len(blobs(home)) == 4)
    assert is_stored(home, picture(5))


def test_a_deleted_collection_leaves_nothing(home):
    with regionseek.open(home) as store:
        session = fill(store.create_collection("photos", "classic-drm"), 110).start_session(image_id="1")
        session.feedback(relevant=["2"])
        session.finish()
        store.delete_collection("photos")
    tables = [name for (name,) in rows(home, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    used = {name for name in tables if rows(home, f"SELECT 1 FROM {name}")}
    assert (used - {"alembic_version", "installation", "sqlite_sequence", "duties"}, blobs(home)) == (set(), [])


def test_a_deleted_image_is_purged_from_snapshots_sessions_and_the_log(home, opened):
    photos = fill(opened("classic-drm", purge_seconds=2), 110)
    [(data,)] = rows(home, "SELECT data FROM features JOIN images ON key = image WHERE id = '1'")
    vectors = wire.loads(data)["scene"].tobytes()
    started, judging = photos.start_session(image_id="1"), photos.start_session(image_id="2")
    judging.feedback(relevant=["1", "3"])
    judging.finish()
    eventually(lambda: photos.status().logged_sessions == 1)
    assert is_stored(home, vectors)
    assert (data,) in rows(home, "SELECT data FROM backgrounds")
    photos.delete("1")
    eventually(lambda: not photos.status().logged_sessions and not is_stored(home, vectors))
    with pytest.raises(regionseek.NotFound):
        photos.get_session(started.id)
    assert judging.judgements == {"3": True}
    eventually(lambda: not any(vectors in data for (data,) in rows(home, "SELECT data FROM backgrounds")))
    assert "1" not in ids(opened("classic-drm").search(picture(1), limit=200))


def test_idle_sessions_expire(home, opened):
    photos = fill(opened(session_idle_seconds=0.5), 2)
    session = photos.start_session(image_id="0")
    eventually(lambda: not rows(home, "SELECT 1 FROM sessions UNION SELECT 1 FROM mentions"))
    with pytest.raises(regionseek.NotFound, match="expired"):
        session.feedback(relevant=["1"])


def test_past_the_limit_the_longest_idle_sessions_go(home, opened):
    photos = fill(opened(max_sessions=2), 2)
    started = [photos.start_session(image_id="0").id for _ in range(5)]
    eventually(lambda: {session for (session,) in rows(home, "SELECT id FROM sessions")} == set(started[3:]))


def test_old_blobs_that_nothing_references_are_swept(home, opened):
    fill(opened(), 1)
    storage = open_storage(home, Settings())
    storage.blobs.put("aa" * 16, "original", b"left by a crash")
    for path in blobs(home):
        os.utime(path, (time.time() - 7200,) * 2)
    storage.blobs.put("bb" * 16, "original", b"about to be recorded")
    Sweeper(storage.catalog, storage.blobs, Settings()).remove_orphans()
    assert [is_stored(home, data) for data in (b"left by a crash", b"about to be", picture(0))] == [False, True, True]


def test_removing_many_blobs_does_not_read_a_folder_for_each(home, monkeypatch):
    storage, tokens = open_storage(home, Settings()), [new_token() for _ in range(10_000)]
    for token in (*tokens[::500], kept := new_token()):
        storage.blobs.put(token, "original", b"")
    with storage.catalog.write() as tx:
        garbage.add(tx, tokens)
    read, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: read.append(folder) or listdir(folder))
    Sweeper(storage.catalog, storage.blobs, Settings()).sweep()
    assert ([path.stem for path in blobs(home)], rows(home, "SELECT 1 FROM garbage")) == ([kept], [])
    assert len(read) <= 256


def test_a_vanished_files_image_is_kept_for_thirty_days_and_then_leaves_nothing(home, opened, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for seed in range(2):
        (folder / f"{seed}.png").write_bytes(picture(seed))
    photos = opened(purge_seconds=1)
    photos.add_folder(folder)
    photos.wait(timeout=60)
    photos.update_metadata("0.png", {"caption": "mine"})
    photos.start_session(picture()).feedback(relevant=["0.png"])
    (folder / "0.png").unlink()
    photos.add_folder(folder, prune=True)
    photos = opened(purge_seconds=1)  # closing sweeps
    assert (rows(home, "SELECT round((expires_at - since) / 86400) FROM absences"), len(blobs(home))) == ([(30,)], 6)
    with closing(sqlite3.connect(home / "catalog.sqlite3")) as db, db:
        db.execute("UPDATE absences SET expires_at = since")
    eventually(lambda: len(blobs(home)) == 3 and not rows(home, "SELECT 1 FROM mentions UNION SELECT 1 FROM absences"))
    (folder / "0.png").write_bytes(picture(0))
    photos.add_folder(folder)
    assert photos.get("0.png").metadata == {}


def test_a_backup_keeps_the_images_whose_files_are_away(home, opened, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for seed in range(2):
        (folder / f"{seed}.png").write_bytes(picture(seed))
    photos = opened()
    photos.add_folder(folder, metadata={"caption": "mine"})
    photos.wait(timeout=60)
    (folder / "0.png").rename(tmp_path / "0.png")
    photos.add_folder(folder, prune=True)
    assert back_up(home, tmp_path / "backup") == (1, 0)
    (tmp_path / "0.png").rename(folder / "0.png")
    with regionseek.open(tmp_path / "backup", workers=0) as store:
        photos = store.get_collection("photos")
        photos.add_folder(folder)
        assert (photos.search(picture(0))[0].metadata, photos.count()) == ({"caption": "mine"}, 2)
        assert photos.preview("0.png")
