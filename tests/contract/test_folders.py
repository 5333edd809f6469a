import os
import shutil
import tempfile
import unicodedata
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


def test_a_file_that_was_only_touched_is_not_embedded_again(store, photos, folder):
    request = v1.GetImageRequest(collection=photos.name, id="a.png")
    sync(photos, folder)
    before = store.stub.GetImage(request)
    os.utime(folder / "a.png", (1, 1))
    sync(photos, folder)
    assert (store.stub.GetImage(request), sync(photos, folder).added) == (before, [])
    assert photos.preview("a.png")


def test_what_else_folders_hold_is_reported_and_passed_over(photos, folder):
    for name in ("lone.xmp", "clip.mov", ".hidden.png", "notes.txt"):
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
    assert report.skipped["clip.mov"] == "video"
    others = {"lone.xmp", ".hidden.png", "notes.txt", "trip/loop/", "shortcut/", "pipe.png", "store/"}
    assert report.skipped.keys() - {"clip.mov"} == others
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


def test_a_file_whose_id_is_taken_is_reported_alone(photos, folder, tmp_path):
    photos.add(picture(7), "trip/b.png", {"by": "hand"})
    report = sync(photos, folder)
    assert (len(report.added), "added by itself" in report.failed["trip/b.png"]) == (2, True)
    other = tmp_path / "other"
    other.mkdir()
    for name in ("0 new.png", "a.png"):
        (other / name).write_bytes(picture(5, size=(70, 70)))
    for _ in range(2):
        assert "prefix" in sync(photos, other, prune=True).failed["a.png"]
    assert (photos.get("a.png").width, photos.get("0 new.png").width) == (64, 70)
    assert photos.get("trip/b.png").metadata == {"by": "hand"}
    assert sync(photos, other, prefix="other/").added == ["other/0 new.png", "other/a.png"]


def test_a_deleted_image_returns_only_when_asked_for(photos, folder):
    sync(photos, folder)
    photos.delete("a.png")
    assert sync(photos, folder).skipped == {"a.png": "deleted from the collection"}
    os.utime(folder / "a.png", (1, 1))
    assert (sync(photos, folder).added, photos.count()) == ([], 2)
    assert (sync(photos, folder, again=True).added, photos.count()) == (["a.png"], 3)
    assert len(sync(photos, folder).unchanged) == 3


@pytest.mark.parametrize(
    "place",
    [
        "#recycle",
        "x/@Recently-Snapshot/monday",
        "$Recycle.Bin",
        "Cat Previews.lrdata/A",
        "My.photoslibrary/resources/derivatives",
        "shoot/CaptureOne/Cache",
    ],
)
def test_bins_snapshots_and_preview_caches_are_left_out(photos, folder, place):
    sync(photos, folder)
    (folder / place).mkdir(parents=True)
    (folder / "a.png").rename(folder / place / "a.png")
    report = sync(photos, folder, prune=True)
    assert (report.added, report.moved, report.pruned, len(report.skipped)) == ([], {}, ["a.png"], 1)


@pytest.mark.parametrize(
    ("exclude", "kept"),
    [
        ("trip", ["a.png"]),
        (["TRIP/b.*", "写真*"], ["a.png"]),
        ("/b.png", None),
        ("/a.png", ["trip/b.png", "trip/写真 é.png"]),
        ("**/trip/", ["a.png"]),
    ],
)
def test_excluded_files_are_left_out_and_pruned(photos, folder, exclude, kept):
    everything = sorted(sync(photos, folder).added)
    sync(photos, folder, exclude=exclude, prune=True)
    assert ids(photos.list()) == (kept or everything)


def test_sidecars_are_read_also_when_only_they_change_and_yield_to_the_user(photos, folder):
    def write_keyword(word):
        (folder / "a.xmp").write_text(
            '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
            '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag>'
            f"<rdf:li>{word}</rdf:li></rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"
        )

    write_keyword("kitchen")
    (folder / "a.png.json").write_text('{"photoTakenTime": {"timestamp": "1400000000"}, "tags": ["other"]}')
    assert sync(photos, folder).skipped == {}
    assert photos.get("a.png").metadata == {"keywords": ["kitchen"], "taken": "2014-05-13T16:53:20"}
    photos.update_metadata("a.png", {"taken": "1999-01-01"})
    write_keyword("garden")
    assert photos.add_folder(folder).added == ["a.png"]
    assert photos.get("a.png").metadata == {"keywords": ["garden"], "taken": "1999-01-01"}
    for name in ("a.xmp", "a.png.json"):
        (folder / name).unlink()
    sync(photos, folder)
    assert photos.get("a.png").metadata == {"taken": "1999-01-01"}


def test_names_that_differ_only_in_unicode_form_are_one_image(photos, folder):
    composed, decomposed = (unicodedata.normalize(form, "trip/写真 é.png") for form in ("NFC", "NFD"))
    sync(photos, folder)
    photos.update_metadata(decomposed, {"starred": True})
    (folder / composed).rename(folder / decomposed)
    report = sync(photos, folder, prune=True)
    assert (report.added, report.pruned, len(report.unchanged)) == ([], [], 3)
    for form in (composed, decomposed):
        assert (photos.get(form).id, photos.get(form).metadata) == (decomposed, {"starred": True})
        assert len(photos.search(image_id=form)) == 2
    photos.add_many([regionseek.NewImage(picture(n), form) for n, form in enumerate((decomposed, composed))])
    assert (photos.wait(timeout=60).ready, photos.delete([composed, decomposed])) == (3, 1)


def test_the_folder_is_never_changed(store, name, folder):
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    photos = store.create_collection(name, "classic-firm")
    sync(photos, folder)
    photos.delete("a.png")
    store.delete_collection(name)
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before
