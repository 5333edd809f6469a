"""Lifting Pillow's limit on pixels for one call. Its own setting is global, and so belongs to the host program."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from PIL import Image

_lifted = ContextVar("lifted", default=False)
_check = Image._decompression_bomb_check


def _check_unless_lifted(*size: Any, **options: Any) -> None:
    if not _lifted.get():
        _check(*size, **options)


Image._decompression_bomb_check = _check_unless_lifted


@contextmanager
def lifted() -> Iterator[None]:
    """For a picture whose size has passed our own limits."""
    with _lifted.set(True):
        yield
