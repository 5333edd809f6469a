"""A file's location becomes metadata only in a collection that asks for it."""

import pytest
from PIL.ExifTags import IFD, Base

from regionseek import AlreadyExists
from tests.core.imaging.files import exif, quarters, saved
from tests.core.imaging.test_descriptive_tags import POSITION, SANTIAGO, with_elements
from tests.pictures import ids, picture

LOCATED = saved(quarters(), "JPEG", exif=exif({Base.Model: "X100V", IFD.GPSInfo: SANTIAGO}))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "embedded.jpg").write_bytes(LOCATED)
    (tmp_path / "beside.png").write_bytes(picture())
    attributes = 'tiff:Model="X100V" exif:GPSLatitude="33,27.6S" exif:GPSLongitude="70,39W"'
    (tmp_path / "beside.xmp").write_bytes(with_elements("", attributes))
    return tmp_path


def test_by_default_no_location_is_kept(store, photos, folder):
    photos.add_folder(folder)
    photos.wait()
    assert [image.metadata for image in photos.list()] == [{"camera": "X100V"}] * 2
    with pytest.raises(AlreadyExists, match="GPS"):
        store.create_collection(photos.name, exist_ok=True, gps=True)


def test_a_collection_that_asks_reads_locations_also_after_reindexing(store, name, folder):
    photos = store.create_collection(name, "classic-firm", gps=True)
    photos.reindex("classic-drm")
    photos.wait(timeout=60)
    photos.add_folder(folder)
    photos.wait(timeout=60)
    assert [image.metadata["gps"] for image in photos.list()] == [POSITION] * 2
    photos.update_metadata("beside.png", {"gps.latitude": 1})
    assert ids(photos.list(where={"gps.latitude": {"$lt": -33}})) == ["embedded.jpg"]
    store.delete_collection(name)
