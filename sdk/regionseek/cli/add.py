"""`regionseek add`."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

from regionseek import AlreadyExists, Collection, FolderReport, InvalidArgument, NewImage, WaitReport
from regionseek.adding import is_url
from regionseek.cli import options as shared
from regionseek.cli import output

_EXAMPLES = 3
_FAILURES_SHOWN = 20


def register(commands: shared.Commands) -> None:
    parser = shared.store_command(commands, "add", "index a folder, or some files or URLs", _run)
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a folder is read in place, a file is copied, and a URL is fetched"
    )
    shared.add_folder_options(parser)
    parser.add_argument("--prefix", default="", help="put before each id")
    parser.add_argument("--id", help="for a single file or URL (default: its path or URL as given)")
    parser.add_argument("--metadata", type=shared.json_object, metavar="JSON", help="for each new image")
    parser.add_argument("--prune", action="store_true", help="remove the images whose files have left the folder")
    parser.add_argument(
        "--again", action="store_const", const=True, help="also add a folder's files whose images were deleted"
    )
    parser.add_argument(
        "--replace",
        action=argparse.BooleanOptionalAction,
        help="let a file replace the image that has its id (default: only with --id)",
    )
    parser.add_argument("--no-wait", action="store_true", help="queue the images, and do not wait for them")


def _run(options: argparse.Namespace) -> int:
    paths = [Path(path).expanduser() for path in options.paths if not is_url(path)]
    if missing := [path for path in paths if not path.exists()]:
        raise InvalidArgument(f"{missing[0]} does not exist. Check the path, and that its drive is plugged in.")
    if options.id and (len(options.paths) > 1 or any(map(Path.is_dir, paths))):
        raise InvalidArgument("--id names a single file. For a folder or several files, use --prefix.")
    try:
        with shared.open_store(options, create=True, work=not options.no_wait) as store:
            name = shared.collection_name(store, options, next(filter(Path.is_dir, paths), None), options.prefix)
            collection = store.create_collection(name, options.profile, exist_ok=True)
            report = _queue(collection, paths, options)
            if not options.no_wait:
                _wait(collection, report)
    except KeyboardInterrupt:
        print("Interrupted. Nothing is lost: run the same command to go on.", file=sys.stderr)
        raise
    _print(report, options)
    return 1 if report.failed and not (report.added or report.unchanged or report.moved) else 0


def _queue(collection: Collection, paths: list[Path], options: argparse.Namespace) -> FolderReport:
    total = FolderReport()
    for folder in filter(Path.is_dir, paths):
        with output.progress("Queueing") as progress:
            report = collection.add_folder(
                folder,
                prefix=options.prefix,
                prune=options.prune,
                metadata=options.metadata,
                exclude=options.exclude,
                again=options.again,
                progress=progress,
            )
        for name, entries in vars(report).items():
            gathered = getattr(total, name)
            (gathered.update if isinstance(entries, dict) else gathered.extend)(entries)
    files = [path for path in paths if not path.is_dir()]
    replace = bool(options.id) if options.replace is None else options.replace
    items = [
        NewImage(path, options.prefix + (options.id or path.as_posix()), options.metadata, replace=replace)
        for path in files
    ]
    items += [
        NewImage(url=url, id=options.prefix + (options.id or url), metadata=options.metadata, replace=replace)
        for url in filter(is_url, options.paths)
    ]
    for result in collection.add_many(items, bulk=False):
        if result.identical:
            total.unchanged.append(result.id)
            if options.metadata:
                collection.update_metadata(result.id, options.metadata)
        elif isinstance(result.error, AlreadyExists) and is_url(result.id.removeprefix(options.prefix)):
            total.unchanged.append(result.id)  # it was added from this URL before
        elif isinstance(result.error, AlreadyExists):
            total.failed[result.id] = "Another picture has this id. Give --id or --prefix, or --replace to replace it."
        elif result.error:
            total.failed[result.id] = str(result.error)
        else:
            total.added.append(result.id)
    return total


def _wait(collection: Collection, report: FolderReport) -> None:
    """Move the images that turn out to be unreadable from the added to the failed."""
    total = 0

    with output.progress("Indexing") as progress:

        def show(now: WaitReport) -> None:
            nonlocal total
            total = max(total, now.pending)
            progress(total - now.pending, total)

        outcome = collection.wait(progress=show)
    if outcome.failed:
        added = {*report.added, *report.moved}
        report.failed |= {image.id: image.error or "" for image in collection.list("failed") if image.id in added}
        report.added = [image_id for image_id in report.added if image_id not in report.failed]


def _print(report: FolderReport, options: argparse.Namespace) -> None:
    hidden = {"pruned": not (options.prune or report.pruned), "moved": not report.moved}
    counts = {name: len(entries) for name, entries in vars(report).items() if not hidden.get(name)}
    if options.json:
        output.print_json(counts | {"skipped_files": report.skipped, "failed_files": report.failed})
        return
    output.print_counts(counts, as_json=False)
    by_reason = defaultdict(list)
    for name, reason in report.skipped.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        examples = ", ".join(names[:_EXAMPLES]) + (", ..." if len(names) > _EXAMPLES else "")
        print(output.printable(f"  skipped {len(names):,} ({reason}): {examples}"))
    for name, reason in list(report.failed.items())[:_FAILURES_SHOWN]:
        print(output.printable(f"  failed {name}: {reason}"))
    if len(report.failed) > _FAILURES_SHOWN:
        print("  See the other failures with `regionseek list --state failed`.")
