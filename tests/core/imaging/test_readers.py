"""Unusual but valid JPEG and PNG files, and camera RAW, Photoshop and JPEG XL files."""

import struct
import zlib
from io import BytesIO

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from PIL.ExifTags import IFD, Base

from regionseek_core.errors import UnreadableImage
from regionseek_core.imaging.decode import decode
from tests.core.imaging.files import (
    assert_quarters,
    box,
    exif,
    png_chunk,
    profile_with_red_and_blue_swapped,
    psd,
    quarters,
    saved,
    with_chunk,
    xmp,
)

RGB = np.asarray(quarters())
LINEAR = ((RGB.astype("f4") / 255 + 0.055) / 1.055) ** 2.4
NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8))
SIDEWAYS = quarters().transpose(Image.Transpose.ROTATE_90)  # as a camera that records orientation 6 stores it
WHEN, TAKEN = "2024:02:29 13:05:09", {"taken": "2024-02-29T13:05:09"}
CAMERA_TAGS = exif({Base.Orientation: 6, IFD.Exif: {Base.DateTimeOriginal: WHEN}})[6:]
JPEG_CODINGS = [{}, {"progressive": True}, {"restart_marker_blocks": 1}]


@pytest.mark.parametrize("coding", JPEG_CODINGS, ids=str)
@pytest.mark.parametrize("ending", [b"", b"\xff", bytes(500)], ids=["none", "half", "zeros"])
def test_a_jpeg_needs_no_end_marker(coding, ending):
    whole = saved(NOISE, "JPEG", **coding)
    assert decode(whole[:-2] + ending).image == decode(whole).image


@pytest.mark.parametrize("coding", JPEG_CODINGS, ids=str)
@pytest.mark.parametrize("padding", [b"", bytes(9000)], ids=["cut", "padded"])
def test_a_jpeg_that_lacks_pixels_is_refused(coding, padding):
    whole = saved(NOISE, "JPEG", **coding)
    for length in range(len(whole) - 60, 700, -211):
        with pytest.raises(UnreadableImage, match="truncated"):
            decode(whole[:length] + padding)


def test_12_bit_and_lossless_jpegs_are_read():
    assert_quarters(decode(bytes(imagecodecs.jpeg8_encode(RGB.astype("u2") * 16, 95, bitspersample=12))))
    assert_quarters(decode(bytes(imagecodecs.jpeg8_encode(RGB, lossless=True))))


def test_a_jpeg_of_endless_scans_is_refused():
    whole = saved(NOISE, "JPEG", progressive=True)
    with pytest.raises(UnreadableImage, match="100 scans"):
        decode(whole[:-2] + whole[whole.rindex(b"\xff\xda") : -2] * 200 + whole[-2:])


@pytest.mark.parametrize(
    "chunk",
    [
        png_chunk(b"zTXt", b"Comment\0\0" + zlib.compress(bytes(3_000_000))),
        png_chunk(b"iCCP", b"large\0\0" + zlib.compress(bytes(3_000_000))),
        png_chunk(b"tEXt", b"Comment\0wrong checksum")[:-1] + b"?",
        png_chunk(b"pHYs", b"short"),
    ],
    ids=["large comment", "large profile", "wrong checksum", "short chunk"],
)
def test_no_optional_chunk_fails_a_png(chunk):
    assert_quarters(decode(with_chunk(saved(quarters(), "PNG"), chunk)))


def test_keywords_are_found_in_megabytes_of_xmp():
    packet = xmp("cat").replace(b"<dc:subject>", b"<dc:source>an earlier edit</dc:source>" * 50_000 + b"<dc:subject>")
    chunk = png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(packet))
    assert decode(with_chunk(saved(quarters(), "PNG"), chunk)).metadata == {"keywords": ["cat"]}


def test_exif_is_read_from_imagemagicks_text_chunk():
    text = f"Raw profile type exif\0\nexif\n{len(CAMERA_TAGS) + 6:8}\n457869660000{CAMERA_TAGS.hex()}\n"
    picture = decode(with_chunk(saved(SIDEWAYS, "PNG"), png_chunk(b"tEXt", text.encode())))
    assert_quarters(picture)
    assert picture.metadata == TAKEN


def dng(**preview_options):
    """A thumbnail first, and then the sensor's data and a preview in subdirectories, as in NEF and ARW files too."""
    output = BytesIO()
    tags = [(Base.Orientation, "H", 1, 6), (Base.DateTimeOriginal, "s", 0, WHEN)]
    with tifffile.TiffWriter(output) as writer:
        writer.write(np.zeros((12, 8, 3), "u1"), subfiletype=1, subifds=2, extratags=tags)
        writer.write(np.zeros((192, 128), "u2"), photometric="cfa")
        writer.write(np.asarray(SIDEWAYS), subfiletype=1, **preview_options)
    return output.getvalue()


def raw_files():
    thumbnail, preview = saved(Image.new("RGB", (8, 12)), "JPEG"), saved(SIDEWAYS, "JPEG")
    sensor = bytes(imagecodecs.jpeg8_encode(np.zeros((192, 128, 3), "u2"), lossless=True, bitspersample=14))
    canon_boxes = box(b"CMT1", CAMERA_TAGS) + box(b"CMT2", exif({Base.DateTimeOriginal: WHEN})[6:])
    return {
        "DNG": dng(compression="jpeg"),
        "DNG with a plain preview": dng(),
        "ORF": b"MMOR" + CAMERA_TAGS[4:] + thumbnail + sensor + preview,
        "CR3": box(b"ftyp", b"crx \0\0\0\1") + box(b"moov", canon_boxes + thumbnail) + box(b"mdat", preview + sensor),
        "RAF": b"FUJIFILMCCD-RAW 0201" + bytes(128) + saved(SIDEWAYS, "JPEG", exif=b"Exif\0\0" + CAMERA_TAGS) + sensor,
    }


@pytest.mark.parametrize("layout", raw_files())
def test_a_raw_file_gives_its_largest_preview_with_the_cameras_tags(layout):
    picture = decode(raw_files()[layout])
    assert_quarters(picture)
    assert (picture.width, picture.height, picture.metadata) == (96, 64, TAKEN)


@pytest.mark.parametrize("version", [1, 2], ids=["PSD", "PSB"])
@pytest.mark.parametrize("compression", [0, 1, 2])
@pytest.mark.parametrize("samples", [RGB, RGB.astype("u2") * 257, LINEAR], ids=[8, 16, 32])
def test_photoshop_files_of_every_depth_are_read(version, compression, samples):
    assert_quarters(decode(psd(samples, compression=compression, version=version)))


def test_photoshop_colour_modes_profiles_and_tags_are_read():
    indexed = quarters().quantize()
    palette = np.resize(np.array(indexed.getpalette(), "u1"), (256, 3)).T.tobytes()
    assert_quarters(decode(psd(np.asarray(indexed), colour_mode=2, palette=palette)))
    assert_quarters(decode(psd(255 - np.asarray(quarters().convert("CMYK")), colour_mode=4)))
    assert_quarters(decode(psd(np.dstack(quarters().convert("LAB").split()), colour_mode=9)))
    picture = decode(psd(RGB[..., ::-1], resources={1039: profile_with_red_and_blue_swapped(), 1060: xmp("cat")}))
    assert_quarters(picture)
    assert picture.metadata == {"keywords": ["cat"]}


@pytest.mark.parametrize(("layer_count", "corner"), [(-1, 32), (1, 255), (0, 255)])
def test_photoshops_extra_channel_is_transparency_only_when_the_layers_say_so(layer_count, corner):
    samples = np.full((40, 40, 4), 255, "u1")
    samples[:20, :, 3] = 0
    assert (
        decode(psd(samples, layer_count=layer_count, resources={1006: b"\4Mask"})).image.getpixel((0, 0))
        == (corner,) * 3
    )


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (RGB, {"lossless": False, "distance": 0.5, "usecontainer": True}),
        (RGB.astype("u2") * 4, {"bitspersample": 10}),
        ((LINEAR * 65535).astype("u2"), {"transfer": imagecodecs.JPEGXL.TRANSFER_FUNCTION.LINEAR}),
        (RGB[..., ::-1].copy(), {"iccprofile": profile_with_red_and_blue_swapped()}),
        (RGB[..., ::-1].copy(), {"iccprofile": profile_with_red_and_blue_swapped(), "lossless": False}),
        (np.dstack([RGB, RGB[..., :2]]), {"photometric": "rgb", "extrasample": 0}),
        (LINEAR, {}),
        (np.stack([RGB, 255 - RGB]), {}),
    ],
    ids=["lossy", "10 bits", "16 bits", "profile", "lossy profile", "spare channels", "linear floats", "animated"],
)
def test_jpeg_xl_of_every_kind_is_read(samples, options):
    picture = decode(saved(samples, "JXL", **options))
    assert_quarters(picture)
    assert (picture.width, picture.height) == (96, 64)


def test_a_jpeg_xl_container_may_split_its_codestream_and_compress_its_tags():
    stream = saved(quarters(), "JXL")
    parts = box(b"jxlp", bytes(4) + stream[:5]) + box(b"jxlp", struct.pack(">I", 2**31 + 1) + stream[5:])
    tags = box(b"Exif", bytes(4) + CAMERA_TAGS) + box(b"brob", b"xml " + imagecodecs.brotli_encode(xmp("cat")))
    picture = decode(box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl ") + parts + tags)
    assert_quarters(picture)  # the codestream's orientation overrides EXIF's
    assert picture.metadata == TAKEN | {"keywords": ["cat"]}


def test_a_jpeg_that_was_recompressed_as_jpeg_xl_keeps_its_tags_and_profile():
    swapped, profile = Image.merge("RGB", SIDEWAYS.split()[::-1]), profile_with_red_and_blue_swapped()
    jpeg = saved(swapped, "JPEG", exif=b"Exif\0\0" + CAMERA_TAGS, icc_profile=profile)
    picture = decode(bytes(imagecodecs.jpegxl_encode_jpeg(jpeg)))
    assert_quarters(picture)
    assert (picture.width, picture.height, picture.metadata) == (96, 64, TAKEN)
