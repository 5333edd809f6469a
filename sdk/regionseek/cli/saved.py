"""`regionseek saved ...`."""

import argparse

from regionseek import SavedSearch
from regionseek.cli import options as shared
from regionseek.cli import output
from regionseek.cli.search import add_query_options, query_of

_SHOWN = ("id", "name", "min_confidence", "tag", "judgements", "tagging", "error")


def register(commands: shared.Commands) -> None:
    actions = shared.group(commands, "saved", "save searches that watch for new images, and tag them")
    parser = shared.store_command(actions, "add", "save a search", _add)
    parser.add_argument("name")
    add_query_options(parser)
    parser.add_argument("--tag", type=shared.json_object, metavar="JSON", help="add these to every matching image")
    shared.store_command(actions, "list", "list the saved searches", _list)
    parser = shared.store_command(actions, "delete", "delete a saved search", _delete)
    parser.add_argument("name")
    parser.add_argument("--untag", action="store_true", help="take back the tags that it alone added")


def _add(options: argparse.Namespace) -> None:
    with shared.open_collection(options, work=bool(options.tag)) as collection:
        if options.relevant or options.irrelevant:
            session = collection.start_session(options.image, **query_of(options))
            session.feedback(options.relevant, options.irrelevant)
            saved = session.save(options.name, tag=options.tag)
        else:
            saved = collection.save_search(options.name, options.image, tag=options.tag, **query_of(options))
        if saved.tagging:
            collection.wait()
        _print([each for each in collection.list_saved_searches() if each.id == saved.id], options)


def _list(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        _print(collection.list_saved_searches(), options)


def _delete(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        output.print_counts({"untagged": collection.delete_saved_search(options.name, options.untag)}, options.json)


def _print(searches: list[SavedSearch], options: argparse.Namespace) -> None:
    rows = [{name: getattr(saved, name) for name in _SHOWN} | {"error": saved.error or ""} for saved in searches]
    output.print_rows(_SHOWN, rows, options.json)
