import json
import subprocess
import sys
from pathlib import Path

import pytest

from regionseek_core.imaging import sidecars
from tests.core.imaging.files import xmp

LONG = "Screenshot_20240314-101112_Some_Long_Application_Name"
TAKEOUT = {"title": "a.jpg", "photoTakenTime": {"timestamp": "1400000000"}, "people": [{"name": "Grandma"}]}
DATED = 'xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:DateTimeOriginal="2020-01-02T03:04:05.60+02:00"'


@pytest.mark.parametrize(
    ("picture", "sidecar"),
    [
        ("a.jpg", "a.jpg.xmp"),
        ("a.NEF", "a.xmp"),
        ("A.JPG", "a.XMP"),
        ("cafe\u0301.jpg", "café.jpg.xmp"),
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("PXL_20240314_101112131.PORTRAIT.jpg", "PXL_20240314_101112131.PORTRAIT.jpg.supplement.json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a(1).jpg.json"),
        ("a(2).jpg", "a.jpg.supplemental-metadata(2).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("a-modifie\u0301(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        (f"{LONG[:47]}.jpg", f"{LONG[:46]}.json"),
    ],
)
def test_a_sidecar_is_found_under_each_convention(picture, sidecar):
    finder = sidecars.Finder([picture, sidecar, "b.jpg.xmp", "ab.jpg.json", "metadata.json", f"._{sidecar}"])
    assert finder.of(Path("trip", picture)) == [Path("trip", sidecar)]


def test_a_picture_never_takes_the_sidecar_of_another():
    finder = sidecars.Finder(["a.jpg.json", "a.jpg(1).json", "a.png.xmp", "a.jpg.xmp", "a.xmp", "A.jpg.xmp"])
    assert finder.of(Path("a.jpg")) == [Path("a.jpg.xmp"), Path("a.jpg.json")]
    assert finder.of(Path("a(1).jpg")) == [Path("a.jpg(1).json")]
    assert finder.of(Path("a(2).jpg")) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_sidecars_give_the_fields_that_embedded_tags_do(tmp_path, encoding):
    (tmp_path / "a.xmp").write_text(xmp("猫", attributes=DATED).decode(), encoding)
    (tmp_path / "a.json").write_text(json.dumps(TAKEOUT), encoding)
    assert sidecars.read([tmp_path / "a.xmp"]) == {"taken": "2020-01-02T03:04:05", "keywords": ["猫"]}
    assert sidecars.read([tmp_path / "a.json"]) == {"taken": "2014-05-13T16:53:20", "keywords": ["Grandma"]}


def test_xmp_overrides_embedded_tags_and_takeout_only_fills_gaps(tmp_path):
    (tmp_path / "a.xmp").write_bytes(xmp("new"))
    (tmp_path / "a.json").write_text(json.dumps(TAKEOUT))
    embedded = {"taken": "2014-05-13T18:53:20", "keywords": ["old"]}
    assert sidecars.merged(embedded, [tmp_path / "a.xmp", tmp_path / "a.json"]) == embedded | {"keywords": ["new"]}


@pytest.mark.parametrize("text", ["", "[" * 100_000, '{"tags": ["x"]}', '{"photoTakenTime": {"timestamp": 1e99}}', "7"])
def test_a_broken_foreign_or_missing_sidecar_says_nothing(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    (tmp_path / "a.xmp").write_text(text)
    assert sidecars.read([tmp_path / "a.xmp", tmp_path / "a.json", tmp_path / "gone.xmp"]) == {}


def test_reading_sidecars_loads_no_image_or_numeric_library():
    code = "import sys, regionseek_core.imaging.sidecars; print({'PIL', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
