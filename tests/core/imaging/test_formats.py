import os
import subprocess
import sys

import numpy as np
import pytest
import tifffile

from regionseek_core.imaging.formats import left_out, skip_reason
from tests.core.imaging.files import FORMATS, quarters, saved


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("name", ["photo", "photo.bin", "photo.mp4"])
def test_a_picture_is_offered_whatever_its_extension(tmp_path, kind, name):
    (tmp_path / name).write_bytes(saved(quarters(), kind))
    assert skip_reason(tmp_path / name) is None


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("empty.JPG", b"", None),
        ("text.png", b"hello", None),
        ("a.NEF", b"MM\0*\0\0\0\x08", None),
        ("a", b"II*\0\x10\0\0\0CR\2\0", None),
        ("volume.raw", b"\0\1\2", "unsupported image format"),
        ("a.mov", b"", "video"),
        ("a", b"\0\0\0\x18ftypisom", "video"),
        ("a.jpg.xmp", b"<x:xmpmeta/>", "sidecar"),
        ("a.thm", b"\xff\xd8\xff\xe0", "sidecar"),
        ("._a.jpg", b"\0\5\x16\7", "sidecar"),
        ("a.svg", b"<svg/>", "unsupported image format"),
        ("notes.txt", b"BMW service is due on Monday", "not an image"),
    ],
)
def test_other_files_are_skipped_with_a_reason_unless_named_as_pictures(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    assert skip_reason(tmp_path / name) == reason


@pytest.mark.parametrize("big", [False, True])
@pytest.mark.parametrize(("second_page_type", "noted"), [(0, True), (2, True), (1, False)], ids=str)
def test_later_pages_of_a_tiff_are_reported_but_its_thumbnail_is_not(tmp_path, big, second_page_type, noted):
    with tifffile.TiffWriter(tmp_path / "scan.TIF", bigtiff=big) as tiff:
        tiff.write(np.asarray(quarters()))
        tiff.write(np.asarray(quarters()), subfiletype=second_page_type)
    assert left_out(tmp_path / "scan.TIF") == ("only the first page of a TIFF is indexed" if noted else None)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert skip_reason(tmp_path / "pipe") == "not an image"


def test_scanning_a_folder_loads_no_image_or_numeric_library():
    code = "import sys, regionseek_core.imaging.formats; print({'PIL', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
