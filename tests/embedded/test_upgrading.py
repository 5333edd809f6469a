"""A format-1 store's folders, takedowns and keys get the protections of format 2.

The archive was written under format 1. It holds a store and the folder `pictures`, which was added in place to the
collection "in-place" and by upload to "uploaded". In both, each image has its picture's seed as "n", b.png was
deleted, and a session judged two images. In "tenants", tenant a's image "2" has a failed replacement for tenant b.
"""

import os
import shutil
import tarfile

import pytest

import regionseek
from regionseek_core.rpc import call
from tests.contract.test_moved_files import captions, with_keyword
from tests.embedded.test_format import STORES
from tests.pictures import ids, picture


@pytest.fixture
def old(tmp_path):
    with tarfile.open(STORES / "format-1-folders.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with regionseek.open(tmp_path / "store", session_idle_seconds=10**10) as store:
        yield store


@pytest.mark.parametrize("change", ["none", "renamed", "swapped", "copied", "tagged"])
@pytest.mark.parametrize("name", ["in-place", "uploaded"])
def test_its_folders_keep_metadata_judgements_and_takedowns(old, tmp_path, name, change):
    photos, folder = old.get_collection(name), tmp_path / "pictures"
    photos._embedded = name == "in-place"
    places = {"a.png": 0, "trip/c.png": 2, "trip/e\u0301.png": 3}
    if change == "renamed":
        (folder / "b.png").rename(folder / "x.png")
        (folder / "a.png").rename(folder / "b.png")
        places["b.png"] = places.pop("a.png")
    elif change == "swapped":
        for source, target in (("a.png", "x"), ("trip/c.png", "a.png"), ("x", "trip/c.png")):
            (folder / source).rename(folder / target)
        places |= {"a.png": 2, "trip/c.png": 0}
    elif change == "copied":
        shutil.copytree(folder / "trip", folder / "new", copy_function=shutil.copy)
        shutil.rmtree(folder / "trip")
        os.utime(folder / "b.png")
        places = {place.replace("trip", "new"): seed for place, seed in places.items()}
    elif change == "tagged":
        (folder / "a.png").write_bytes(with_keyword((folder / "a.png").read_bytes(), "edited"))
    report = photos.add_folder(folder, prune=True)
    assert (report.added, report.failed) == (["a.png"] if change == "tagged" else [], {})
    photos.wait(timeout=60)
    assert captions(photos) == places
    judgements = photos.get_session((tmp_path / f"session-{name}").read_text()).judgements
    assert judgements == {place: seed == 2 for place, seed in places.items() if seed != 3}


def test_its_decomposed_ids_are_found_composed(old):
    assert old.get_collection("uploaded").get("trip/\u00e9.png").metadata == {"n": 3}


def test_its_filtered_write_keys_keep_their_images_and_get_ids_of_their_own(old, tmp_path):
    photos = old.get_collection("tenants")
    old.create_collection("gone", "classic-firm")
    with call.calling(in_process=False, secret=(tmp_path / "key-a").read_text()):
        assert photos.add(picture(8), "0", {"tenant": "a"}).outcome == "applied"
        assert photos.add(picture(9), metadata={"tenant": "a"}).id.startswith("a/")
        with pytest.raises(regionseek.PermissionDenied, match="Use 'a/new'"):
            photos.add(picture(), "new", {"tenant": "a"})
        assert [each.name for each in old.list_collections()] == ["tenants"]


def test_a_picture_that_it_showed_under_its_replacements_metadata_is_withheld_from_filtered_keys(old, tmp_path):
    photos, secret = old.get_collection("tenants"), (tmp_path / "key-b").read_text()
    assert "2" in ids(photos.search(picture()))
    with call.calling(in_process=False, secret=secret):
        assert ids(photos.search(picture())) == ["1"]
        with pytest.raises(regionseek.NotFound):
            photos.preview("2")
    photos.add(picture(9), "2", {"tenant": "b"})
    photos.wait(timeout=60)
    with call.calling(in_process=False, secret=secret):
        assert sorted(ids(photos.search(picture()))) == ["1", "2"]
