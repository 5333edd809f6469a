"""Telling a watermark, a caption or a badge from a change of content. Lengths are shares of the longer side."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from regionseek_core.features import Floats
from regionseek_core.keypoints.sketches import Sketch
from regionseek_core.verification.alignment import LUMA, Mask, Overlap, square

_LETTER = 0.03  # the widest stroke of print or of a watermark
_GAP = 0.03  # differences this close are one patch
_LEAST_MARK = 0.08  # the length of a patch; a lone smaller one is a changed detail
_MOST_BADGE = 0.07  # of the area, for an opaque mark that is no band

# Grey levels.
_FLAT, _TOUCHED, _INK, _OPAQUE = 3, 10, 40, 90
_FAINT = 55  # what resampling or a filter may leave in a small patch
_PAINT_NOISE = 24
_BLACK, _WHITE = 40, 225

_LEAST_PAPER = 0.65  # of a document's pixels, once its print is taken off
_LEAST_PRINT = 0.4  # of its strokes lie on that paper
_SAMPLES = 300


def may_be_document(sketch: Sketch) -> bool:
    """A cheap and lenient form of `is_document`."""
    grounds = _grounds(sketch[..., 0].copy(), square(3), 4 * _FLAT)
    return any(flat.mean() >= _LEAST_PAPER / 2 for _, flat in grounds)


def is_document(picture: Image.Image) -> bool:
    """Mostly flat ground, with most thin strokes lying on it. A thing on a plain ground has its detail on itself."""
    grey = np.asarray(picture.convert("L").filter(ImageFilter.BoxBlur(1)))
    for relief, flat in _grounds(grey, square(_LETTER * max(grey.shape)), 2 * _FLAT):
        ink = relief > _INK
        if flat.mean() >= _LEAST_PAPER and (ink & flat).sum() > _LEAST_PRINT * ink.sum():
            return True
    return False


def _grounds(grey: NDArray[Any], letter: NDArray[np.uint8], noise: int) -> Iterator[tuple[NDArray[Any], Mask]]:
    """With dark thin strokes taken off, and then with light ones: how deep they were, and where the rest is flat."""
    for way in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN):
        ground = cv2.morphologyEx(grey, way, letter)
        yield cv2.absdiff(grey, ground), cv2.morphologyEx(ground, cv2.MORPH_GRADIENT, letter) <= noise


def only_marked(pair: Overlap, change: Floats, differing: Mask) -> bool:
    """Whether marks laid over one of the pictures explain all that clearly differs. `change` is of brightness."""
    side = max(differing.shape)
    count, patches, bounds, _ = cv2.connectedComponentsWithStats(
        cv2.dilate(differing.view(np.uint8), square(_GAP * side))
    )
    touched = np.abs(change) > _TOUCHED
    solid = cv2.morphologyEx(touched.view(np.uint8), cv2.MORPH_OPEN, square(_LETTER * side)) > 0
    carriers, longest = {0, 1}, 0
    for number in range(1, count):
        left, top, width, height, _ = bounds[number]
        window = np.s_[top : top + height, left : left + width]
        near = (patches[window] == number) & pair.shared[window]
        marks = near & differing[window]
        peak = np.abs(change[window][marks]).max()
        if peak < (_FAINT if max(width, height) < _LEAST_MARK * side else _INK):
            continue
        longest = max(longest, width, height)
        pictures, untouched = (pair.first[window], pair.second[window]), near & ~touched[window]
        thin = solid[window][marks].mean() < 0.15
        if thin and peak > _OPAQUE and _is_paper(pictures[0][untouched] @ LUMA):
            return False
        brighter = (change[window][near & touched[window]] > 0).mean()
        if (thin and max(brighter, 1 - brighter) >= 0.9) or _shows_through(*pictures, marks):
            continue  # a translucent mark, on either picture
        line = max(width, height) >= 3 * min(width, height)
        if not (thin or line) and width * height > _MOST_BADGE * differing.size:
            return False
        least = 0.08 if thin and line else 0.7  # letters blur into their ground
        carriers &= {n for n in carriers if _painted_share(pictures[n][marks], pictures[n][untouched]) >= least}
    return bool(carriers) and not 0 < longest < _LEAST_MARK * side


def _is_paper(luma: Floats) -> bool:
    """Flat white or black. Opaque strokes on it are print, as in a screenshot that also holds a photo."""
    ground = np.median(luma) if len(luma) else 128
    return bool(not _BLACK < ground < _WHITE and (np.abs(luma - ground) <= 1).mean() >= 0.5)


def _shows_through(one: Floats, other: Floats, marks: Mask) -> bool:
    """Whether the same fine detail lies under both, as it does under a translucent band."""
    inner = cv2.erode(marks.view(np.uint8), square(5)) > 0
    first, second = (cv2.Laplacian(each @ LUMA, cv2.CV_32F)[inner] for each in (one, other))
    detailed = (np.abs(first) > 0.5) & (np.abs(second) > 0.5)
    return bool(detailed.sum() > 50 and (first * second > 0)[detailed].mean() > 0.75)


def _painted_share(marks: NDArray[Any], around: NDArray[Any]) -> float:
    """The share of these (pixels, 3) in two colours of paint: black, white or vivid, and rare in the surroundings."""
    marks, around = (some[:: len(some) // _SAMPLES + 1] for some in (marks, around))
    high, low = marks.max(axis=1), marks.min(axis=1)
    paint = (high < _BLACK) | (low > _WHITE - _PAINT_NOISE) | (high - low > 130)
    paint &= (np.abs(marks[:, None] - around).max(axis=2) < _PAINT_NOISE).sum(axis=1) <= 0.5 * len(around)
    alike = (np.abs(marks[:, None] - marks).max(axis=2) < _PAINT_NOISE) & paint[:, None]
    covered = np.zeros(len(marks), bool)
    for _ in range(2):
        covered |= alike[(alike & ~covered).sum(axis=1).argmax()]
    return float(covered.mean())
