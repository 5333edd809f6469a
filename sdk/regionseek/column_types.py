"""Whether a column of text cells holds flags, dates, numbers or text. A column that reads two ways is refused."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from regionseek import cell_dates, cell_numbers
from regionseek_core.errors import InvalidArgument

_NO_DATES = "none"  # for a column that only looks like dates
DATE_FORMATS = (*cell_dates.DATE_ORDERS, *cell_dates.SERIAL_EPOCHS, _NO_DATES)

_FLAGS = {"true": True, "false": False}
_MISSING = {"n/a", "#n/a", "na", "nan", "null", "none", "\\n", "-", "--", "–", "—", "?"}
_DATE_HEADING = re.compile(
    r"\b(?:dates?|datetime|timestamp|dob|when|taken|shot|captured|created|modified|updated|published|released|uploaded"
    r"|seen|expires|expiry|born|birthday|due|deadline|fecha)\b|datum| (?:at|on)$|日付|日期"
)
_NUMBER_HEADING = re.compile(
    r"\b(?:id|no|nr|number|code|sku|zip|postcode|plz|price|cost|amount|total|value|salary|count|qty|quantity|stock"
    r"|views|likes|score|size|bytes|width|height|weight|length|area|distance|mileage)\b"
)
# The years between which numbers are taken as day numbers under a heading of dates, and suspected under any other.
_POSSIBLE_SERIALS, _LIKELY_SERIALS = ("1930", "2100"), ("1995", "2035")


class Column(NamedTuple):
    heading: str
    cells: Mapping[int, str]  # those that are not empty, by line
    source: str  # the file's name, for messages


def read_column(column: Column, decimal: str | None, dates: Mapping[str, str]) -> Mapping[int, object]:
    """Each line's value. Among flags, dates or numbers, a cell such as N/A counts as empty.

    `dates` gives one of DATE_FORMATS by heading. Under "" it may give one for every column that holds dates.
    """
    filled = column._replace(cells={line: cell for line, cell in column.cells.items() if cell.lower() not in _MISSING})
    if not filled.cells:
        return column.cells
    if all(cell.lower() in _FLAGS for cell in filled.cells.values()):
        return {line: _FLAGS[cell.lower()] for line, cell in filled.cells.items()}
    return _dates(filled, dates) or _numbers(filled, decimal) or column.cells


def _dates(column: Column, formats: Mapping[str, str]) -> Mapping[int, object] | None:
    cells, named, given = column.cells, column.heading in formats, formats.get(column.heading, formats.get(""))
    says_dates = named or _is_headed(column, _DATE_HEADING)
    if given == _NO_DATES or (not says_dates and all(map(cell_dates.could_be_a_code, cells.values()))):
        return None
    epoch = given if given in cell_dates.SERIAL_EPOCHS else "serial"
    has_serials = (named and given == epoch) or _holds_serial_dates(column, epoch)
    has_times = has_serials and any("T" in (cell_dates.read_serial(cell, epoch) or "") for cell in cells.values())

    def read(cell: str, order: str) -> str | None:
        return (
            cell_dates.read_date(cell, order)
            or (cell_dates.read_terse_date(cell) if says_dates else None)
            or (cell_dates.read_serial(cell, epoch, has_times) if has_serials else None)
        )

    # A two-digit year comes first only on request, or nearly every column with such years would be ambiguous.
    usual = _readings(cells, ("dmy", "mdy"), read)
    readings = _readings(cells, [given], read) if given in cell_dates.DATE_ORDERS else usual
    best = max(readings, key=len)
    if len(best) == len(cells):
        return _the_reading(column, readings, f"Give --dates dmy or --dates mdy, or --text {column.heading!r}")
    readable = {line for reading in readings + usual for line in reading}
    if not named and 2 * len(readable) < len(cells) + (not says_dates):
        return None
    line = next(line for line in cells if line not in (best if len(readable) == len(cells) else readable))
    trouble = "which has its day and month the other way round" if line in readable else "which is not read as a date"
    raise _refusal(column, line, f"{trouble}. Correct that, or give the column to --dates or --text")


def _holds_serial_dates(column: Column, epoch: str) -> bool:
    """Whether its numbers are spreadsheets' day numbers. Only the heading can tell, since any number may be one."""
    days = {line: day for line, cell in column.cells.items() if (day := cell_dates.read_serial(cell, epoch))}
    says_dates, says_numbers = _is_headed(column, _DATE_HEADING), _is_headed(column, _NUMBER_HEADING)
    if says_dates != says_numbers:
        return says_dates and all(_POSSIBLE_SERIALS[0] < day < _POSSIBLE_SERIALS[1] for day in days.values())
    if len(days) == len(column.cells) and all(_LIKELY_SERIALS[0] < day < _LIKELY_SERIALS[1] for day in days.values()):
        line, day = next(iter(days.items()))
        choices = " or ".join(f"--dates {f'{column.heading}={choice}'!r}" for choice in (_NO_DATES, epoch))
        raise _refusal(column, line, f"which could be a number or a spreadsheet's way to write {day}. Give {choices}")
    return False


def _numbers(column: Column, decimal: str | None) -> Mapping[int, object] | None:
    cells = column.cells
    readings = _readings(cells, [decimal] if decimal else cell_numbers.DECIMAL_MARKS, cell_numbers.read_number)
    best = max(readings, key=len)
    if len(best) == len(cells):
        currencies = {currency: line for line, cell in cells.items() if (currency := cell_numbers.currency_of(cell))}
        if len(currencies) > 1:
            raise _refusal(column, max(currencies.values()), "among other currencies. Use one, or give it to --text")
        return _the_reading(column, readings, "Give --decimal . or --decimal , to say which")
    words = [line for line, cell in cells.items() if not cell_numbers.is_numeric(cell)]
    if 0 < 2 * len(words) < len(cells):
        raise InvalidArgument(
            f"The column {column.heading!r} of {column.source} holds numbers, and also {cells[words[0]]!r:.60} on line"
            f" {words[0]}. Correct that, or give it to --text."
        )
    either_way = _readings(cells, cell_numbers.DECIMAL_MARKS, cell_numbers.read_number)
    if all(any(line in reading for reading in either_way) for line in cells):
        line = next(line for line in cells if line not in best)
        raise _refusal(column, line, "which has another decimal mark. Correct that, or give it to --text")
    return None


def _readings(
    cells: Mapping[int, str], conventions: Sequence[str], read: Callable[[str, str], object]
) -> list[dict[int, object]]:
    """For each convention, the values of the lines that can be read by it."""
    return [
        {line: value for line, cell in cells.items() if (value := read(cell, convention)) is not None}
        for convention in conventions
    ]


def _the_reading(column: Column, readings: list[dict[int, object]], remedy: str) -> dict[int, object]:
    """The one reading that fits every cell."""
    first, *others = (reading for reading in readings if len(reading) == len(column.cells))
    for other in others:
        if other != first:
            line = next(line for line in first if first[line] != other[line])
            raise _refusal(column, line, f"which could be {first[line]} or {other[line]}. {remedy}")
    return first


def _is_headed(column: Column, words: re.Pattern[str]) -> bool:
    return bool(words.search(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", column.heading).lower()))


def _refusal(column: Column, line: int, trouble: str) -> InvalidArgument:
    return InvalidArgument(
        f"The column {column.heading!r} of {column.source} holds {column.cells[line]!r:.60} on line {line}, {trouble}."
    )
