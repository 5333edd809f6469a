"""Dates as people and spreadsheets write them, turned into ISO 8601 text."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, timedelta

DATE_ORDERS = ("dmy", "mdy", "ymd")
SERIAL_EPOCHS = {"serial": datetime(1899, 12, 30), "serial-1904": datetime(1904, 1, 1)}
"""Day 0 of spreadsheets' day numbers. Excel's old Mac workbooks count from 1904."""

_MONTHS = (  # English, German, French, Spanish, Italian, Portuguese and Dutch, without accents
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mars marzo marco maart mrz mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_WEEKDAY = re.compile(
    r"^(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?,? |[a-z-]{2,14}\.?, (?=\d))"
)
_TIME = re.compile(
    r"(?:,? (?:at )?|(?<=\d)t)(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>[.,]\d{1,9})?)?"
    r"|(?= ?[ap]))(?: ?(?P<half>[ap])\.?m\.?)?(?: ?(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?))?$",
    re.ASCII,
)
_FILLERS = re.compile(r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de)\b", re.ASCII)
_NUMERIC = re.compile(
    r"(\d{1,4})([-/.])\s?(\d\d?)\2\s?(\d{1,4})\.?|(\d{4})[:年년] ?(\d\d?)[:月월] ?(\d\d?)[日일]?", re.ASCII
)
_WORDED = re.compile(r"(\d{1,4}|[a-z]{3,10})[-/., ]*(\d\d?|[a-z]{3,10})(?:[-/., ]+|(?<=[a-z]))(\d{1,4})", re.ASCII)
_MONTH_AND_YEAR = re.compile(
    r"(?P<month>[a-z]{3,10}|\d\d?)[-/., ]+(?P<year>\d{4})|(?P<first>\d{4})[-/](?P<last>\d\d?)", re.ASCII
)
_SERIAL = re.compile(r"\d{1,6}(?:[.,]\d+)?", re.ASCII)
_FIRST_SERIAL = 61  # Excel counts a 29 February 1900 that never was, so earlier days differ between programs
_YEARS_AHEAD = 20  # a two-digit year is the latest that is no further ahead than this
_LONGEST = 64  # characters


def read_date(cell: str, order: str) -> str | None:
    """The cell's date and any time, or None if it is no date.

    `order` is one of DATE_ORDERS. It decides only where neither a month's name nor a leading four-digit year does.
    """
    if len(cell) > _LONGEST:
        return None
    text = _plain(cell)
    time = _TIME.search(text)
    with suppress(ValueError):
        if day := _day(text[: time.start()] if time else text, order):
            return f"{day.isoformat()}T{_clock(time)}" if time else day.isoformat()
    return None


def read_terse_date(cell: str) -> str | None:
    """20240314, or a month such as March 2024 or 03/2024. These are dates only where dates are expected."""
    text = _plain(cell[:_LONGEST])
    with suppress(ValueError):
        if re.fullmatch(r"(?:1[89]|20)\d{6}", text, re.ASCII):
            return date.fromisoformat(text).isoformat()
        if found := _MONTH_AND_YEAR.fullmatch(text):
            year, month = found["year"] or found["first"], found["month"] or found["last"]
            return date(int(year), _month(month), 1).isoformat()[:7]
    return None


def read_serial(cell: str, epoch: str, with_time: bool = False) -> str | None:
    """The date that a spreadsheet's day number stands for. Its fraction is the time of day."""
    if not _SERIAL.fullmatch(cell) or (days := float(cell.replace(",", "."))) < _FIRST_SERIAL:
        return None
    moment = SERIAL_EPOCHS[epoch] + timedelta(seconds=round(days * 86_400))
    return moment.date().isoformat() if days.is_integer() and not with_time else moment.isoformat()


def could_be_a_code(cell: str) -> bool:
    """Versions and part numbers, such as 1.2.10 and 10-11-12, can look like dates with a two-digit year."""
    return bool(re.fullmatch(r"\d\d?([-.])\d\d?\1\d\d?", cell))


def _plain(cell: str) -> str:
    letters = "".join(each for each in unicodedata.normalize("NFKD", cell) if not unicodedata.combining(each))
    return " ".join(unicodedata.normalize("NFC", letters).lower().split())


def _day(text: str, order: str) -> date | None:
    text = " ".join(_FILLERS.sub("", _WEEKDAY.sub("", text)).split())
    if found := _NUMERIC.fullmatch(text):
        parts = [part for part in found.groups() if part and part.isdigit()]
        order = "ymd" if len(parts[0]) == 4 else order
    elif found := _WORDED.fullmatch(text):
        parts = list(found.groups())
        if parts[0].isdigit() == parts[1].isdigit():
            return None
        order = "mdy" if parts[1].isdigit() else "ymd" if len(parts[0]) == 4 else "dmy"
    else:
        return None
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    return date(_year(year), _month(month), int(day)) if len(day) <= 2 else None


def _year(digits: str) -> int:
    if len(digits) == 2:
        latest = date.today().year + _YEARS_AHEAD
        return latest - (latest - int(digits)) % 100
    if len(digits) != 4:
        raise ValueError("A year has two digits or four.")
    return int(digits)


def _month(word: str) -> int:
    """A name may be cut short, as long as it fits only one month."""
    if word.isdigit():
        return int(word)
    (month,) = (number for number, names in enumerate(_MONTHS, 1) if f" {word}" in f" {names}")
    return month


def _clock(time: re.Match[str]) -> str:
    hour, minute, second = (int(time[part] or 0) for part in ("hour", "minute", "second"))
    if hour > (12 if time["half"] else 23) or minute > 59 or second > 59:
        raise ValueError("There is no such time of day.")
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "p")
    zone = time["zone"] or ""
    zone = "Z" if zone.isalpha() else zone and f"{zone[:3]}:{zone[3:].lstrip(':') or '00'}"
    return f"{hour:02}:{minute:02}:{second:02}{(time['fraction'] or '').replace(',', '.')}{zone}"
