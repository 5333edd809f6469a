"""FIRM's regions and their eight features, after Blobworld: three of colour, three of texture and two of shape."""

import cv2
import numpy as np

from regionseek_core.compiled import kernel
from regionseek_core.features import Features, Floats
from regionseek_core.fields.bounds import bounds
from regionseek_core.fields.classic import canvas, wavseg
from regionseek_core.fields.classic.canvas import BLOCK, Masks, Pixels
from regionseek_core.fields.field import Segmentation

MARGIN = 2  # pixels by which a block's texture window reaches past it
WINDOW_SIGMA = 2.0  # pixels
# Divisors that bring features to comparable ranges: L*, a*, b*; contrast, anisotropy, polarity; size, eccentricity.
UNITS = np.array([25, 15, 15, 8, 0.2, 0.3, 0.5, 0.6], np.float32)
_TINY = 1e-6


def _window() -> Floats:
    bell = cv2.getGaussianKernel(BLOCK + 2 * MARGIN, WINDOW_SIGMA)
    return np.outer(bell, bell).astype(np.float32)


WINDOW = _window()


@kernel
def block_texture(across: Floats, down: Floats, window: Floats) -> Floats:
    """(block rows, block columns, 3) from gradients padded by MARGIN: contrast, anisotropy and polarity.

    With λ₁ ≥ λ₂ the eigenvalues of the window's second moment matrix, contrast is 2√(λ₁ + λ₂) and anisotropy
    1 − λ₂/λ₁. Polarity is |E₊ − E₋| / (E₊ + E₋), the sums of the gradients along and against the dominant direction.
    """
    size = len(window)
    texture = np.zeros(((across.shape[0] - size) // BLOCK + 1, (across.shape[1] - size) // BLOCK + 1, 3), np.float32)
    for row in range(texture.shape[0]):
        for column in range(texture.shape[1]):
            top, left = BLOCK * row, BLOCK * column
            xx = xy = yy = 0.0
            for y in range(size):
                for x in range(size):
                    dx, dy, weight = across[top + y, left + x], down[top + y, left + x], window[y, x]
                    xx, xy, yy = xx + weight * dx * dx, xy + weight * dx * dy, yy + weight * dy * dy
            if xx + yy < _TINY:
                continue
            angle = np.arctan2(2 * xy, xx - yy) / 2
            cosine, sine = np.cos(angle), np.sin(angle)
            signed = unsigned = 0.0
            for y in range(size):
                for x in range(size):
                    along = window[y, x] * (cosine * across[top + y, left + x] + sine * down[top + y, left + x])
                    signed, unsigned = signed + along, unsigned + abs(along)
            gap = np.hypot(xx - yy, 2 * xy)  # λ₁ − λ₂
            texture[row, column, 0] = 2 * np.sqrt(xx + yy)
            texture[row, column, 1] = 2 * gap / (xx + yy + gap)
            texture[row, column, 2] = abs(signed) / unsigned
    return texture


def shape_features(masks: Masks) -> Floats:
    """(regions, 2): the root of the share of the picture, and the eccentricity of the ellipse of equal moments."""
    y, x = np.indices(masks.shape[1:], np.float64)
    mean_x, mean_y, xx, xy, yy = canvas.means_under(masks, np.stack([x, y, x * x, x * y, y * y], axis=-1)).T
    own = 1 / 12  # a block's variance about its own centre
    xx, xy, yy = xx - mean_x**2 + own, xy - mean_x * mean_y, yy - mean_y**2 + own
    gap = np.hypot(xx - yy, 2 * xy)
    return np.stack([np.sqrt(canvas.shares(masks)), np.sqrt(2 * gap / (xx + yy + gap))], axis=1, dtype=np.float32)


class FirmAnalysis:
    """The global embedding, which FIRM does not use, is the area-weighted mean of the regions."""

    def __init__(self, pixels: Pixels) -> None:
        lab = np.asarray(cv2.cvtColor(pixels * np.float32(1 / 255), cv2.COLOR_RGB2Lab), np.float32)
        down, across = np.array(np.gradient(np.pad(lab[..., 0], MARGIN, mode="edge")))
        self._smooth = wavseg.approximation(lab)
        self._blocks = np.concatenate([self._smooth, block_texture(across, down, WINDOW)], axis=-1)

    def segment(self) -> Segmentation:
        masks = wavseg.segment(self._smooth)
        return self._embed(masks, bounds(masks))

    def query(self, boxes: Floats) -> Segmentation:
        if not len(boxes):
            return self.segment()
        return self._embed(canvas.masks_of_boxes(boxes, self._blocks.shape[:2]), boxes)

    def _embed(self, masks: Masks, boxes: Floats) -> Segmentation:
        regions = np.hstack([canvas.means_under(masks, self._blocks), shape_features(masks)]) / UNITS
        areas = canvas.shares(masks)
        return Segmentation(Features(areas @ regions / areas.sum(), regions, areas), boxes, masks)
