"""The commands on stored images: `list`, `show`, `update`, `import`, `delete` and `retry`."""

import argparse
import sys
from itertools import islice
from pathlib import Path

from regionseek.cli import options as shared
from regionseek.cli import output
from regionseek.column_types import DATE_FORMATS
from regionseek.metadata_table import read_metadata
from regionseek_core.limits import MAX_BATCH, check_range

_UNKNOWN_SHOWN = 5


def register(commands: shared.Commands) -> None:
    parser = shared.store_command(commands, "list", "list images", _list)
    parser.add_argument("--state", choices=("ready", "pending", "failed"), default="ready")
    parser.add_argument("--where", type=shared.json_object, metavar="JSON", help="a filter on metadata")
    parser.add_argument("--limit", type=int, help="default: all")
    parser.add_argument("--count", action="store_true", help="print only how many there are")

    shared.store_command(commands, "show", "show one image's state, metadata and regions", _show).add_argument("id")

    parser = shared.store_command(commands, "update", "change an image's metadata", _update)
    parser.add_argument("id")
    parser.add_argument("--set", type=shared.json_object, metavar="JSON")
    parser.add_argument("--remove", nargs="+", default=[], metavar="FIELD")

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

    parser = shared.store_command(commands, "delete", "delete images; files that were read in place stay", _delete)
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--where", type=shared.json_object, metavar="JSON", help="instead, all that pass this filter")

    parser = shared.store_command(commands, "retry", "try failed images again", _retry)
    parser.add_argument("ids", nargs="*", metavar="ID", help="default: all")


def _date_format(text: str) -> tuple[str, str]:
    column, _, name = text.rpartition("=")
    if name not in DATE_FORMATS:
        raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(DATE_FORMATS)}")
    return column, name


def _list(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        if options.count:
            print(collection.count(options.state, options.where))
            return
        if options.limit is not None:
            check_range("--limit", options.limit, 1, 10**9)
        one_page = options.limit if options.limit and options.limit <= MAX_BATCH else None
        found = islice(collection.list(options.state, options.where, one_page), options.limit)
        if options.json:
            output.print_json(
                [{name: value for name, value in vars(image).items() if name != "regions"} for image in found]
            )
        elif options.state == "failed":
            output.print_table(("id", "error"), ((image.id, image.error) for image in found))
        else:
            rows = ((image.id, f"{image.width}×{image.height}", output.compact(image.metadata)) for image in found)
            output.print_table(("id", "size", "metadata"), rows)


def _show(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        output.print_json(output.image_json(collection.get(options.id)))


def _update(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        collection.update_metadata(options.id, options.set, options.remove)
        output.print_json(collection.get(options.id).metadata)


def _import(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        ids = [image.id for state in ("pending", "ready", "failed") for image in collection.list(state)]
        table = read_metadata(options.table, set(ids), options.decimal, options.text, dict(options.dates))
        with output.progress("Updating") as progress:
            for done, (image_id, fields) in enumerate(table.fields.items(), 1):
                collection.update_metadata(image_id, fields)
                progress(done, len(table.fields))
    for row in table.unknown[:_UNKNOWN_SHOWN]:
        print(output.printable(f"No image is named on {row}"), file=sys.stderr)
    output.print_counts({"updated": len(table.fields), "unknown": len(table.unknown)}, options.json)


def _delete(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        output.print_counts({"deleted": collection.delete(options.ids or None, where=options.where)}, options.json)


def _retry(options: argparse.Namespace) -> None:
    with shared.open_collection(options, work=True) as collection:
        count = collection.retry(options.ids or None)
        left = collection.wait().failed
    output.print_counts({"retried": count, "failed": left}, options.json)
