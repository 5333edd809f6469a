"""The commands that change and summarise metadata, and `sessions`."""

import argparse
import sys
from pathlib import Path

from regionseek.cli import options as shared
from regionseek.cli import output
from regionseek.column_types import DATE_FORMATS
from regionseek.metadata_table import read_metadata

_UNKNOWN_SHOWN = 5


def register(commands: shared.Commands) -> None:
    parser = shared.store_command(commands, "update", "change images' metadata", _update)
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--where", type=shared.json_object, metavar="JSON", help="instead, all that pass this filter")
    parser.add_argument("--set", type=shared.json_object, metavar="JSON")
    parser.add_argument("--remove", nargs="+", default=[], metavar="FIELD")
    parser.add_argument("--add", type=shared.json_object, metavar="JSON", help="values to put into fields' lists")
    parser.add_argument("--discard", type=shared.json_object, metavar="JSON", help="values to take out of them")

    parser = shared.store_command(commands, "import", "set images' metadata from a CSV", _import)
    parser.add_argument("table", type=Path, metavar="CSV", help="a column of ids, and a headed column for each field")
    parser.add_argument("--decimal", choices=(".", ","), help="for numbers such as 1,234 that read two ways")
    parser.add_argument(
        "--dates",
        type=_date_format,
        action="append",
        default=[],
        metavar="[COLUMN=]FORMAT",
        help=f"for dates such as 01/02/2024 that read two ways: {', '.join(DATE_FORMATS)}; may be repeated",
    )
    parser.add_argument("--text", nargs="+", default=[], metavar="COLUMN", help="keep these as they are written")

    parser = shared.store_command(commands, "facets", "count images by their values of a field", _facets)
    parser.add_argument("field")
    parser.add_argument("--where", type=shared.json_object, metavar="JSON", help="a filter on metadata")
    parser.add_argument("--limit", type=int, default=1_000, help="default: 1,000")

    parser = shared.store_command(commands, "fields", "list the metadata fields and their types", _fields)
    parser.add_argument("--where", type=shared.json_object, metavar="JSON", help="a filter on metadata")

    shared.store_command(commands, "sessions", "list your feedback sessions, newest first", _sessions)


def _date_format(text: str) -> tuple[str, str]:
    column, _, name = text.rpartition("=")
    if name not in DATE_FORMATS:
        raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(DATE_FORMATS)}")
    return column, name


def _update(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        count = collection.update_metadata(
            options.ids or None,
            options.set,
            options.remove,
            where=options.where,
            add=options.add,
            discard=options.discard,
        )
        if len(options.ids) == 1:
            output.print_json(collection.get(options.ids[0]).metadata)
        else:
            output.print_counts({"updated": count}, options.json)


def _import(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        ids = [image.id for state in ("pending", "ready", "failed") for image in collection.list(state)]
        table = read_metadata(options.table, set(ids), options.decimal, options.text, dict(options.dates))
        with output.progress("Updating") as progress:
            count = collection.update_many(table.fields, missing_ok=True, progress=progress)
    for row in table.unknown[:_UNKNOWN_SHOWN]:
        print(output.printable(f"No image is named on {row}"), file=sys.stderr)
    output.print_counts({"updated": count, "unknown": len(table.unknown)}, options.json)


def _facets(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        facets = collection.facets(options.field, options.where, options.limit)
    output.print_rows(("value", "count"), [{"value": value, "count": n} for value, n in facets.items()], options.json)
    if facets.distinct > options.limit:
        print(f"These are the commonest {options.limit:,} of {facets.distinct:,} values.", file=sys.stderr)


def _fields(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        fields = collection.fields(options.where)
    rows = [{"name": name, "types": types if options.json else ", ".join(types)} for name, types in fields.items()]
    output.print_rows(("name", "types"), rows, options.json)


def _sessions(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        sessions = collection.list_sessions()
    rows = []
    for session in sessions:
        search = session.search
        parts = (search.image_id, "an upload" * search.HasField("image"), search.text, *search.texts)
        shown = search if options.json else ", ".join(filter(None, parts))
        rows.append(vars(session) | {"started": session.started.isoformat(timespec="seconds"), "search": shown})
    output.print_rows(("id", "started", "rounds", "finished", "search"), rows, options.json)
