"""LoHR, IRuRF's list of homogeneous regions (section III)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import Features, Floats
from regionseek_core.fields.bounds import bounds
from regionseek_core.fields.classic import canvas, dictionary
from regionseek_core.fields.classic.canvas import BLOCK, Pixels
from regionseek_core.fields.classic.components import large_components
from regionseek_core.fields.field import Segmentation

# Colours 0 to 2 are black, grey and white; then each of six hues is dark or bright.
GREYS = 3
HUE_STARTS = (15, 42, 70, 165, 260, 330)  # degrees: orange, yellow, green, blue, purple, red
MIN_SATURATION, BLACK_BELOW, BRIGHT_FROM, WHITE_FROM = 46, 46, 140, 180  # of 255

_LEVELS = np.arange(256)
_DARK_COLOUR_OF_HUE = (GREYS + 2 * ((np.digitize(2 * _LEVELS, HUE_STARTS) - 1) % len(HUE_STARTS))).astype(np.uint8)
_GREY_OF_VALUE = np.digitize(_LEVELS, [BLACK_BELOW, WHITE_FROM]).astype(np.uint8)


def quantise(pixels: Pixels) -> NDArray[np.uint8]:
    """Average each pixel with its eight neighbours, and map it to one of the 15 colours."""
    hsv = np.asarray(cv2.cvtColor(cv2.blur(pixels, (3, 3)), cv2.COLOR_RGB2HSV), np.uint8)
    hue, saturation, value = np.moveaxis(hsv, -1, 0)
    coloured = (saturation >= MIN_SATURATION) & (value >= BLACK_BELOW)
    return np.where(coloured, _DARK_COLOUR_OF_HUE.take(hue) + (value >= BRIGHT_FROM), _GREY_OF_VALUE.take(value))


class IrurfAnalysis:
    """The global embedding counts the picture's terms; that of a box query counts the terms inside its boxes."""

    def __init__(self, pixels: Pixels) -> None:
        self._grid = canvas.grid_of(pixels)
        self._colours = quantise(pixels)

    def segment(self) -> Segmentation:
        numbers, colours, sizes = large_components(self._colours, dictionary.MIN_SHARE)
        areas = (sizes / numbers.size).astype(np.float32)
        regions = dictionary.region_vectors(colours, areas)
        masks = np.zeros((len(regions) + 1, *self._grid), np.bool_)  # the last takes the pixels of no region
        y, x = np.ogrid[: numbers.shape[0], : numbers.shape[1]]
        masks[numbers, y // BLOCK, x // BLOCK] = True
        features = Features(dictionary.term_counts(regions), regions, areas)
        return Segmentation(features, bounds(masks[:-1]), masks[:-1])

    def query(self, boxes: Floats) -> Segmentation:
        """A box is represented by the largest region inside it."""
        if not len(boxes):
            return self.segment()
        masks = canvas.masks_of_boxes(boxes, self._grid)
        inside = [self._regions_under(mask) for mask in masks]
        counts = dictionary.term_counts(np.concatenate(inside))
        features = Features(counts, np.stack([regions[0] for regions in inside]), canvas.shares(masks))
        return Segmentation(features, boxes, masks)

    def _regions_under(self, box: canvas.Masks) -> Floats:
        crop = self._colours[np.ix_(box.any(axis=1).repeat(BLOCK), box.any(axis=0).repeat(BLOCK))]
        _, colours, sizes = large_components(crop, dictionary.MIN_SHARE * self._colours.size / crop.size)
        return dictionary.region_vectors(colours, (sizes / self._colours.size).astype(np.float32))
