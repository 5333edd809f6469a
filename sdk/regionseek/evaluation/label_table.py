"""Reading labels from a CSV file, whatever its separator, column order and headings."""

from collections.abc import Collection
from pathlib import Path

from regionseek.evaluation.labels import Labels
from regionseek.spreadsheets import Names, Rows, cell_at, plain, read_sheet
from regionseek_core.errors import InvalidArgument

LABEL_HEADINGS = ("label", "class", "category")


def from_csv(path: Path, folder: Path, pictures: Collection[str], label_column: str | None = None) -> Labels:
    """The file column is the one that names the most pictures. A file on several rows gets several labels."""
    names = Names(folder, pictures)
    if (sheet := read_sheet(path, names)) is None:
        raise InvalidArgument(
            f"No row of {path} has both a picture of {folder} and a label. Give each picture's path within that "
            f"folder in one column, such as {next(iter(pictures))!r}, and its label in another."
        )
    above, rows, files = sheet
    column = _label_column(path, above, rows, files, label_column)

    labels, unknown = Labels(), []
    for line, cells in rows:
        found = names.one(cell_at(cells, files), f"Line {line} of {path}")
        if "\n" in cell_at(cells, column).strip() and names.mentions_picture(cells[column]):
            raise InvalidArgument(f"The label that ends on line {line} of {path} holds other rows. Check its quotes.")
        if not found:
            unknown.append(f"line {line} {cell_at(cells, files)!r}")
        elif label := plain(cell_at(cells, column)):
            labels.add(found, label)
    labels.note("Rows that name no picture in the folder are left out", unknown)
    labels.note("Pictures without a label are left out", sorted(set(pictures) - labels.images))
    return labels


def _label_column(path: Path, above: Rows, rows: Rows, files: int, asked: str | None) -> int:
    for _, headings in reversed(above):
        for heading in [plain(asked)] if asked else LABEL_HEADINGS:
            if heading in (written := [*map(plain, headings)]) and written.index(heading) != files:
                return written.index(heading)
    filled = {column for _, cells in rows for column, cell in enumerate(cells) if cell and column != files}
    if len(filled) == 1 and not asked:
        return filled.pop()
    listed = ", ".join(repr(heading) for heading in above[-1][1] if heading) if above else "missing"
    trouble = f"has no column {asked!r}" if asked else f"has {len(filled)} columns that could hold the labels"
    raise InvalidArgument(f"{path} {trouble}; its headings are {listed}. Head one 'label', or use --label-column.")
