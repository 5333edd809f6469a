"""Bringing two pictures onto one pixel grid and one scale of tones, so that what differs is their content."""

from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from regionseek_core.features import Floats

Mask = NDArray[np.bool_]
LUMA = np.array([0.299, 0.587, 0.114], np.float32)

_REFINED_SIDE, _REFINEMENTS = 256, 20
_MOST_DRIFT = 0.04  # of a side; a refinement that moves further has lost its way
_MARGIN = 3  # pixels at the overlap's edge, into which the rest bleeds
_BLUR = 0.9  # pixels
_TONE_SAMPLES, _TONE_ROUNDS = 4_000, 3
_TONE_SLACK = 6.0  # grey levels, beyond which a pixel counts ever less in the fit


class Overlap(NamedTuple):
    """Two pictures on the grid of the one with less detail, a little blurred."""

    first: Floats  # (rows, columns, 3)
    second: Floats
    shared: Mask


def overlap(first: Image.Image, second: Image.Image, transform: Floats, *, rough: bool) -> Overlap:
    """`transform` takes fractions of the first to fractions of the second. A rough one may err by a few pixels."""
    warp = np.vstack([transform, [0, 0, 1]]).astype(np.float64)
    if abs(np.linalg.det(warp)) * second.width * second.height < first.width * first.height:
        other, one, shared = _onto(second, first, np.linalg.inv(warp), rough)
        return Overlap(one, other, shared)
    return _onto(first, second, warp, rough)


def _onto(coarse: Image.Image, fine: Image.Image, warp: NDArray[Any], rough: bool) -> Overlap:
    """Only the part of `coarse` in which `fine` lies is kept."""
    corners = np.linalg.solve(warp, [[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]])[:2].clip(0, 1).T * coarse.size
    low = np.minimum(corners.min(axis=0).round(), np.subtract(coarse.size, 1))
    extent = np.maximum(corners.max(axis=0).round() - low, 1)
    warp = warp @ _scaling(extent / coarse.size, low / coarse.size)
    coarse = coarse.crop((*low.tolist(), *(low + extent).tolist()))
    if rough:
        shrink = min(1, _REFINED_SIDE / max(coarse.size))
        warp = _refined(coarse.convert("L").resize(_sized(extent * shrink), Image.Resampling.BILINEAR), fine, warp)
    pixels, to_pixels = _matched(fine.convert("RGB"), coarse.size, warp)
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    warped = cv2.warpAffine(pixels, to_pixels, coarse.size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.warpAffine(np.ones(pixels.shape[:2], np.uint8), to_pixels, coarse.size, flags=flags)
    margin = min(_MARGIN, min(coarse.size) // 8)
    inside = cv2.erode(inside, np.ones((2 * margin + 1,) * 2, np.uint8), borderValue=0)
    return Overlap(blurred(np.asarray(coarse.convert("RGB")), _BLUR), blurred(warped, _BLUR), inside > 0)


def _matched(fine: Image.Image, size: tuple[int, int], warp: NDArray[Any]) -> tuple[NDArray[Any], Floats]:
    """`fine` shrunk to the detail of a grid of that size, and the warp from the grid's pixels to its own."""
    steps = np.linalg.norm(np.linalg.inv(warp)[:2, :2] * np.reshape(size, (2, 1)), axis=0)
    shrunk = fine.resize(_sized(np.minimum(steps, fine.size)), Image.Resampling.BICUBIC)
    return np.asarray(shrunk), (np.linalg.inv(_to_fractions(shrunk.size)) @ warp @ _to_fractions(size))[:2].astype("f4")


def _refined(grid: Image.Image, fine: Image.Image, warp: NDArray[Any]) -> NDArray[Any]:
    """Maximise the enhanced correlation coefficient (Evangelidis and Psarakis)."""
    pixels, start = _matched(fine.convert("L"), grid.size, warp)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, _REFINEMENTS, 1e-5)
    with suppress(cv2.error):  # it does not converge on flat or unrelated pictures
        found = cv2.findTransformECC(np.asarray(grid), pixels, start, cv2.MOTION_AFFINE, stop, np.ones_like(pixels), 3)[
            1
        ]
        found = (
            _to_fractions(pixels.shape[::-1]) @ np.vstack([found, [0, 0, 1]]) @ np.linalg.inv(_to_fractions(grid.size))
        )
        if np.abs(np.linalg.solve(warp, found) - np.eye(3)).max() < _MOST_DRIFT:
            return found
    return warp


def _sized(sides: NDArray[Any]) -> tuple[int, int]:
    return max(1, round(sides[0])), max(1, round(sides[1]))


def _scaling(scale: NDArray[Any], shift: NDArray[Any]) -> NDArray[Any]:
    return np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]])


def _to_fractions(size: tuple[int, ...]) -> NDArray[Any]:
    """From the numbers of pixels, whose centres lie half a pixel in."""
    return _scaling(1 / np.array(size), 0.5 / np.array(size))


def blurred(pixels: NDArray[Any], deviation: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(pixels.astype(np.float32, copy=False), (0, 0), deviation), np.float32)


def square(side: float) -> NDArray[np.uint8]:
    """A structuring element of odd size."""
    return np.ones((max(3, round(side) | 1),) * 2, np.uint8)


def retoned(source: Floats, target: Floats, shared: Mask, by_colour: bool) -> tuple[Floats, float]:
    """The brightness of `source` after the change of colours and sharpness that best gives `target`, and its error.

    The change is one for the whole picture, so it explains a filter. `target` is brightness. With `by_colour` each
    colour may take a brightness of its own, which could also explain away a thing that alone has that colour.
    """
    luma = source @ LUMA / np.float32(255)
    channels = cv2.split(source / np.float32(255)) if by_colour else (luma,)
    curves = [curve for each in channels for curve in (each, each * each, np.maximum(each - np.float32(0.7), 0))]
    extremes = (reduce(np.maximum, channels), reduce(np.minimum, channels)) if by_colour else ()
    terms = [np.ones_like(luma), *curves, *extremes, luma * luma * luma, luma - blurred(luma, 1.5)]
    chosen = np.flatnonzero(shared)
    chosen = chosen[:: len(chosen) // _TONE_SAMPLES | 1]
    known, wanted = np.column_stack([term.ravel()[chosen] for term in terms]).astype(float), target.ravel()[chosen]
    trust = np.ones(len(chosen))
    for _ in range(_TONE_ROUNDS):
        weights = np.linalg.solve(known.T * trust @ known + 1e-4 * np.eye(len(terms)), known.T * trust @ wanted)
        errors = np.abs(known @ weights - wanted)
        trust = 1 / (1 + (errors / _TONE_SLACK) ** 2)
    fitted = sum(term * np.float32(weight) for term, weight in zip(terms, weights, strict=True))
    return np.asarray(fitted, np.float32).clip(0, 255), float(np.minimum(errors, 3 * _TONE_SLACK).mean())
