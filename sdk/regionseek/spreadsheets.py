"""CSV files about pictures, as spreadsheets and people save them."""

import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from regionseek_core.errors import InvalidArgument

_DELIMITERS = ",;\t|"

Rows = list[tuple[int, list[str]]]
"""The rows that are not blank, each with its line number."""


class Sheet(NamedTuple):
    above: Rows  # titles and headings
    rows: Rows  # from the first that is about a picture
    files: int  # the column that names them


def read_sheet(path: Path, names: Names) -> Sheet | None:
    """The delimiter and the column are those that name the most pictures. None if no row names one and says more."""
    text = _read(path)
    tables = [_rows(path, text, delimiter) for delimiter in _DELIMITERS]
    named = Counter(
        (table, column)
        for table, rows in enumerate(tables)
        for _, cells in rows
        for column, cell in enumerate(cells)
        if len(cells) > 1 and names.find(cell)
    )
    if not named:
        return None
    (table, files), _ = named.most_common(1)[0]
    rows = tables[table]
    first = next(place for place, (_, cells) in enumerate(rows) if names.looks_like_picture(cell_at(cells, files)))
    return Sheet(rows[:first], rows[first:], files)


class Names:
    """Finds pictures by their paths as people write them."""

    def __init__(self, folder: Path, pictures: Collection[str]) -> None:
        self._exact, self._folder = set(pictures), f"/{plain(folder.name)}/"
        self._suffixes = {PurePosixPath(plain(image)).suffix for image in pictures} - {""}
        self._by_path: dict[str, list[str]] = defaultdict(list)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for image in pictures:
            self._by_path[plain(image)].append(image)
            self._by_name[plain(image).rpartition("/")[2]].append(image)

    def find(self, cell: str) -> list[str]:
        path = cell.replace("\\", "/").removeprefix("./")
        if path in self._exact:
            return [path]
        path = plain(path)
        within = f"/{path}".rpartition(self._folder)[2]
        return self._by_path.get(path) or self._by_path.get(within) or self._by_name.get(path, [])

    def one(self, cell: str, where: str) -> str | None:
        if len(found := self.find(cell)) > 1:
            raise InvalidArgument(f"{where}: {cell!r} could be {found[0]!r} or {found[1]!r}. Give its exact path.")
        return found[0] if found else None

    def is_row(self, line: str, width: int) -> bool:
        """Whether a line of text has at least `width` cells, one of which names a picture."""
        cells = re.split(f"[{_DELIMITERS}]", line)
        return len(cells) >= width and any(self.find(cell.strip(' "')) for cell in cells)

    def mentions_picture(self, text: str) -> bool:
        return any(suffix in plain(text) for suffix in self._suffixes)

    def looks_like_picture(self, cell: str) -> bool:
        return bool(self.find(cell)) or PurePosixPath(plain(cell)).suffix in self._suffixes


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InvalidArgument(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InvalidArgument(f"{path} is not UTF-8 text. Save it from the spreadsheet as 'CSV UTF-8'.") from None


def _rows(path: Path, text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.rstrip("\0").strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InvalidArgument(f"Line {reader.line_num} of {path} is not CSV: {error}. Check its quotes.") from None
    return [(line, cells) for line, cells in rows if any(cells)]


def cell_at(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def plain(text: str) -> str:
    """Without the differences of case, spacing and encoding that typing and file systems bring."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
