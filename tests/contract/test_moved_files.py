"""What people added by hand follows a folder's picture, wherever its file goes."""

import random
import shutil
from io import BytesIO

import pytest
from PIL import Image

import regionseek
from regionseek_core import v1
from tests.contract.test_folders import sync
from tests.pictures import ids, picture

NAMES = ["a.png", "b.png", "trip/c.png", "trip/d.png"]


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def with_keyword(data, word):
    """The same pixels in other bytes."""
    exif, output = Image.Exif(), BytesIO()
    exif[0x9C9E] = f"{word}\0".encode("utf-16le")
    Image.open(BytesIO(data)).save(output, "PNG", exif=exif)
    return output.getvalue()


def captions(photos):
    return {hit.id: hit.metadata.get("n") for hit in photos.search(picture(), limit=100)}


def revision(store, photos, image_id):
    return store.stub.GetImage(v1.GetImageRequest(collection=photos.name, id=image_id)).revision


@pytest.fixture
def folder(tmp_path, photos):
    """Indexed, with each picture's seed as its metadata "n"."""
    for seed, name in enumerate(NAMES):
        write(tmp_path / "in" / name, picture(seed))
    sync(photos, tmp_path / "in")
    for seed, name in enumerate(NAMES):
        photos.update_metadata(name, {"n": seed})
    return tmp_path / "in"


@pytest.fixture
def session(photos, folder):
    started = photos.start_session(picture())
    started.feedback(relevant=["trip/c.png"], irrelevant=["a.png"])
    return started


@pytest.mark.parametrize("prune", [True, False])
def test_a_renamed_subfolder_keeps_metadata_judgements_and_takedowns(store, photos, folder, session, prune):
    before = revision(store, photos, "trip/c.png")
    photos.delete("trip/d.png")
    (folder / "trip").rename(folder / "holiday")
    report = photos.add_folder(folder, prune=prune)
    assert (report.moved, report.added, report.pruned) == ({"holiday/c.png": "trip/c.png"}, [], [])
    assert captions(photos) == {"a.png": 0, "b.png": 1, "holiday/c.png": 2}
    assert (revision(store, photos, "holiday/c.png"), photos.count("pending")) == (before, 0)
    assert session.judgements == {"holiday/c.png": True, "a.png": False}


def test_seeded_reshuffles_lose_nothing_and_embed_nothing(photos, folder):
    chance, places = random.Random(0), [*NAMES, "e.png", "x/y/a.png", "trip/b.png"]
    photos.delete("b.png")
    for _ in range(12):
        shutil.rmtree(folder)
        present = dict(zip(chance.sample(places, 4), chance.sample(range(4), chance.randint(1, 4)), strict=False))
        for name, seed in present.items():
            write(folder / name, picture(seed))
        photos.add_folder(folder, prune=True)
        assert captions(photos) == {name: seed for name, seed in present.items() if seed != 1}
        assert photos.count("pending") == 0


def test_a_new_picture_at_a_freed_path_inherits_nothing(photos, folder):
    (folder / "a.png").rename(folder / "old.png")
    write(folder / "a.png", picture(9))
    sync(photos, folder)
    assert [photos.get(name).metadata for name in ("old.png", "a.png")] == [{"n": 0}, {}]


def test_a_copy_takes_over_once_its_original_goes(photos, folder, session):
    shutil.copy(folder / "trip/c.png", folder / "copy.png")
    assert (photos.add_folder(folder).added, photos.get("copy.png").metadata) == (["copy.png"], {})
    (folder / "trip/c.png").unlink()
    sync(photos, folder, prune=True)
    assert (captions(photos)["copy.png"], session.judgements) == (2, {"copy.png": True, "a.png": False})


def test_of_two_identical_files_the_deleted_one_stays_deleted(photos, folder):
    shutil.copy(folder / "trip/c.png", folder / "trip/copy.png")
    sync(photos, folder)
    photos.delete("trip/copy.png")
    (folder / "trip").rename(folder / "x")
    sync(photos, folder, prune=True)
    (folder / "x/c.png").rename(folder / "c.png")
    sync(photos, folder, prune=True)
    assert captions(photos) == {"a.png": 0, "b.png": 1, "c.png": 2, "x/d.png": 3}


def test_editing_a_files_tags_keeps_its_judgements_and_its_takedown(photos, folder, session):
    photos.delete("b.png")
    (folder / "trip/c.png").unlink()
    for name, seed in (("a.png", 0), ("b.png", 1), ("renamed.png", 2)):
        write(folder / name, with_keyword(picture(seed), "edited"))
    sync(photos, folder, prune=True)
    assert captions(photos) == {"a.png": 0, "renamed.png": 2, "trip/d.png": 3}
    assert photos.get("a.png").metadata == {"n": 0, "keywords": ["edited"]}
    assert session.judgements == {"renamed.png": True, "a.png": False}
    assert sync(photos, folder, again=True).added == ["b.png"]
    assert photos.get("b.png").state == "ready"


def test_an_overwritten_file_keeps_its_metadata_and_its_judgement_returns_with_its_picture(photos, folder, session):
    write(folder / "a.png", picture(9))
    sync(photos, folder)
    assert (captions(photos)["a.png"], session.judgements) == (0, {"trip/c.png": True})
    write(folder / "a.png", picture(0))
    sync(photos, folder)
    assert (captions(photos)["a.png"], session.judgements) == (0, {"trip/c.png": True, "a.png": False})


@pytest.mark.parametrize("others", [["stray.png"], ["a.png", "stray.png"], NAMES])
def test_another_drive_in_the_folders_place_destroys_nothing_and_inherits_nothing(photos, folder, session, others):
    before, away = captions(photos), folder.rename(folder.with_name("away"))
    for seed, name in enumerate(others, 20):
        write(folder / name, picture(seed))
    sync(photos, folder, prune=True)
    assert (captions(photos), session.judgements) == (dict.fromkeys(others), {})
    shutil.rmtree(folder)
    photos.add_folder(away.rename(folder), prune=True)
    assert (captions(photos), session.judgements) == (before, {"trip/c.png": True, "a.png": False})


@pytest.mark.parametrize("data", [picture(0), with_keyword(picture(0), "edited")], ids=["same bytes", "same pixels"])
def test_an_open_session_sees_a_judgement_return_with_its_file(photos, folder, session, data):
    (folder / "a.png").unlink()
    sync(photos, folder, prune=True)
    assert session.judgements == {"trip/c.png": True}
    write(folder / "a.png", data)
    sync(photos, folder)
    assert session.judgements == {"trip/c.png": True, "a.png": False}


@pytest.mark.parametrize("unplugged", [False, True])
def test_deleting_another_drives_picture_twice_spares_the_one_that_had_its_id(photos, folder, unplugged):
    before, away = captions(photos), folder.rename(folder.with_name("away"))
    for seed, name in enumerate(["a.png", "stray.png"], 20):
        write(folder / name, picture(seed))
    sync(photos, folder, prune=True)
    if unplugged:
        (folder / "a.png").unlink()
        sync(photos, folder, prune=True)
    assert [photos.delete("a.png", missing_ok=True) for _ in range(2)] == [1, 0]
    shutil.rmtree(folder)
    sync(photos, away.rename(folder), prune=True)
    assert captions(photos) == before


def test_resizing_every_file_keeps_the_metadata(photos, folder):
    before = captions(photos)
    for name in NAMES:
        Image.open(folder / name).resize((48, 36)).save(folder / name)
    sync(photos, folder, prune=True)
    assert (captions(photos), photos.get("a.png").width) == (before, 48)


@pytest.mark.parametrize("how", [{"id": "a.png"}, {"where": {"n": 0}}])
def test_an_image_that_is_deleted_while_its_file_is_away_does_not_return(photos, folder, how):
    (folder / "a.png").unlink()
    sync(photos, folder, prune=True)
    assert photos.delete(**how) == 1
    write(folder / "back.png", picture(0))
    sync(photos, folder)
    assert ids(photos.list()) == NAMES[1:]


def test_an_absent_image_and_a_takedown_outlive_reindexing(photos, folder, session):
    photos.delete("b.png")
    (folder / "a.png").unlink()
    sync(photos, folder, prune=True)
    photos.reindex("classic-drm")
    photos.wait(timeout=60)
    write(folder / "back.png", picture(0))
    (folder / "b.png").rename(folder / "z.png")
    sync(photos, folder, prune=True)
    assert captions(photos) == {"back.png": 0, "trip/c.png": 2, "trip/d.png": 3}
    assert session.judgements == {"trip/c.png": True, "back.png": False}


@pytest.mark.parametrize("how", ["renamed", "copied and removed", "linked", "nested"])
def test_a_moved_folder_is_recognised(photos, folder, tmp_path, how):
    photos.delete("b.png")
    before, moved = captions(photos), tmp_path / "moved"
    if how == "copied and removed":
        shutil.copytree(folder, moved, copy_function=shutil.copy)
        shutil.rmtree(folder)
    elif how == "nested":
        moved.mkdir()
        folder.rename(moved / "in")
        before = {f"in/{name}": seed for name, seed in before.items()}
    else:
        folder.rename(moved)
    if how == "linked":
        folder.symlink_to(moved)
    report = photos.add_folder(folder if how == "linked" else moved)
    assert (report.added, report.failed, captions(photos)) == ([], {}, before)


@pytest.mark.parametrize("order", [1, -1], ids=["old folder first", "new folder first"])
def test_a_file_can_move_to_another_folder_of_the_collection(photos, folder, session, tmp_path, order):
    photos.delete("trip/d.png")
    (folder / "trip").rename(tmp_path / "other")
    for place, prefix in [(folder, ""), (tmp_path / "other", "other/")][::order]:
        sync(photos, place, prefix=prefix, prune=True)
    assert captions(photos) == {"a.png": 0, "b.png": 1, "other/c.png": 2}
    assert session.judgements == {"other/c.png": True, "a.png": False}


def test_the_same_picture_in_an_unrelated_folder_inherits_nothing(photos, folder, tmp_path):
    photos.delete("b.png")
    (folder / "a.png").unlink()
    sync(photos, folder, prune=True)
    for seed in range(2):
        write(tmp_path / f"other/{seed}.png", picture(seed))
    sync(photos, tmp_path / "other", prefix="other/")
    assert [photos.get(f"other/{seed}.png").metadata for seed in range(2)] == [{}, {}]


def test_a_copy_of_a_folder_that_is_still_there_is_another_folder(photos, folder, tmp_path):
    assert sync(photos, shutil.copytree(folder, tmp_path / "backup")).failed.keys() == set(NAMES)


def test_a_file_that_moves_before_it_is_embedded_keeps_its_metadata(tmp_path):
    write(tmp_path / "in/a.png", picture(0))
    write(tmp_path / "in/b.png", picture(1))
    with regionseek.open(tmp_path / "store", workers=0) as store:
        photos = store.create_collection("photos", "classic-firm")
        photos.add_folder(tmp_path / "in")
        photos.update_metadata("a.png", {"n": 0})
        photos.delete("b.png")
        for name in "ab":
            (tmp_path / f"in/{name}.png").rename(tmp_path / f"in/{name}2.png")
        photos.add_folder(tmp_path / "in")
    with regionseek.open(tmp_path / "store") as store:
        store.get_collection("photos").wait(timeout=60)
        assert captions(store.get_collection("photos")) == {"a2.png": 0}
