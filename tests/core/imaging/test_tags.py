import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from regionseek_core.imaging.decode import decode
from regionseek_core.imaging.fields import MAX_KEYWORD_BYTES, MAX_KEYWORDS
from tests.core.imaging.files import exif, quarters, saved, with_segment, xmp

TAKEN = {IFD.Exif: {Base.DateTimeOriginal: "2024:02:29 13:05:09"}}


def with_iptc(jpeg, *keywords):
    records = b"".join(b"\x1c\x02\x19" + struct.pack(">H", len(word)) + word for word in keywords)
    return with_segment(jpeg, 0xED, b"Photoshop 3.0\08BIM\4\4\0\0" + struct.pack(">I", len(records)) + records)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC"])
def test_the_date_is_read_and_half_a_location_is_not(kind):
    tags = exif({**TAKEN, IFD.GPSInfo: {GPS.GPSLatitudeRef: "N"}})
    assert decode(saved(quarters(), kind, exif=tags)).metadata == {"taken": "2024-02-29T13:05:09"}


@pytest.mark.parametrize("text", ["0000:00:00 00:00:00", "    :  :     :  :  ", "yesterday", ""])
def test_an_unset_clock_gives_no_date(text):
    assert decode(saved(quarters(), "JPEG", exif=exif({IFD.Exif: {Base.DateTimeOriginal: text}}))).metadata == {}


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC"])
def test_xmp_keywords_are_read(kind):
    packet, chunks = xmp("猫", "R&amp;D"), PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", packet.decode())
    options = {"PNG": {"pnginfo": chunks}, "TIFF": {"tiffinfo": {Base.XMLPacket: packet}}}.get(kind, {"xmp": packet})
    assert decode(saved(quarters(), kind, **options)).metadata == {"keywords": ["猫", "R&D"]}


def test_keywords_of_all_three_sources_are_merged():
    jpeg = saved(quarters(), "JPEG", xmp=xmp("cat"), exif=exif({Base.XPKeywords: "cat; дом\0".encode("utf-16-le")}))
    data = with_iptc(jpeg, "café".encode("cp1252"), "naïve".encode(), "cafe\u0301".encode())
    assert decode(data).metadata == {"keywords": ["cat", "café", "naïve", "дом"]}


def test_a_broken_source_spares_the_others():
    data = with_iptc(saved(quarters(), "JPEG", xmp=xmp("cat").replace(b"<dc:sub", b"<<"), exif=exif(TAKEN)), b"dog")
    assert decode(data).metadata == {"taken": "2024-02-29T13:05:09", "keywords": ["dog"]}


def test_keywords_are_bounded():
    data = saved(quarters(), "JPEG", xmp=xmp("x" * (MAX_KEYWORD_BYTES + 1), *range(500)))
    assert decode(data).metadata["keywords"] == [str(number) for number in range(MAX_KEYWORDS)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF"])
@settings(max_examples=60, deadline=None, derandomize=True)
@given(damage=st.dictionaries(st.integers(0, 110), st.integers(0, 255), min_size=1, max_size=6))
def test_broken_exif_never_fails_a_picture(kind, damage):
    tags = exif({**TAKEN, Base.XResolution: 72, Base.ResolutionUnit: 2, Base.XPKeywords: b"a\0"})
    data = saved(quarters(16, 16), kind, exif=tags)
    start = data.index(b"MM\0*")
    broken = bytearray(data[start : start + len(tags) - 6])
    for place, value in damage.items():
        broken[place % len(broken)] = value
    if kind == "PNG":  # whose chunks have checksums
        data = saved(quarters(16, 16), kind, exif=bytes(broken))
    else:
        data = data[:start] + broken + data[start + len(broken) :]
    assert decode(data).image.size == (16, 16)
