"""A picture's keypoints, in the form in which they are stored and compared."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from regionseek_core.features import Floats
from regionseek_core.keypoints.codes import Codes, encode
from regionseek_core.keypoints.description import DIMENSIONS, describe, orient
from regionseek_core.keypoints.detection import BASE_BLUR, LEVELS, detect, pyramid
from regionseek_core.keypoints.sketches import Sketch, sketch

POINTS = 448
UNITS = 16  # of a stored coordinate, in a working pixel
RADIUS = 6.0  # a keypoint's, in units of its blur

_PIXELS = 130_000  # every picture is resized to about so many, so that its resolution does not matter
_MOST_SIDE = 2000  # so that a coordinate fits in 16 bits
_MOST_ENLARGEMENT = 3.0


class Keypoints(NamedTuple):
    """The best come first. Coordinates are in UNITS of the resized picture, from its top left corner."""

    codes: Codes
    frames: NDArray[np.int16]  # (points, 4) x and y, then the x and y of a radius that points along the orientation
    size: NDArray[np.int16]  # the picture's width and height
    sketch: Sketch


def extract(picture: Image.Image, box: Floats | None = None) -> Keypoints:
    """The keypoints of a picture, or of a box of fractions within it. A flat or tiny picture has none."""
    picture = cropped(picture, box)
    grey = _working_copy(picture)
    frames, descriptors = root_sift(grey)
    size = np.array(grey.shape[::-1], np.int16) * np.int16(UNITS)
    return Keypoints(encode(descriptors), np.rint(frames * UNITS).astype(np.int16), size, sketch(picture))


def root_sift(grey: Floats) -> tuple[Floats, Floats]:
    """(points, 4) frames in pixels, and their descriptors."""
    cv2.setNumThreads(0)  # a call uses one core, like the models
    octaves = pyramid(grey)
    blobs = detect(octaves, POINTS)
    if not len(blobs.octaves):
        return np.empty((0, 4), np.float32), np.empty((0, DIMENSIONS), np.float32)
    blobs, angles = orient(octaves, blobs)
    blobs, angles = blobs.take(np.arange(min(POINTS, len(angles)))), angles[:POINTS]
    (x, y, level), step = blobs.places.T, 2.0**blobs.octaves
    radius = RADIUS * BASE_BLUR * step * 2 ** (level / LEVELS)
    frames = np.column_stack([x * step + 0.5, y * step + 0.5, radius * np.cos(angles), radius * np.sin(angles)])
    return frames.astype(np.float32), describe(octaves, blobs, angles)


def cropped(picture: Image.Image, box: Floats | None) -> Image.Image:
    """A box of fractions, of at least one pixel. None stands for the whole picture."""
    if box is None:
        return picture
    low, high = np.rint(np.reshape(box, (2, 2)) * picture.size)
    low = np.minimum(low, np.subtract(picture.size, 1))
    return picture.crop((*low.tolist(), *np.maximum(high, low + 1).tolist()))


def _working_copy(picture: Image.Image) -> Floats:
    width, height = picture.size
    scale = min((_PIXELS / (width * height)) ** 0.5, _MOST_SIDE / max(width, height), _MOST_ENLARGEMENT)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return np.asarray(picture.convert("L").resize(size, Image.Resampling.BICUBIC), np.float32)
