"""The stated limits on requests, and the checks of names, ids, boxes and pages against them."""

import re
from collections.abc import Iterable, Sized

from regionseek_core import v1
from regionseek_core.errors import InvalidArgument

MAX_MESSAGE_BYTES = 160 * 2**20
MAX_BATCH = 1_000
MAX_ID_BYTES = 1_024
MAX_METADATA_BYTES = 64 * 2**10
MAX_METADATA_VALUES = 1_000
MAX_FIELD_BYTES = 256
MAX_DEPTH = 8
MAX_FILTER_CONDITIONS = 100
MAX_FILTER_VALUES = 5_000
MAX_CASELESS_CHARACTERS = 255
MAX_BOXES = 16
MAX_TEXT_CHARACTERS = 1_000
DEFAULT_HITS, MAX_HITS = 20, 1_000
MAX_OFFSET = 10_000
MAX_JUDGEMENTS = 2_000
MAX_ID_PREFIX_BYTES = 128
MAX_FOLLOWERS = 2_048  # open streams of events, on one gateway

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_ROUNDING = 1e-3  # boxes computed from pixels may overshoot the edge by this much


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InvalidArgument(
            f"{name[:80]!r} is no collection name: use 1 to 63 letters, digits, dots, dashes or underscores, "
            "starting with a letter or digit."
        )


def check_id(image_id: str, what: str = "An id") -> None:
    if not image_id or len(image_id.encode()) > MAX_ID_BYTES or _CONTROL.search(image_id):
        raise InvalidArgument(
            f"{what} must be 1 to {MAX_ID_BYTES:,} bytes of text without control characters, not {image_id[:80]!r}."
        )


def check_count(items: Sized, most: int, what: str) -> None:
    if len(items) > most:
        raise InvalidArgument(f"{len(items):,} {what} are too many: the limit is {most:,}.")


def check_range(name: str, value: float, least: int, most: int) -> None:
    if not least <= value <= most:
        raise InvalidArgument(f"{name} must be from {least:,} to {most:,}, not {value}.")


def check_boxes(boxes: Iterable[v1.Box]) -> None:
    for box in boxes:
        sides = (box.left, box.top, box.right, box.bottom)
        shown = "(" + ", ".join(f"{side:g}" for side in sides) + ")"
        if not all(-_ROUNDING <= side <= 1 + _ROUNDING for side in sides):
            raise InvalidArgument(
                f"The box {shown} must be in fractions of the image, from 0 to 1. If these are pixels, divide left "
                "and right by the image's width, and top and bottom by its height."
            )
        if box.left >= box.right or box.top >= box.bottom:
            raise InvalidArgument(
                f"The box {shown} is empty or inside out. Give (left, top, right, bottom), with left < right and "
                "top < bottom; the last two are no width and height."
            )
