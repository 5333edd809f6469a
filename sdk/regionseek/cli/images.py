"""The commands on stored images: `list`, `show`, `delete` and `retry`."""

import argparse
from itertools import islice

from regionseek.cli import options as shared
from regionseek.cli import output
from regionseek_core.limits import MAX_BATCH, check_range
from regionseek_core.metadata import ID


def register(commands: shared.Commands) -> None:
    parser = shared.store_command(commands, "list", "list images", _list)
    parser.add_argument("--state", choices=("ready", "pending", "failed"), default="ready")
    parser.add_argument("--where", type=shared.json_object, metavar="JSON", help="a filter on metadata")
    parser.add_argument("--order-by", metavar="FIELD", help="default: $id")
    parser.add_argument("--descending", action="store_true", help="reverse the order")
    parser.add_argument("--limit", type=int, help="default: all")
    parser.add_argument("--count", action="store_true", help="print only how many there are")

    parser = shared.store_command(commands, "show", "show one image's state, metadata and regions", _show)
    parser.add_argument("id")
    parser.add_argument("--vectors", action="store_true", help="also its embeddings")

    parser = shared.store_command(commands, "delete", "delete images; files that were read in place stay", _delete)
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--where", type=shared.json_object, metavar="JSON", help="instead, all that pass this filter")

    parser = shared.store_command(commands, "retry", "try failed images again", _retry)
    parser.add_argument("ids", nargs="*", metavar="ID", help="default: all")


def _list(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        if options.count:
            print(collection.count(options.state, options.where))
            return
        if options.limit is not None:
            check_range("--limit", options.limit, 1, 10**9)
        one_page = options.limit if options.limit and options.limit <= MAX_BATCH else None
        order_by = f"-{options.order_by or ID}" if options.descending else options.order_by
        found = islice(collection.list(options.state, options.where, one_page, order_by=order_by), options.limit)
        if options.json:
            output.print_json(
                [
                    {name: value for name, value in vars(image).items() if name not in ("regions", "vectors")}
                    for image in found
                ]
            )
        elif options.state == "failed":
            output.print_table(("id", "error"), ((image.id, image.error) for image in found))
        else:
            rows = ((image.id, f"{image.width}×{image.height}", output.compact(image.metadata)) for image in found)
            output.print_table(("id", "size", "metadata"), rows)


def _show(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        output.print_json(output.image_json(collection.get(options.id, options.vectors)))


def _delete(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        output.print_counts({"deleted": collection.delete(options.ids or None, where=options.where)}, options.json)


def _retry(options: argparse.Namespace) -> None:
    with shared.open_collection(options, work=True) as collection:
        count = collection.retry(options.ids or None)
        left = collection.wait().failed
    output.print_counts({"retried": count, "failed": left}, options.json)
