import os
import shutil
import tempfile
from pathlib import Path

import pytest

import regionseek
from regionseek_core import v1
from tests.pictures import ids, picture


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in/trip").mkdir(parents=True)
    for number, name in enumerate(["a.png", "trip/b.png", "trip/写真 é.png"]):
        (tmp_path / "in" / name).write_bytes(picture(number))
    return tmp_path / "in"


def sync(photos, folder, **options):
    report = photos.add_folder(folder, **options)
    photos.wait(timeout=60)
    return report


def test_ids_are_paths_and_unchanged_files_are_skipped(photos, folder):
    assert sorted(sync(photos, folder).added) == ids(photos.list()) == ["a.png", "trip/b.png", "trip/写真 é.png"]
    photos.update_metadata("a.png", {"starred": True})
    (folder / "a.png").write_bytes(picture(9, size=(80, 80)))
    report = sync(photos, folder)
    assert (report.added, len(report.unchanged)) == (["a.png"], 2)
    assert (photos.get("a.png").width, photos.get("a.png").metadata) == (80, {"starred": True})


def test_a_file_in_place_that_was_only_touched_is_not_described_again(embedded, name, folder):
    store, photos = embedded, embedded.create_collection(name, "classic-firm")
    request = v1.GetImageRequest(collection=photos.name, id="a.png")
    sync(photos, folder)
    before = store.stub.GetImage(request)
    os.utime(folder / "a.png", (1, 1))
    sync(photos, folder)
    assert (store.stub.GetImage(request), sync(photos, folder).added) == (before, [])
    assert photos.preview("a.png")


def test_what_else_folders_hold_is_reported_and_passed_over(photos, folder):
    for name in ("a.xmp", "raw.CR2", "clip.mov", ".hidden.png", "notes.txt"):
        (folder / name).write_text("text")
    (folder / "no extension").write_bytes(picture())
    (folder / "trip/loop").symlink_to(folder)
    (folder / "shortcut").symlink_to(folder / "trip")
    (folder / "broken.png").symlink_to(folder / "nowhere")
    (folder / os.fsdecode(b"\xff.png")).write_bytes(picture())
    os.mkfifo(folder / "pipe.png")
    regionseek.open(folder / "store").close()
    report = sync(photos, folder)
    assert sorted(report.added) == ["a.png", "no extension", "trip/b.png", "trip/写真 é.png"]
    assert (report.skipped["raw.CR2"], report.skipped["clip.mov"]) == ("RAW photo", "video")
    others = {"a.xmp", ".hidden.png", "notes.txt", "trip/loop/", "shortcut/", "pipe.png", "store/"}
    assert report.skipped.keys() - {"raw.CR2", "clip.mov"} == others
    assert report.failed.keys() == {"broken.png", os.fsdecode(b"\xff.png")}


def test_only_prune_deletes_and_only_this_folders_images(photos, folder):
    sync(photos, folder, prefix="one/")
    sync(photos, folder)
    photos.add(picture(), "upload")
    (folder / "a.png").unlink()
    assert (sync(photos, folder).pruned, photos.count()) == ([], 7)
    assert (sync(photos, folder, prune=True).pruned, photos.count()) == (["a.png"], 6)


def test_an_unplugged_drive_prunes_nothing(photos, folder, tmp_path):
    shutil.move(folder / "trip", tmp_path / "drive")
    (folder / "trip").symlink_to(tmp_path / "drive")
    sync(photos, folder)
    shutil.rmtree(tmp_path / "drive")
    assert sync(photos, folder, prune=True).pruned == []
    shutil.rmtree(folder)
    with pytest.raises(regionseek.InvalidArgument, match="plugged in"):
        photos.add_folder(folder, prune=True)
    folder.mkdir()
    assert (sync(photos, folder, prune=True).pruned, photos.count()) == ([], 3)
    assert len(photos.search(image_id="a.png", boxes=[(0.2, 0.2, 0.8, 0.8)])) == 2


@pytest.fixture
def drive(tmp_path):
    """A folder on another device. A link to it stands for its mount point."""
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("there is no second device")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        (Path(folder) / "old").mkdir()
        for name in ("c.png", "old/d.png"):
            Path(folder, name).write_bytes(picture())
        yield Path(folder)


@pytest.mark.parametrize("left", ["nothing", "an empty folder", "a stray picture"])
def test_a_drive_that_was_mounted_within_the_folder_prunes_nothing(photos, folder, drive, left):
    (mount := folder / "trip/usb").symlink_to(drive)
    sync(photos, folder)
    mount.unlink()
    if left != "nothing":
        mount.mkdir()
    if left == "a stray picture":
        (mount / "stray.png").write_bytes(picture())
    (folder / "trip/b.png").unlink()
    report = sync(photos, folder, prune=True)
    assert (report.pruned, "unplugged" in report.skipped["trip/usb/"]) == (["trip/b.png"], True)
    assert {"trip/usb/c.png", "trip/usb/old/d.png"} <= set(ids(photos.list()))


def test_files_that_leave_a_mounted_drive_are_pruned(photos, folder, drive):
    (folder / "usb").symlink_to(drive)
    sync(photos, folder)
    shutil.rmtree(drive / "old")
    assert sync(photos, folder, prune=True).pruned == ["usb/old/d.png"]


def test_a_second_folder_cannot_take_over_ids(photos, folder, tmp_path):
    sync(photos, folder)
    other = tmp_path / "other"
    other.mkdir()
    for name in ("0 new.png", "a.png"):
        (other / name).write_bytes(picture(5))
    with pytest.raises(regionseek.AlreadyExists, match="prefix"):
        photos.add_folder(other)
    assert photos.wait(timeout=60).ready == 3
    assert sync(photos, other, prefix="other/").added == ["other/0 new.png", "other/a.png"]


def test_a_folder_cannot_replace_an_upload(photos, folder):
    photos.add(picture(), "a.png")
    with pytest.raises(regionseek.AlreadyExists, match="added by itself"):
        photos.add_folder(folder)


def test_a_deleted_image_returns_only_when_asked_for(photos, folder):
    sync(photos, folder)
    photos.delete("a.png")
    assert sync(photos, folder, again=False).added == []
    assert sync(photos, folder).added == ["a.png"]


def test_the_folder_is_never_changed(store, name, folder):
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    photos = store.create_collection(name, "classic-firm")
    sync(photos, folder)
    photos.delete("a.png")
    store.delete_collection(name)
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before
