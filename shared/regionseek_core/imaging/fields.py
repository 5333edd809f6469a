"""The metadata fields that come from a picture's tags or its sidecars. Standard library only."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from regionseek_core.text import normalised

MAX_KEYWORDS = 64
MAX_KEYWORD_BYTES = 100

Metadata = dict[str, str | int | list[str]]

_DATE = re.compile(r"(\d{4})[-:/](\d\d)[-:/](\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d))?)?", re.ASCII)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def to_metadata(dates: Iterable[str], keywords: Iterable[str]) -> Metadata:
    """`taken` from the first valid date, and `keywords` without repeats. Each is present only if it has a value."""
    metadata: Metadata = {}
    if taken := next(filter(None, map(_local_time, dates)), None):
        metadata["taken"] = taken
    spellings: dict[str, str] = {}
    for word in (_UNSTORABLE.sub("", word).strip() for word in keywords):
        if 0 < len(word.encode()) <= MAX_KEYWORD_BYTES:
            spellings.setdefault(normalised(word), word)
    if spellings:
        metadata["keywords"] = list(spellings.values())[:MAX_KEYWORDS]
    return metadata


def _local_time(text: str) -> str | None:
    """An EXIF or ISO 8601 time without its offset, so that any two compare as strings."""
    if parts := _DATE.match(text):
        year, month, day, hour, minute, second = map(int, parts.groups("0"))
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second).isoformat()
    return None
