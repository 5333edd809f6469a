"""The metadata fields that come from a picture's tags or its sidecars. Standard library only."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from regionseek_core.text import normalised

GPS = "gps"
FIELDS = ("taken", "keywords", "camera", "copyright", "caption", GPS)
MAX_KEYWORDS = 64
MAX_KEYWORD_BYTES = 100
MAX_TEXT = 2_000  # characters, which is IPTC's limit for a caption

Metadata = dict[str, str | int | list[str] | dict[str, float]]

_DATE = re.compile(r"(\d{4})[-:/](\d\d)[-:/](\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d))?)?", re.ASCII)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# What cameras and scientific software write where a caption belongs.
_NO_CAPTION = re.compile(r'[A-Z ]*DIGITAL CAMERA$|SONY DSC$|default$|DCIM[\\/]|ImageJ=|<\?xml|\{"')
_COMPANY = re.compile(r" (?:corporation|corp|imaging|optical|company|computer|co|camera ag)\b.*", re.I)
_DEGREE_DECIMALS = 7  # about a centimetre


@dataclass
class Said:
    """What some tags say. Each list has the most trusted source first, and may hold blanks and nonsense."""

    dates: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    cameras: list[tuple[str, str]] = field(default_factory=list)  # make and model
    copyrights: list[str] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)
    places: list[tuple[float, float]] = field(default_factory=list)  # latitude and longitude; NaN where unreadable

    def metadata(self) -> Metadata:
        """Each field is present only if it has a value."""
        captions = (text for text in map(_cleaned, self.captions) if not _NO_CAPTION.match(text))
        candidates: dict[str, Iterable[str | list[str] | dict[str, float] | None]] = {
            "taken": map(_local_time, self.dates),
            "keywords": [_distinct(self.keywords)],
            "camera": (_camera(*map(_cleaned, camera)) for camera in self.cameras),
            "copyright": map(_cleaned, self.copyrights),
            "caption": captions,
            GPS: (_position(*place) for place in self.places),
        }
        return {name: value for name, values in candidates.items() if (value := next(filter(None, values), None))}


def permitted(metadata: Metadata, gps: bool) -> Metadata:
    """The fields that a collection keeps, which include a location only if it was created with `gps`."""
    return {name: value for name, value in metadata.items() if gps or name != GPS}


def _cleaned(text: str) -> str:
    return _UNSTORABLE.sub("", text).strip()[:MAX_TEXT]


def _distinct(keywords: Iterable[str]) -> list[str]:
    spellings: dict[str, str] = {}
    for word in map(_cleaned, keywords):
        if 0 < len(word.encode()) <= MAX_KEYWORD_BYTES:
            spellings.setdefault(normalised(word), word)
    return list(spellings.values())[:MAX_KEYWORDS]


def _camera(make: str, model: str) -> str:
    """Names the maker once: "NIKON CORPORATION" and "NIKON D850" give "NIKON D850"."""
    make = _COMPANY.sub("", make)
    is_repeated = not set(make.casefold().split()).isdisjoint(model.casefold().split()[:1])
    return model if is_repeated else f"{make} {model}".strip()


def _position(latitude: float, longitude: float) -> dict[str, float] | None:
    """A device without a fix writes zeros."""
    if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
        return {"latitude": round(latitude, _DEGREE_DECIMALS), "longitude": round(longitude, _DEGREE_DECIMALS)}
    return None


def degrees(parts: Iterable[float], hemisphere: str) -> float:
    """From degrees, minutes and seconds, and one of N, S, E and W. NaN without either."""
    sign, parts = {"N": 1, "E": 1, "S": -1, "W": -1}.get(hemisphere.upper()), list(parts)
    return sign * sum(abs(part) / 60**place for place, part in enumerate(parts)) if sign and parts else float("nan")


def _local_time(text: str) -> str | None:
    """An EXIF or ISO 8601 time without its offset, so that any two compare as strings."""
    if parts := _DATE.match(text):
        year, month, day, hour, minute, second = map(int, parts.groups("0"))
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second).isoformat()
    return None
