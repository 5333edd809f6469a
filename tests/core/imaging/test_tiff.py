from io import BytesIO

import numpy as np
import pytest
import tifffile
from PIL import Image

from regionseek_core.errors import UnreadableImage
from regionseek_core.imaging.decode import decode
from tests.core.imaging.files import assert_quarters, quarters, saved, tiff

RGB = np.asarray(quarters())
RAMP = np.tile(np.arange(256), (8, 1))
DEPTHS = {"u1": 1, "<u2": 257, ">u2": 257, "i2": 128, "u4": 0x01010101, "f2": 1 / 255, "f4": 1 / 255, ">f8": 1 / 255}


def shades(data):
    return np.asarray(decode(data).image)[4, :, 0].astype(int)


@pytest.mark.parametrize("dtype", DEPTHS)
@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    "options",
    [{}, {"compression": "lzw", "predictor": True, "rowsperstrip": 5}, {"compression": "zlib", "tile": (48, 48)}],
    ids=["plain", "strips", "tiles"],
)
def test_every_depth_and_arrangement_gives_the_same_picture(dtype, planar, options):
    samples = (RGB.astype(float) * DEPTHS[dtype]).astype(dtype)
    samples, config = (np.moveaxis(samples, 2, 0), "separate") if planar else (samples, "contig")
    assert_quarters(decode(tiff(samples, photometric="rgb", planarconfig=config, **options)))


@pytest.mark.parametrize(("extra", "stored", "shown"), [(0, 100, 100), (1, 50, 177), (2, 100, 177)])
@pytest.mark.parametrize(("photometric", "channels"), [("minisblack", 1), ("rgb", 3)])
def test_an_extra_sample_is_ignored_or_is_alpha_as_its_tag_says(photometric, channels, extra, stored, shown):
    samples = np.zeros((8, 8, channels + 1), "u2")
    samples[:] = [stored * 257] * channels + [128 * 257]
    assert abs(shades(tiff(samples, photometric=photometric, extrasamples=[extra]))[0] - shown) <= 1


def test_other_colour_models_at_16_bits():
    cmyk = np.asarray(quarters().convert("CMYK")).astype("u2") * 257
    assert_quarters(decode(tiff(cmyk, photometric="separated", bigtiff=True)))
    lab = np.frombuffer(quarters().convert("LAB").tobytes(), "u1").reshape(RGB.shape).astype("u2") * 256 + 128
    assert_quarters(decode(tiff(lab, photometric="cielab")))
    assert shades(tiff((65535 - RAMP * 257).astype("u2"), photometric="miniswhite")).tolist() == list(range(256))


@pytest.mark.parametrize(
    ("mode", "compression"), [("P", "tiff_lzw"), ("RGB", "jpeg"), ("YCbCr", "jpeg"), ("CMYK", "jpeg")]
)
def test_palettes_and_jpeg_coding_are_read(mode, compression):
    image = quarters().quantize() if mode == "P" else quarters().convert(mode)
    assert_quarters(decode(saved(image, "TIFF", compression=compression)))


def test_a_large_fax_is_turned_upright_and_keeps_its_thin_lines():
    page = np.ones((4000, 2000), bool)
    page[:2000, ::4] = False
    picture = decode(saved(Image.fromarray(page), "TIFF", compression="group4", tiffinfo={274: 6}))
    assert (picture.width, picture.height) == (4000, 2000)
    assert [picture.image.getpixel((x, 99))[0] for x in (99, 860)] == [255, 191]


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("dtype", "lowest", "step"),
    [("u2", 3200, 4), ("u2", 0, 16), ("u2", 0, 64), ("u2", 32000, 8), ("i2", -1000, 9), ("f4", 270, 0.1)],
)
def test_readings_in_part_of_their_range_are_stretched(channels, dtype, lowest, step):
    samples = np.dstack([lowest + RAMP * step] * channels).astype(dtype).squeeze()
    data = tiff(samples, photometric="rgb" if channels == 3 else "minisblack")
    np.testing.assert_allclose(shades(data), range(256), atol=1)


def test_a_hot_pixel_does_not_darken_the_rest():
    samples = (200 + RAMP * 4).astype("u2")
    samples[0, 0] = 65535
    np.testing.assert_allclose(shades(tiff(samples)), range(256), atol=1)


def test_the_first_page_is_shown_and_the_pages_are_counted():
    output = BytesIO()
    with tifffile.TiffWriter(output) as writer:
        writer.write(np.zeros((8, 8, 3), "u1"), subfiletype=1)
        for page in (RGB, 255 - RGB, 255 - RGB):
            writer.write(page)
    picture = decode(output.getvalue())
    assert_quarters(picture)
    assert picture.metadata == {"pages": 3}


@pytest.mark.parametrize(
    "options", [{}, {"rowsperstrip": 8}, {"rowsperstrip": 8, "compression": "lzw"}, {"tile": (16, 16)}]
)
@pytest.mark.parametrize("lost", [30, 700])
def test_missing_pixels_are_refused(options, lost):
    with pytest.raises(UnreadableImage, match="truncated"):
        decode(tiff(RGB, **options)[:-lost])


@pytest.mark.parametrize(
    ("options", "tag"), [({"rowsperstrip": 8, "compression": "lzw"}, 279), ({"tile": (16, 16)}, 325)]
)
def test_a_short_strip_or_tile_within_a_whole_file_is_refused(options, tag):
    file = BytesIO(tiff(RGB, **options))
    with tifffile.TiffFile(file, mode="r+b") as opened:
        counts = opened.pages.first.tags[tag]
        counts.overwrite((counts.value[0] // 2 - 1, *counts.value[1:]))
    with pytest.raises(UnreadableImage, match="cut short"):
        decode(file.getvalue())
