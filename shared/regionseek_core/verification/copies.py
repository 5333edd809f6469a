"""Whether two pictures show the same content: line them up, find the pixels that differ, and explain each patch.

A photo's copy may carry a watermark or a caption. A document's may not differ anywhere, since a filled form is also
only a blank one with marks on it, and people delete by the answer.
"""

import cv2
import numpy as np
from PIL import Image

from regionseek_core.features import Floats
from regionseek_core.keypoints.matching import Match
from regionseek_core.keypoints.sketches import Sketch
from regionseek_core.vectors import unit
from regionseek_core.verification.alignment import LUMA, Mask, Overlap, overlap, retoned, square
from regionseek_core.verification.marks import is_document, only_marked

_UNMOVED = np.eye(2, 3, dtype=np.float32)

_LEAST_WEIGHT, _LEAST_BRIGHTNESS = 4.0, 0.3  # of a match that may be a copy
_EXACT_WEIGHT = 150.0  # of a match whose transform needs no refining
_LEAST_SHARED, _LEAST_SHARED_PAGE = 0.45, 0.88  # of each duplicate's area
_GRID = 40  # places a side at which the overlap is measured
_GLANCE, _LEAST_RESEMBLANCE, _MOST_GLANCE_ERROR = 8, 0.6, 6.0  # pixels a side, a correlation, and levels

_NOISE, _EDGE_NOISE = 16.0, 0.2  # a difference may reach so many grey levels, plus this share of the local contrast
_TYPICAL_ERRORS = 3.0  # plus so many times the mean error, which grows as a copy is compressed
_CLOSE_FIT, _MOST_ERROR = 1.0, 9.0  # grey levels on average
_RECOLOURED = 6.0  # levels
_COLOUR_NOISE = 40.0  # levels, where colours must be equal
_MOST_MARKED = 0.25  # of a photo's pixels


def aligns(match: Match) -> bool:
    """Whether the match is good enough for its pictures' pixels to be worth comparing."""
    return match.weight >= _LEAST_WEIGHT and match.brightness >= _LEAST_BRIGHTNESS


def resembles(first: Sketch, second: Sketch) -> bool:
    """Whether the sketches have one rough layout of light and dark, in any of the eight turns and mirrorings."""
    one, other = (_glance(sketch)[..., 0] for sketch in (first, second))
    one, other = (unit((each - each.mean()).ravel()).reshape(each.shape) for each in (one, other))
    turns = [np.rot90(side, turn) for side in (other, other.T) for turn in range(4)]
    return bool(np.tensordot(turns, one).max() >= _LEAST_RESEMBLANCE)


def may_be_duplicates(first: Sketch, second: Sketch, match: Match) -> bool:
    """A test that needs no pixels. Only a pair that passes it can pass `are_duplicates`."""
    if aligns(match):
        return _shared(match.transform) >= _LEAST_SHARED
    return bool(np.abs(_glance(first) - _glance(second)).mean() <= _MOST_GLANCE_ERROR)


def are_duplicates(first: Image.Image, second: Image.Image, match: Match) -> bool:
    """Whether they have the same content, and neither is a mere part of the other."""
    shared = _shared(match.transform) if aligns(match) else 1.0
    # Two views of one long page, or two letters on one letterhead, can be equal wherever they overlap.
    if shared < _LEAST_SHARED or (shared < _LEAST_SHARED_PAGE and is_document(first) and is_document(second)):
        return False
    return same_content(first, second, match)


def _glance(sketch: Sketch) -> Floats:
    return np.asarray(cv2.resize(sketch, (_GLANCE, _GLANCE), interpolation=cv2.INTER_AREA), np.float32)


def _shared(transform: Floats) -> float:
    """The overlap, as a share of the picture that takes in more."""
    places = (np.indices((_GRID, _GRID)).reshape(2, -1).T + 0.5) / _GRID @ transform[:, :2].T + transform[:, 2]
    area = abs(np.linalg.det(transform[:, :2]))  # of the first, in units of the second
    return float(((places >= 0) & (places <= 1)).all(axis=1).mean() * min(1, area))


def same_content(first: Image.Image, second: Image.Image, match: Match) -> bool:
    """Whether the pictures are the same wherever they overlap.

    Pictures with too few keypoints to align are compared as they lie, and no change of colour or mark is excused.
    """
    if not aligns(match):
        return _equal(overlap(first, second, _UNMOVED, rough=True))
    pair = overlap(first, second, match.transform, rough=match.weight < _EXACT_WEIGHT)
    if not pair.shared.any():
        return False
    one, other = pair.first @ LUMA, pair.second @ LUMA
    document = is_document(first) or is_document(second)
    by_colour = not document and _is_recoloured(pair)
    fitted, error = retoned(pair.first, other, pair.shared, by_colour)
    toned = fitted, other
    if error > _CLOSE_FIT:  # a grey copy follows from the coloured one, but not the reverse
        fitted, back_error = retoned(pair.second, one, pair.shared, by_colour)
        if back_error / _spread(one, pair) < error / _spread(other, pair):
            toned, error = (one, fitted), back_error
    if error > _MOST_ERROR:
        return False
    differing = _differing(*toned, _TYPICAL_ERRORS * error) & pair.shared
    if not differing.any():
        return True
    if document:
        return False
    is_small = bool(differing.sum() <= _MOST_MARKED * pair.shared.sum())
    return is_small and only_marked(pair, toned[1] - toned[0], differing)


def _is_recoloured(pair: Overlap) -> bool:
    """Whether a good part of the picture has changed, and not only one thing in it."""
    change = (pair.first[::4, ::4] - pair.second[::4, ::4])[pair.shared[::4, ::4]]
    return bool(len(change) and (np.abs(change).max(axis=1) > _RECOLOURED).mean() > _MOST_MARKED)


def _spread(luma: Floats, pair: Overlap) -> float:
    return float(luma[pair.shared].std()) + 1


def _equal(pair: Overlap) -> bool:
    recoloured = np.abs(pair.first - pair.second).max(axis=2) > _COLOUR_NOISE + _contrast(pair.first @ LUMA)
    return not ((_differing(pair.first @ LUMA, pair.second @ LUMA, 0) | recoloured) & pair.shared).any()


def _contrast(luma: Floats) -> Floats:
    return np.asarray(cv2.morphologyEx(luma, cv2.MORPH_GRADIENT, square(5)), np.float32)


def _differing(one: Floats, other: Floats, slack: float) -> Mask:
    return np.abs(one - other) > _NOISE + slack + _EDGE_NOISE * np.minimum(_contrast(one), _contrast(other))
