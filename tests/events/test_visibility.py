"""What a feed shows to filtered keys, and for how long."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

import regionseek
from regionseek_core import event_cursors, v1
from regionseek_core.catalog.feedback_log import scope_of
from regionseek_services.gateway.events import reader
from tests.events.feeds import add, record_match, summary
from tests.pictures import picture
from tests.serving import serving
from tests.waiting import eventually


def tenant(server, name):
    key = server.store.create_key("read", where={"tenant": name})
    return regionseek.connect(server.address, key.secret), scope_of(key.where)


def dump(folder):
    with closing(sqlite3.connect(folder / "catalog.sqlite3")) as db:
        return repr([db.execute(f"SELECT * FROM {table}").fetchall() for table in ("events", "feeds", "webhooks")])


def test_a_filtered_key_sees_only_its_own_images_and_searches(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_SCANNED_AT_ONCE", 2)
    with serving(tmp_path) as server:
        photos, (store, scope) = server.store.create_collection("photos", "classic-firm"), tenant(server, "a")
        with store:
            pages = store.stub.StreamEvents(v1.ListEventsRequest(collection="photos"))
            next(pages)
            for image_id in ("b1", "a1", "b2", "b3", "a2", "a3"):
                add(photos, image_id, tenant=image_id[0])
            assert next(pages).events[0].image_id == "a1"  # b1 sent no empty page
            for image_id, its_scope in (("a1", scope), ("a1", ""), ("a1", "another"), ("b1", scope)):
                record_match(tmp_path, image_id, "logo", its_scope)
            photos.delete(["b2", "a2"])
            photos.update_metadata("a3", {"tenant": "b"})
            photos.add(b"broken", "b3", {"tenant": "a"})  # a replacement must pass with both its metadata
            photos.wait()
            own = store.get_collection("photos")
            expected = [("image.ready", "a1"), ("image.ready", "a2"), ("search.matched", "a1"), ("image.deleted", "a2")]
            assert summary(own.events()) == summary(own.events(newest_first=True))[::-1] == expected
            [match] = own.events(search="logo")
            assert (match.search, match.confidence, match.box) == ("logo", 0.75, (0, 0, 0.5, 1))
            assert len(list(photos.events(search="logo"))) == 4
            assert own.latest_cursor() != own.latest_cursor()  # so a changed cursor tells nothing


@given(st.integers(0, 2**62), st.floats(0, 2**40))
def test_a_cursor_round_trips_and_shares_nothing_with_its_neighbour(position, at):
    first, second = (event_cursors.encode(b"key", event_cursors.Cursor(position + step, at)) for step in (0, 1))
    assert event_cursors.decode(b"key", first) == (position, at)
    assert sum(ours == theirs for ours, theirs in zip(first, second, strict=True)) < 12
    with pytest.raises(regionseek.InvalidArgument):
        event_cursors.decode(b"another key", first)


def test_a_deleted_image_leaves_only_its_deletion_and_a_deleted_collection_nothing(tmp_path):
    with serving(tmp_path, purge_seconds=0.4) as server:
        photos = server.store.create_collection("photos", "classic-firm")
        with tenant(server, "a")[0] as ours, tenant(server, "b")[0] as theirs:
            add(photos, "x", tenant="a", caption="a private matter")
            record_match(tmp_path, "x", "logo")
            assert "private" in dump(tmp_path)
            photos.delete("x")
            photos.add(picture(), "x", {"tenant": "a"})
            photos.wait()
            eventually(lambda: "private" not in dump(tmp_path))
            left = [("image.deleted", "x"), ("image.ready", "x")]
            assert summary(photos.events()) == summary(ours.get_collection("photos").events()) == left
            assert summary(theirs.get_collection("photos").events()) == []
        server.store.delete_collection("photos")
        eventually(lambda: dump(tmp_path) == "[[], [], []]")


def test_a_cursor_expires_once_it_has_missed_an_event_and_a_filtered_keys_by_its_age(tmp_path):
    with serving(tmp_path, event_seconds=0.5, purge_seconds=0.4) as server, tenant(server, "a")[0] as store:
        photos = server.store.create_collection("photos", "classic-firm")
        before = photos.latest_cursor()
        add(photos, "x")
        after = photos.latest_cursor()
        eventually(lambda: not list(photos.events()))
        assert list(photos.events(after)) == []
        for collection, cursor in ((photos, before), (store.get_collection("photos"), after)):
            with pytest.raises(regionseek.CursorExpired):
                eventually(lambda: list(collection.events(cursor)), 5)  # noqa: B023


def test_a_cursor_from_after_a_restored_backup_is_refused(tmp_path):
    def added(folder, *image_ids):
        with regionseek.open(tmp_path / folder) as store:
            photos = store.create_collection("photos", "classic-firm", exist_ok=True)
            for image_id in image_ids:
                add(photos, image_id)
            return photos.latest_cursor()

    kept = added("store", "a")
    shutil.copytree(tmp_path / "store", tmp_path / "backup")
    lost = added("store", "b")
    added("backup", "c", "d")
    with regionseek.open(tmp_path / "backup") as store:
        photos = store.get_collection("photos")
        assert [event.image_id for event in photos.events(kept)] == ["c", "d"]
        with pytest.raises(regionseek.CursorExpired, match="restored"):
            photos.events(lost)
