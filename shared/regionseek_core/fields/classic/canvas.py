"""The working copy of a picture, and the grid of 4 × 4 pixel blocks on which regions and boxes are drawn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling

from regionseek_core.features import Floats

Masks = NDArray[np.bool_]  # (regions, block rows, block columns)
Pixels = NDArray[np.uint8]  # (rows, columns, 3) RGB

BLOCK = 4  # pixels
LONG_SIDE = 48  # blocks; one size for all pictures, since texture depends on resolution
MIN_SIDE = 4  # blocks


def working_pixels(picture: Image) -> Pixels:
    width, height = (BLOCK * max(MIN_SIDE, round(LONG_SIDE * side / max(picture.size))) for side in picture.size)
    return np.asarray(picture.resize((width, height), Resampling.HAMMING))


def grid_of(pixels: Pixels) -> tuple[int, int]:
    return pixels.shape[0] // BLOCK, pixels.shape[1] // BLOCK


def masks_of_boxes(boxes: Floats, grid: tuple[int, int]) -> Masks:
    """The blocks under each box: at least one, however small the box."""
    masks = np.zeros((len(boxes), *grid), np.bool_)
    for mask, (left, top, right, bottom) in zip(masks, boxes, strict=True):
        mask[_span(top, bottom, grid[0]), _span(left, right, grid[1])] = True
    return masks


def _span(start: float, end: float, blocks: int) -> slice:
    first = min(round(start * blocks), blocks - 1)
    return slice(first, max(first + 1, round(end * blocks)))


def shares(masks: Masks) -> Floats:
    """The share of the picture that each mask covers."""
    return masks.mean(axis=(1, 2), dtype=np.float32)


def means_under(masks: Masks, blocks: NDArray[Any]) -> NDArray[Any]:
    """Average (block rows, block columns, features) values under each mask, giving (regions, features)."""
    members = masks.reshape(len(masks), -1).astype(blocks.dtype)
    return members @ blocks.reshape(members.shape[1], -1) / members.sum(axis=1, keepdims=True)
