"""From decoded pixels in any format to a small 8-bit picture, without ever copying them whole."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from regionseek_core.imaging import colour, levels
from regionseek_core.imaging.levels import Samples

PREVIEW_SIDE = 960

Size = tuple[int, int]  # width and height
_Box = tuple[int, int, int, int]

_TILE_SIDE = 512
_WHITE_16 = 65535


@dataclass(frozen=True)
class Layout:
    """What an array's channels mean."""

    mode: str  # Pillow's name for the leading channels: "L", "RGB", "CMYK" or "LAB"
    white: float  # the value of a full sample
    alpha: int | None = None  # its channel
    matte: int | None = None  # the 8-bit level that the colours are already blended with, if they are
    inverted: bool = False
    stretched: bool = False  # whether the samples may be an instrument's readings; see `levels.display_range`
    palette: NDArray[np.uint8] | None = None  # (entries, 3), if the first channel holds indices


def fitted(size: Size, side: int) -> Size:
    """`size`, shrunk if need be until its longest side is `side`."""
    scale = min(1, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def shrink_image(image: Image.Image) -> Image.Image:
    """A new picture within PREVIEW_SIDE, in one of the modes of `colour.to_eight_bits`."""
    if image.mode in colour.PLAIN_MODES and not image.has_transparency_data:
        return _resized(image, image.size)
    if image.mode != "I;16":
        return _by_tiles(image.size, lambda box: colour.to_eight_bits(image.crop(box)))
    overview = image.resize(fitted(image.size, _TILE_SIDE), Image.Resampling.NEAREST)
    black, white = levels.display_range(np.asarray(overview), _WHITE_16)

    def deep_grey(box: _Box) -> Image.Image:
        samples = np.asarray(image.crop(box))
        grey = Image.fromarray(levels.to_bytes(samples, black, white))
        if "transparency" in image.info:
            grey.putalpha(Image.fromarray(samples != image.info["transparency"]))
        return grey

    return _by_tiles(image.size, deep_grey)


def shrink_samples(samples: Samples, layout: Layout) -> Image.Image:
    """The same for an array of (rows, columns, channels)."""
    height, width, _ = samples.shape
    colours = samples[..., : Image.getmodebands(layout.mode)]
    black, white = 0.0, layout.white
    if layout.stretched:
        black, white = levels.display_range(colours[:: height // _TILE_SIDE + 1, :: width // _TILE_SIDE + 1], white)
    if layout.inverted:
        black, white = white, black

    def tile(box: _Box) -> Image.Image:
        area = slice(box[1], box[3]), slice(box[0], box[2])
        if layout.palette is None:
            shades = levels.to_bytes(colours[area], black, white)
        else:
            shades = layout.palette[samples[area][..., 0]]
        if layout.alpha is None or layout.mode not in ("L", "RGB"):
            return colour.to_eight_bits(_merged(layout.mode, shades))
        alpha = levels.to_bytes(samples[area][..., layout.alpha, None], 0, layout.white)
        if layout.matte is not None:
            unblended = (shades.astype(np.float32) - layout.matte) * 255 / np.maximum(alpha, 1) + layout.matte
            shades = levels.to_bytes(unblended, 0, 255)
        return _merged(f"{layout.mode}A", np.concatenate([shades, alpha], axis=2))

    return _by_tiles((width, height), tile)


def _merged(mode: str, channels: NDArray[np.uint8]) -> Image.Image:
    return Image.merge(mode, [Image.fromarray(channel) for channel in np.moveaxis(channels, 2, 0)])


def _by_tiles(size: Size, tile: Callable[[_Box], Image.Image]) -> Image.Image:
    """Convert and box-filter one tile at a time, since converting makes several copies."""
    width, height = size
    factor = max(1, max(size) // PREVIEW_SIDE)
    side = factor * max(1, _TILE_SIDE // factor)
    reduced = Image.new(tile((0, 0, 1, 1)).mode, (-(-width // factor), -(-height // factor)))
    for top, left in product(range(0, height, side), range(0, width, side)):
        part = tile((left, top, min(left + side, width), min(top + side, height)))
        reduced.paste(part.reduce(factor), (left // factor, top // factor))
    return _resized(reduced, size)


def _resized(image: Image.Image, original: Size) -> Image.Image:
    return image.resize(fitted(original, PREVIEW_SIDE), Image.Resampling.BICUBIC, reducing_gap=2)
