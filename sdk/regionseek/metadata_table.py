"""Metadata from a CSV: one column names the images, and each of the others is a field."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from regionseek.column_types import Column, read_column
from regionseek.spreadsheets import Names, cell_at, read_sheet
from regionseek_core import metadata
from regionseek_core.errors import InvalidArgument


class MetadataTable(NamedTuple):
    fields: dict[str, metadata.Metadata]  # by image; an empty cell sets nothing
    unknown: list[str]  # the rows that name no image


def read_metadata(
    path: Path,
    ids: Collection[str],
    decimal: str | None = None,
    text: Collection[str] = (),
    dates: Mapping[str, str] | None = None,
) -> MetadataTable:
    """A column of numbers, of dates, or of TRUE and FALSE holds those, unless it is among `text`.

    `decimal` and `dates` settle columns that read two ways; see `read_column`.
    """
    names = Names(Path(), ids)
    sheet = read_sheet(path, names)
    if sheet is None or not sheet.above:
        raise InvalidArgument(
            f"{path} needs a row of headings, a column of the images' ids, and a column for each field."
        )
    top, headings = max(sheet.above, key=lambda row: sum(map(bool, row[1])))
    table, lines = MetadataTable({}, []), dict[str, tuple[int, list[str]]]()
    for line, cells in sheet.above + sheet.rows:
        if line <= top:
            continue
        if stray := [
            cell
            for column, cell in enumerate(cells)
            if cell and column != sheet.files and not cell_at(headings, column)
        ]:
            raise InvalidArgument(f"Line {line} of {path} has {stray[0]!r:.60} under no heading. Check its quotes.")
        if any(names.is_row(rest, len(headings)) for cell in cells for rest in cell.split("\n")[1:]):
            raise InvalidArgument(f"A cell that ends on line {line} of {path} holds other rows. Check its quotes.")
        if (image := names.one(cell_at(cells, sheet.files), f"Line {line} of {path}")) is None:
            table.unknown.append(f"line {line} {cell_at(cells, sheet.files)!r}")
        elif lines.setdefault(image, (line, cells))[1] != cells:
            raise InvalidArgument(f"Lines {lines[image][0]} and {line} of {path} are both about {image!r}. Keep one.")
    uses = Counter(headings)
    if absent := [name for name in dates or {} if name and name not in uses]:
        raise InvalidArgument(f"{path} has no column headed {absent[0]!r}.")
    columns = {field: dict[int, str]() for place, field in enumerate(headings) if field and place != sheet.files}
    if repeated := [field for field in columns if uses[field] > 1]:
        raise InvalidArgument(f"{path} has two columns headed {repeated[0]!r}. Rename one.")
    images = {line: image for image, (line, _) in lines.items()}
    for line, cells in lines.values():
        for field, cell in zip(headings, cells, strict=False):
            if cell and field in columns:
                columns[field][line] = cell
    for field, filled in columns.items():
        values = filled if field in text else read_column(Column(field, filled, str(path)), decimal, dates or {})
        for line, value in values.items():
            table.fields.setdefault(images[line], {})[field] = value
    for fields in table.fields.values():
        metadata.to_bytes(fields)  # refuse the file before any of it is written
    return table
