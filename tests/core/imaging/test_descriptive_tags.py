"""The camera, copyright, caption and location."""

import json
import struct

import pytest
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from regionseek_core.imaging import sidecars
from regionseek_core.imaging.decode import decode
from regionseek_core.imaging.fields import MAX_TEXT
from tests.core.imaging.files import box, exif, quarters, saved, with_segment, xmp

SANTIAGO = {
    GPS.GPSLatitudeRef: "S",
    GPS.GPSLatitude: tuple(map(IFDRational, (33, 27, 36))),
    GPS.GPSLongitudeRef: "W",
    GPS.GPSLongitude: tuple(map(IFDRational, (70, 39, 0))),
}
POSITION = {"latitude": -33.46, "longitude": -70.65}
SPACES = 'xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:tiff="http://ns.adobe.com/tiff/1.0/" '


def with_elements(elements, attributes=""):
    return xmp(attributes=SPACES + attributes).replace(b"<dc:creator>", elements.encode() + b"<dc:creator>")


def translated(name, **texts):
    items = "".join(f'<rdf:li xml:lang="{key.replace("_", "-")}">{text}</rdf:li>' for key, text in texts.items())
    return f"<dc:{name}><rdf:Alt>{items}</rdf:Alt></dc:{name}>"


def read(tags=None, **options):
    return decode(saved(quarters(), "JPEG", exif=exif(tags or {}), **options)).metadata


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC"])
def test_exif_gives_all_four(kind):
    tags = {Base.Make: "SONY", Base.Model: "ILCE-7", Base.Copyright: "Ann ", Base.ImageDescription: "A hill"}
    metadata = decode(saved(quarters(), kind, exif=exif(tags | {IFD.GPSInfo: SANTIAGO}))).metadata
    assert metadata == {"camera": "SONY ILCE-7", "copyright": "Ann", "caption": "A hill", "gps": POSITION}


@pytest.mark.parametrize(
    ("make", "model", "camera"),
    [
        ("Canon", "Canon EOS R5", "Canon EOS R5"),
        ("NIKON CORPORATION", "NIKON D850", "NIKON D850"),
        ("OLYMPUS IMAGING CORP.  ", "E-M5   ", "OLYMPUS E-M5"),
        ("EASTMAN KODAK COMPANY", "KODAK DX4330", "KODAK DX4330"),
        ("Apple", "iPhone 15\0junk", "Apple iPhone 15"),
        ("", "X100V", "X100V"),
    ],
)
def test_a_camera_names_its_maker_once(make, model, camera):
    assert read({Base.Make: make, Base.Model: model}) == {"camera": camera}


@pytest.mark.parametrize("text", ["   ", "OLYMPUS DIGITAL CAMERA   ", "SONY DSC", '{"shape": [64, 96]}', "ImageJ=1.53"])
def test_a_devices_filler_is_no_caption(text):
    assert read({Base.ImageDescription: text}) == {}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_exif_text_is_read_in_the_encodings_that_people_use(encoding):
    assert read({Base.Copyright: "© Zoë".encode(encoding)}) == {"copyright": "© Zoë"}


@pytest.mark.parametrize(
    "change",
    [{GPS.GPSLatitudeRef: ""}, {GPS.GPSLatitude: (91.0, 0.0, 0.0)}, {GPS.GPSLatitude: 0.0, GPS.GPSLongitude: 0.0}],
)
def test_an_impossible_or_unset_location_is_left_out(change):
    assert read({IFD.GPSInfo: SANTIAGO | change}) == {}


def test_words_come_from_xmp_then_iptc_then_exif():
    records = b"\x1c\x02\x78\0\4iptc\x1c\x02\x74\0\4iptc"
    packet = with_elements(translated("description", de="Hügel", x_default="x" * 5_000, fr="colline"))
    jpeg = saved(quarters(), "JPEG", exif=exif({Base.Copyright: "exif", Base.ImageDescription: "exif"}), xmp=packet)
    data = with_segment(jpeg, 0xED, b"Photoshop 3.0\08BIM\4\4\0\0" + struct.pack(">I", len(records)) + records)
    assert decode(data).metadata == {"copyright": "iptc", "caption": "x" * MAX_TEXT}


@pytest.mark.parametrize("place", [("33,27.6S", "70,39W"), ("33,27,36S", "70,39,0W"), ("-33.46", "-70.65")])
def test_xmp_gives_all_four_embedded_or_beside_the_file(tmp_path, place):
    attributes = f'tiff:Make="SONY" exif:GPSLatitude="{place[0]}" exif:GPSLongitude="{place[1]}"'
    elements = (
        "<tiff:Model>ILCE-7</tiff:Model>" + translated("rights", en="Ann") + translated("description", de="Hügel")
    )
    (tmp_path / "a.xmp").write_bytes(packet := with_elements(elements, attributes))
    expected = {"camera": "SONY ILCE-7", "copyright": "Ann", "caption": "Hügel", "gps": POSITION}
    assert read(xmp=packet) == sidecars.read([tmp_path / "a.xmp"]) == expected


def test_the_tags_of_a_placed_file_are_not_the_pictures_own():
    inner = f'<rdf:Description tiff:Model="other">{translated("rights", x_default="other")}</rdf:Description>'
    assert read(xmp=with_elements(f"<dc:source><rdf:Bag><rdf:li>{inner}</rdf:li></rdf:Bag></dc:source>")) == {}


def test_a_cr3_keeps_its_camera_and_location_in_boxes_of_their_own():
    blocks = {
        b"CMT1": {Base.Model: "Canon EOS R5", Base.Orientation: 1},
        b"CMT2": {Base.ISOSpeed: 1},
        b"CMT4": SANTIAGO,
    }
    boxes = b"".join(box(name, exif(tags)[6:]) for name, tags in blocks.items())
    data = box(b"ftyp", b"crx \0\0\0\1") + box(b"moov", boxes) + box(b"mdat", saved(quarters(), "JPEG"))
    assert decode(data).metadata == {"camera": "Canon EOS R5", "gps": POSITION}


def test_takeout_gives_a_caption_and_a_location(tmp_path):
    record = {"photoTakenTime": {"timestamp": "0"}, "description": "A hill", "geoDataExif": POSITION}
    (tmp_path / "a.json").write_text(json.dumps(record | {"geoData": {"latitude": 0.0, "longitude": 0.0}}))
    assert sidecars.read([tmp_path / "a.json"]) == {"caption": "A hill", "gps": POSITION}
