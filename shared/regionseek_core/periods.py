"""ISO 8601 text as the period that it names: a year, month, day, hour, minute, second or fraction of one."""

import calendar
import re
from datetime import datetime, timedelta
from typing import NamedTuple

_ISO_8601 = re.compile(
    r"""
    (?P<year>\d{4}) (?: -(?P<month>\d\d) (?: -(?P<day>\d\d) (?:
        (?: T | [ ](?=\d\d:) ) (?P<hour>\d\d)
        (?: :(?P<minute>\d\d) (?: :(?P<second>\d\d) (?:[.,](?P<fraction>\d+))? )? )?
        (?P<zone>[ ]? (?: Z | UTC | (?P<sign>[+-]) (?P<zone_hours>[01]\d|2[0-3]) (?::?(?P<zone_minutes>[0-5]\d))? ))?
    )? )? )?
    """,
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)
_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
_SECOND = 10**6
_MINUTE, _HOUR, _DAY = 60 * _SECOND, 3_600 * _SECOND, 86_400 * _SECOND


class Interval(NamedTuple):
    """Microseconds since 1970, with both ends included. They are floats, like every number that filters compare."""

    first: float
    last: float


class Period(NamedTuple):
    local: Interval  # by the clock as written, whatever its offset
    utc: Interval | None  # if the text has an offset
    has_month: bool
    has_day: bool


def parse(text: str) -> Period | None:
    """The period, or None for any other text, including an impossible date such as 30 February."""
    if not (found := _ISO_8601.fullmatch(text)):
        return None
    year, month, day = (int(part or 1) for part in found.group("year", "month", "day"))
    hour, minute, second = (int(part or 0) for part in found.group("hour", "minute", "second"))
    try:
        start = datetime(year, month, day, hour, minute, second, int((found["fraction"] or "")[:6].ljust(6, "0")))
    except ValueError:
        return None
    first = (start - _EPOCH) // _MICROSECOND
    last, utc = first + _length(found, start) - 1, None
    if found["zone"]:
        offset = int(found["zone_hours"] or 0) * _HOUR + int(found["zone_minutes"] or 0) * _MINUTE
        offset *= -1 if found["sign"] == "-" else 1
        utc = Interval(float(first - offset), float(last - offset))
    return Period(Interval(float(first), float(last)), utc, bool(found["month"]), bool(found["day"]))


def merged(intervals: list[Interval]) -> tuple[Interval, ...]:
    """The same times as disjoint intervals, in order."""
    disjoint: list[Interval] = []
    for interval in sorted(intervals):
        if disjoint and interval.first <= disjoint[-1].last + 1:
            disjoint[-1] = Interval(disjoint[-1].first, max(disjoint[-1].last, interval.last))
        else:
            disjoint.append(interval)
    return tuple(disjoint)


def _length(found: re.Match[str], start: datetime) -> int:
    """One of the smallest unit that is written, in microseconds."""
    if found["fraction"]:
        return 10 ** max(6 - len(found["fraction"]), 0)
    for unit, length in (("second", _SECOND), ("minute", _MINUTE), ("hour", _HOUR), ("day", _DAY)):
        if found[unit]:
            return length
    if found["month"]:
        return calendar.monthrange(start.year, start.month)[1] * _DAY
    return (365 + calendar.isleap(start.year)) * _DAY
