import struct
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from io import BytesIO

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

from regionseek_core.errors import UnreadableImage
from regionseek_core.imaging.decode import PREVIEW_SIDE, decode
from regionseek_core.imaging.formats import MAX_IMAGE_BYTES
from tests.core.imaging.files import FORMATS, assert_quarters, exif, profile_with_red_and_blue_swapped, quarters, saved

# How a camera that records each orientation has turned the upright scene.
STORED = {
    1: lambda pixels: pixels,
    2: np.fliplr,
    3: lambda pixels: np.rot90(pixels, 2),
    4: np.flipud,
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: np.rot90,
    7: lambda pixels: np.rot90(pixels, 2).swapaxes(0, 1),
    8: lambda pixels: np.rot90(pixels, -1),
}


@cache
def sample(kind):
    return saved(quarters(), kind)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("trailer", [b"", b"\0\0\0\x18ftypmp42" + bytes(500)], ids=["plain", "trailing data"])
def test_every_format_gives_the_same_picture(kind, trailer):
    picture = decode(sample(kind) + trailer)
    assert_quarters(picture)
    subtype = "vnd.adobe.photoshop" if kind == "PSD" else kind.lower()
    assert (picture.width, picture.height, picture.content_type) == (96, 64, f"image/{subtype}")
    assert picture.metadata == picture.image.info == {}


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_comes_out_upright(kind, orientation):
    stored = Image.fromarray(STORED[orientation](np.asarray(quarters())))
    picture = decode(saved(stored, kind, exif=exif({ExifTags.Base.Orientation: orientation})))
    assert_quarters(picture)
    assert (picture.width, picture.height) == picture.image.size == (96, 64)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC"])
def test_a_colour_profile_is_applied(kind):
    swapped = Image.merge("RGB", quarters().split()[::-1])
    assert_quarters(decode(saved(swapped, kind, icc_profile=profile_with_red_and_blue_swapped())))


def test_a_broken_or_unfitting_profile_is_ignored():
    assert_quarters(decode(saved(quarters(), "JPEG", icc_profile=b"not a profile")))
    assert_quarters(decode(saved(quarters().convert("CMYK"), "JPEG", icc_profile=profile_with_red_and_blue_swapped())))


@pytest.mark.parametrize(
    ("primaries", "transfer", "stored", "shown"),
    [
        (12, 13, (234, 51, 35), (255, 0, 0)),  # sRGB's red in Display P3
        (9, 16, (105, 105, 105), (118, 118, 118)),  # 18% of 203 nits is 41% in PQ
        (9, 18, (97, 97, 97), (118, 118, 118)),  # 18% grey is 38% in HLG
    ],
)
@pytest.mark.parametrize("kind", ["AVIF", "HEIC"])
def test_hdr_and_wide_gamut_codes_are_applied(kind, primaries, transfer, stored, shown):
    options = {"color_primaries": 1, "transfer_characteristics": 13} if kind == "HEIC" else {}
    data = saved(Image.new("RGB", (64, 64), stored), kind, quality=100, **options)
    codes = data.index(b"colrnclx") + 8
    data = data[:codes] + struct.pack(">HH", primaries, transfer) + data[codes + 4 :]
    np.testing.assert_allclose(decode(data).image.getpixel((9, 9)), shown, atol=8)


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("LAB", "TIFF"), ("RGBA", "PNG")])
def test_other_colour_models_become_rgb(mode, kind):
    assert_quarters(decode(saved(quarters().convert(mode), kind)))


@pytest.mark.parametrize(
    ("values", "kind", "shown"),
    [
        (np.array([[2570, 32896, 51400]], np.uint16), "PNG", [10, 128, 200]),
        (np.array([[2570, 32896, 51400]], ">u2"), "TIFF", [10, 128, 200]),
        (np.array([[300, 340, 500]], np.uint16), "TIFF", [0, 51, 255]),
        (np.array([[0.2, 0.4, np.nan]], np.float32), "TIFF", [51, 102, 0]),
        (np.array([[-70000, 0, 70000]], np.int32), "TIFF", [0, 128, 255]),
    ],
)
def test_deep_grey_keeps_its_shades(values, kind, shown):
    assert np.asarray(decode(saved(Image.fromarray(values), kind)).image)[0, :, 0].tolist() == shown


@pytest.mark.parametrize("side", [8, 4000])
@pytest.mark.parametrize(
    ("mode", "colour", "options", "shown"),
    [
        ("RGBA", (0, 0, 0, 0), {}, 255),
        ("RGBA", (0, 0, 0, 128), {}, 127),
        ("LA", (0, 0), {}, 255),
        *((mode, 0, {"transparency": 0}, 255) for mode in ("P", "L", "I;16")),
        ("RGB", (0, 0, 0), {"transparency": (0, 0, 0)}, 255),
    ],
)
def test_transparency_lies_over_white(side, mode, colour, options, shown):
    picture = decode(saved(Image.new(mode, (side, 8), colour), "PNG", **options))
    assert picture.image.getpixel((0, 0)) == (shown, shown, shown)


def artwork(*shapes):
    image = Image.new("RGBA", (200, 200))
    for place, colour in shapes:
        ImageDraw.Draw(image).ellipse(place, colour)
    return image


LEFT, RIGHT = (10, 60, 90, 140), (110, 60, 190, 140)


@pytest.mark.parametrize("kind", ["PNG", "GIF", "WEBP", "TIFF", "AVIF", "HEIC", "JXL"])
@pytest.mark.parametrize(
    ("shapes", "ground"),
    [
        ([(LEFT, "white")], 32),
        ([(LEFT, "ivory"), (RIGHT, "red")], 32),
        ([(LEFT, "white"), (RIGHT, "black")], 128),
        ([(LEFT, "black"), (RIGHT, "yellow")], 255),
        ([((5, 55, 95, 145), "black"), (LEFT, "white")], 255),
        ([((9, 59, 91, 141), "white"), (LEFT, "green")], 255),
    ],
    ids=["white", "light and red", "white and black", "dark", "outlined", "fringed"],
)
def test_transparent_artwork_gets_a_ground_on_which_it_shows(kind, shapes, ground):
    np.testing.assert_allclose(decode(saved(artwork(*shapes), kind)).image.getpixel((100, 5)), [ground] * 3, atol=3)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "TIFF", "MPO", "AVIF"])
def test_the_first_frame_stands_for_an_animation(kind):
    assert_quarters(decode(saved(quarters(), kind, save_all=True, append_images=[Image.new("RGB", (96, 64))])))


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("size", [(1, 1), (960, 500), (961, 500), (1921, 1080), (9000, 3), (1, 30000)])
def test_any_size_fits_the_preview_and_is_never_enlarged(kind, size):
    picture = decode(saved(Image.new("RGB", size), kind))
    assert (picture.width, picture.height) == size
    assert min(max(size), PREVIEW_SIDE / 2) <= max(picture.image.size) <= min(max(size), PREVIEW_SIDE)
    np.testing.assert_allclose(picture.image.size, np.multiply(size, max(picture.image.size) / max(size)), atol=1)


@pytest.mark.filterwarnings("error")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("kind", "options"), [("JPEG", {}), ("TIFF", {"compression": "jpeg"}), ("PNG", {})])
def test_pillows_limit_on_pixels_holds_for_the_host_program_alone(kind, options, monkeypatch):
    data = saved(quarters(), kind, **options)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    assert_quarters(decode(data))
    with pytest.raises(Image.DecompressionBombError):
        Image.open(BytesIO(data))


def test_a_200_megapixel_photo_is_ordinary():
    picture = decode(saved(Image.new("L", (16320, 12240), 90), "JPEG"))
    assert (picture.width, picture.image.size, picture.image.getpixel((5, 5))) == (16320, (960, 720), (90, 90, 90))


@pytest.mark.parametrize("size", [(20000, 20000), (1, 100_000_000)])
def test_too_many_pixels_are_refused_from_the_header(size):
    png = sample("PNG")
    header = b"IHDR" + struct.pack(">II", *size) + png[24:29]
    with pytest.raises(UnreadableImage, match="over the limit"):
        decode(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def test_too_many_bytes_are_refused():
    with pytest.raises(UnreadableImage, match="128 MiB"):
        decode(bytes(MAX_IMAGE_BYTES + 1))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>404</html>", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "not an image"),
        (b"gimp xcf v011", "unsupported"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0", "video"),
        (b"FUJIFILMCCD-RAW 0201", "RAW file has no embedded preview"),
        (saved(quarters(), "PSD", resources={1057: bytes(8)}), "Maximize Compatibility"),
    ],
    ids=range(7),
)
def test_a_refusal_names_its_cause(data, cause):
    with pytest.raises(UnreadableImage, match=cause):
        decode(data)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_truncated_file_is_refused(kind):
    with pytest.raises(UnreadableImage, match="truncated"):
        decode(sample(kind)[:-40])


def test_heic_without_its_extra_names_the_extra(monkeypatch):
    data = sample("HEIC")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(UnreadableImage, match="`heic` extra: pip install pillow-heif"):
        decode(data)


def test_threads_get_what_one_thread_gets():
    files = [*map(sample, FORMATS), *[saved(quarters(), "JPEG", icc_profile=profile_with_red_and_blue_swapped())] * 4]
    with ThreadPoolExecutor(4) as pool:
        together = [picture.image.tobytes() for picture in pool.map(decode, files * 5)]
    assert together == [decode(data).image.tobytes() for data in files] * 5
