"""`regionseek duplicates`."""

import argparse

from regionseek.cli import options as shared
from regionseek.cli import output
from regionseek.duplicates import Duplicate


def register(commands: shared.Commands) -> None:
    parser = shared.store_command(commands, "duplicates", "group the copies of each picture, the largest first", _run)
    parser.add_argument("--where", type=shared.json_object, metavar="JSON", help="a filter on metadata")


def _run(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection, output.progress("Comparing") as progress:
        groups = collection.find_duplicates(options.where, progress=progress)
    if options.json:
        output.print_json({"groups": [[*map(_as_json, group)] for group in groups]})
    elif not groups:
        print("No duplicates.")
    else:
        numbered = enumerate(groups, 1)
        rows = [(number, image.id, f"{image.width}x{image.height}") for number, group in numbered for image in group]
        output.print_table(("group", "id", "size"), rows)


def _as_json(image: Duplicate) -> dict[str, object]:
    return image._asdict() | {"thumbnail_url": image.thumbnail_url, "preview_url": image.preview_url}
