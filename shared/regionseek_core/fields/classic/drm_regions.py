"""DRM's block segmentation and its eight region features (section 2.1)."""

import cv2
import numpy as np
import pywt

from regionseek_core.features import Features, Floats
from regionseek_core.fields.bounds import bounds
from regionseek_core.fields.classic import canvas
from regionseek_core.fields.classic.canvas import BLOCK, Masks, Pixels
from regionseek_core.fields.classic.drm_basis import Basis
from regionseek_core.fields.classic.splitting import Partition, partitions
from regionseek_core.fields.field import Segmentation

MIN_REGIONS, MAX_REGIONS, QUERY_REGIONS = 2, 6, 4
MIN_GAIN = 0.15  # the share of the distortion that one more region must remove

# Divisors that bring features to comparable ranges.
BLOCK_UNITS = np.array([25, 25, 25, 5, 5, 2.5], np.float32)  # L, U, V, three bands
SHAPE_UNITS = np.array([0.5, 0.25], np.float32)  # circularity, scatter


def block_features(pixels: Pixels) -> Floats:
    """(block rows, block columns, 6): mean L, U and V, and the deviation in each detail band of L."""
    rows, columns = canvas.grid_of(pixels)
    luv = cv2.cvtColor(pixels * np.float32(1 / 255), cv2.COLOR_RGB2Luv)
    colour = cv2.resize(luv, (columns, rows), interpolation=cv2.INTER_AREA)
    # Padding adds one coefficient along each axis; a block then owns 2 × 2 of each band.
    bands = np.stack(pywt.dwt2(luv[..., 0], "db2", mode="symmetric")[1], axis=-1)[:-1, :-1]
    texture = np.stack([bands[y::2, x::2] for y in range(2) for x in range(2)]).std(axis=0)
    return np.concatenate([colour, texture], axis=-1, dtype=np.float32)


def choose_partition(blocks: Floats) -> Partition:
    """Raise k from 2 to 6 while each step removes enough of the distortion."""
    candidates = partitions(blocks, MAX_REGIONS)
    chosen = next(candidates)
    for finer in candidates:
        if chosen.classes >= MIN_REGIONS and finer.distortion > (1 - MIN_GAIN) * chosen.distortion:
            break
        chosen = finer
    return chosen


def circularity(masks: Masks) -> Floats:
    """Eq. 2, with the perimeter measured along the edges of blocks."""
    framed = np.pad(masks, ((0, 0), (1, 1), (1, 1)))
    perimeter = np.diff(framed, axis=1).sum(axis=(1, 2)) + np.diff(framed, axis=2).sum(axis=(1, 2))
    return 4 * np.pi * masks.sum(axis=(1, 2)) / perimeter**2


def centre_scatter(mask: Masks) -> float:
    """Eq. 3: the mean distance, in pixels, from one region's pixels to its centre."""
    y, x = ((BLOCK * blocks + np.arange(BLOCK)[:, None]).astype(np.float32) for blocks in np.nonzero(mask))
    return float(np.sqrt((y - y.mean())[:, None] ** 2 + (x - x.mean()) ** 2).mean())


class DrmAnalysis:
    """A region's vector is its 8 matching features and then its 97 basis features. The global one has only the 97."""

    def __init__(self, pixels: Pixels) -> None:
        self._grid = canvas.grid_of(pixels)
        self._blocks = block_features(pixels) / BLOCK_UNITS
        self._points = self._blocks.reshape(-1, len(BLOCK_UNITS))
        self._basis = Basis(pixels)

    def segment(self) -> Segmentation:
        return self._segmented(choose_partition(self._points))

    def query(self, boxes: Floats) -> Segmentation:
        if len(boxes):
            return self._embed(canvas.masks_of_boxes(boxes, self._grid), boxes)
        *_, finest = partitions(self._points, QUERY_REGIONS)
        return self._segmented(finest)

    def _segmented(self, partition: Partition) -> Segmentation:
        masks = partition.labels.reshape(self._grid) == np.unique(partition.labels)[:, None, None]
        return self._embed(masks, bounds(masks))

    def _embed(self, masks: Masks, boxes: Floats) -> Segmentation:
        side = BLOCK * np.sqrt(masks[0].size)
        shape = np.stack([circularity(masks), [centre_scatter(mask) / side for mask in masks]], axis=1)
        basis = self._basis.under(np.concatenate([masks.any(axis=0, keepdims=True), masks]))
        regions = np.hstack([canvas.means_under(masks, self._blocks), shape / SHAPE_UNITS, basis[1:]], dtype=np.float32)
        return Segmentation(Features(basis[0], regions, canvas.shares(masks)), boxes, masks)
