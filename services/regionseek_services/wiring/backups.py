"""Backup and restore. A backup is an embedded store, so either mode's can be restored into the other."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from regionseek_core.catalog import copying, garbage, leader_leases
from regionseek_core.errors import AlreadyExists, Error, FailedPrecondition, NotFound
from regionseek_core.storage import blobs
from regionseek_core.storage.store_files import CATALOG_FILE, OPENING_LOCK
from regionseek_services.settings import Settings
from regionseek_services.wiring.storage import Storage, connect_storage, open_storage

_HOLD_SECONDS = 120.0


class Copied(NamedTuple):
    images: int
    without_pictures: int  # their blobs were missing from the source


def back_up(store: Path | None, folder: Path) -> Copied:
    """From a store's folder, or with None from the cluster."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise AlreadyExists(f"{folder} is not an empty folder. Name a new one for the backup.")
    # The catalog moves into place last, so that half a backup is never taken for a store.
    partial = folder / "partial"
    try:
        with _opened(store, must_exist=True) as source, _sweeper_paused(source), _opened(partial) as target:
            copied = _copy(source, target)
        for name in ("blobs", OPENING_LOCK, CATALOG_FILE):
            if (partial / name).exists():
                (partial / name).rename(folder / name)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return copied


def restore(folder: Path, store: Path | None) -> Copied:
    # The blobs come before their rows, and a running service would take them for orphans.
    with _opened(folder, must_exist=True) as source, _opened(store) as target, _sweeper_paused(target):
        return _copy(source, target)


@contextmanager
def _opened(store: Path | None, must_exist: bool = False) -> Iterator[Storage]:
    if store and must_exist and not (store / CATALOG_FILE).exists():
        raise NotFound(f"There is no store or finished backup in {store}.")
    storage = open_storage(store.absolute(), Settings.load()) if store else connect_storage(Settings.load())
    with closing(storage.catalog):
        yield storage


def _copy(source: Storage, target: Storage) -> Copied:
    with source.catalog.frozen() as moment:
        with target.catalog.read() as db:
            if not copying.is_empty(db):
                raise FailedPrecondition(
                    "The store to restore into has collections or keys. Restore into an empty one."
                )
        listing = (blob for blob in source.blobs.listing() if not blob.kind.endswith((blobs.SNAPSHOT, blobs.PARTIAL)))
        missing = copying.count_shown(moment)
        while some := list(islice(listing, garbage.BATCH)):
            unwanted = garbage.unreferenced(moment, {blob.token for blob in some})
            for token, kind, _ in some:
                if token not in unwanted:
                    target.blobs.put(token, kind, source.blobs.get(token, kind))
            missing -= copying.count_shown(moment, {blob.token for blob in some if blob.kind == blobs.PREVIEW})
        with target.catalog.write(patient=True) as tx:
            return Copied(copying.copy_rows(moment, tx), missing)


@contextmanager
def _sweeper_paused(storage: Storage) -> Iterator[None]:
    over = threading.Event()

    def hold() -> bool:
        with storage.catalog.write() as tx:
            return leader_leases.hold(tx, leader_leases.BACKUP, storage.process, _HOLD_SECONDS)

    def keep_holding() -> None:
        while not over.wait(_HOLD_SECONDS / 8):
            with suppress(Error):
                hold()

    if not hold():
        raise FailedPrecondition(
            f"Another backup or restore is running, or was killed in the last {_HOLD_SECONDS:g} seconds."
        )
    holder = threading.Thread(target=keep_holding, name="regionseek-backup", daemon=True)
    holder.start()
    try:
        yield
    finally:
        over.set()
        holder.join()
        with storage.catalog.write() as tx:
            leader_leases.release(tx, storage.process)
