"""`regionseek backup` and `regionseek restore`."""

import argparse
from pathlib import Path

from regionseek.cli import options as shared
from regionseek_core.errors import FailedPrecondition


def register(commands: shared.Commands) -> None:
    for name, summary, run in (
        ("backup", "copy a store, even while it is in use, into a new folder", _backup),
        ("restore", "copy a backup into an empty store", _restore),
    ):
        parser = shared.command(commands, name, summary, run)
        parser.add_argument("folder", type=Path, help="the backup")
        place = parser.add_mutually_exclusive_group()
        shared.add_store_option(place)
        place.add_argument("--cluster", action="store_true", help="the storage that the REGIONSEEK_* variables name")


def _backup(options: argparse.Namespace) -> None:
    from regionseek_services.wiring import backups

    _report(*backups.back_up(_place(options), options.folder), "backed up", "store")


def _restore(options: argparse.Namespace) -> None:
    from regionseek_services.wiring import backups

    _report(*backups.restore(options.folder, _place(options)), "restored", "backup")


def _report(images: int, without_pictures: int, done: str, source: str) -> None:
    print(f"{images:,} images {done}")
    if without_pictures:
        raise FailedPrecondition(
            f"The stored pictures of {without_pictures:,} of them are missing from the {source}. Check that its blobs "
            "are all there, or add those images again."
        )


def _place(options: argparse.Namespace) -> Path | None:
    return None if options.cluster else shared.store_folder(options)
