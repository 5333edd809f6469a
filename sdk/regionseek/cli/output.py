"""Printing for people and for scripts. Users' text is never read as markup, or as commands to the terminal."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from google.protobuf.message import Message

from regionseek.results import Image, Region

_PLAIN_PROGRESS_SECONDS = 10.0


def printable(value: object) -> str:
    text = str(value)
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() or c in "\u200c\u200d" else ascii(c)[1:-1] for c in text)
    )


def print_json(value: object) -> None:
    print(json.dumps(value, default=_plain, indent=2 if sys.stdout.isatty() else None))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len

    cells = [[printable(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(
            "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def print_rows(headings: Sequence[str], rows: Sequence[Mapping[str, object]], as_json: bool) -> None:
    if as_json:
        print_json(rows)
    else:
        print_table(headings, ([row[name] for name in headings] for row in rows))


def print_counts(counts: Mapping[str, int], as_json: bool) -> None:
    if as_json:
        print_json(counts)
    else:
        print(", ".join(f"{count:,} {name}" for name, count in counts.items()))


def compact(metadata: dict[str, Any]) -> str:
    return json.dumps(metadata, ensure_ascii=False) if metadata else ""


def region_json(region: Region) -> dict[str, Any]:
    return {"box": region.box, "area": round(region.area, 6), "weight": round(region.weight, 6)}


def image_json(image: Image) -> dict[str, Any]:
    shown = vars(image) | {"regions": [{"box": region.box, "area": round(region.area, 6)} for region in image.regions]}
    del shown["vectors"]
    if image.vectors:
        return shown | {"vectors": {field: each._asdict() for field, each in image.vectors.items()}}
    return shown


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar with the time left; off a terminal, a line now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = (TextColumn(label), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("left"))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, printed_at = bar.add_task("", total=None, visible=False), 0.0

        def update(done: int, total: int) -> None:
            nonlocal printed_at
            bar.update(task, completed=done, total=total, visible=total > 0)
            elapsed, left = bar.tasks[0].elapsed or 0, bar.tasks[0].time_remaining
            if not console.is_terminal and left and elapsed > printed_at + _PLAIN_PROGRESS_SECONDS:
                printed_at = elapsed
                print(f"{label} {done:,}/{total:,}, {left:,.0f} s left", file=sys.stderr)

        yield update


def _plain(value: Message) -> object:
    from google.protobuf.json_format import MessageToDict

    return MessageToDict(value, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)
