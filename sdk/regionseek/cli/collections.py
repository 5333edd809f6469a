"""`regionseek collection ...`."""

import argparse

from regionseek.cli import options as shared
from regionseek.cli import output


def register(commands: shared.Commands) -> None:
    actions = shared.group(commands, "collection", "list, create, delete and maintain collections")
    shared.store_command(actions, "list", "list collections", _list, collection=False)

    parser = shared.store_command(actions, "create", "create an empty collection", _create, collection=False)
    parser.add_argument("name")
    parser.add_argument("--profile", help="default: hybrid")
    parser.add_argument("--gps", action="store_true", help="read where pictures were taken into the field gps")

    summary = "delete a collection with its images, sessions and feedback log"
    shared.store_command(actions, "delete", summary, _delete, collection=False).add_argument("name")

    parser = shared.store_command(actions, "codebook", "learn the codebook now", _learn)
    parser.add_argument("--optimiser", choices=("mga", "mga-published", "kmeans"), default="mga")
    parser.add_argument("--clusters", type=int, default=0, help="default: by the number of regions")

    summary = "embed the images again with another profile, and then switch over"
    parser = shared.store_command(actions, "reindex", summary, _reindex)
    parser.add_argument("profile")
    parser.add_argument("--drop-log", action="store_true", help="drop the logged sessions that cannot carry over")

    shared.store_command(actions, "clear-log", "forget what finished sessions have taught", _clear_log)


def _list(options: argparse.Namespace) -> None:
    with shared.open_store(options) as store:
        rows = [
            {"name": each.name, "profile": each.profile, "images": each.count()} for each in store.list_collections()
        ]
    output.print_rows(("name", "profile", "images"), rows, options.json)


def _create(options: argparse.Namespace) -> None:
    with shared.open_store(options, create=True) as store:
        store.create_collection(options.name, options.profile, gps=options.gps)


def _delete(options: argparse.Namespace) -> None:
    with shared.open_store(options) as store:
        store.delete_collection(options.name)


def _learn(options: argparse.Namespace) -> None:
    with shared.open_collection(options, work=True) as collection:
        collection.learn_codebook(options.optimiser, options.clusters)
        with output.progress("Learning") as progress:
            collection.wait(progress=lambda _: progress(round(100 * collection.status().job.progress), 100))
        output.print_json(collection.status().job)


def _reindex(options: argparse.Namespace) -> None:
    with shared.open_collection(options, work=True) as collection:
        collection.reindex(options.profile, options.drop_log)
        with output.progress("Reindexing") as progress:
            outcome = collection.wait(progress=lambda now: progress(collection.status().reindexed, now.ready))
    output.print_counts({"ready": outcome.ready, "failed": outcome.failed}, options.json)


def _clear_log(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        collection.clear_log()
