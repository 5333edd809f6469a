"""`regionseek source ...`."""

import argparse

from regionseek.cli import options as shared
from regionseek.cli import output
from regionseek_core import v1


def register(commands: shared.Commands) -> None:
    sources = shared.group(commands, "source", "follow buckets")
    parser = shared.store_command(sources, "add", "index a bucket in place, and follow its changes", _add_source)
    parser.add_argument("bucket")
    parser.add_argument("--prefix", default="", help="only the objects whose keys start so")
    parser.add_argument("--metadata", type=shared.json_object, metavar="JSON", help="for each new image")
    shared.store_command(sources, "list", "list the followed buckets", _list_sources)
    shared.store_command(sources, "remove", "stop following a bucket; its images stay", _remove_source).add_argument(
        "id"
    )


def _add_source(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        _print_sources([collection.add_source(options.bucket, options.prefix, options.metadata)], options)


def _list_sources(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        _print_sources(collection.list_sources(), options)


def _remove_source(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        collection.remove_source(options.id)


def _print_sources(sources: list[v1.Source], options: argparse.Namespace) -> None:
    fields = ("id", "bucket", "prefix", "error")
    output.print_rows(fields, [{name: getattr(source, name) for name in fields} for source in sources], options.json)
