"""Keypoints among the arrays of an embedding."""

from regionseek_core.features import Arrays, within
from regionseek_core.keypoints.extraction import Keypoints

KEYPOINTS = "keypoints"  # the field's name


def keypoints_of(arrays: Arrays, box: int | None = None) -> Keypoints:
    """From the field's arrays: those of the whole picture, or of one of a query's boxes."""
    return Keypoints(**(arrays if box is None else within(arrays, str(box))))
