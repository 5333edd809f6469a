"""Keeping a collection up to date with a folder."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import watchfiles

from regionseek import Collection, Error, FolderReport, NotFound

Filter = Callable[[watchfiles.Change, str], bool]
_QUIET_MILLISECONDS = 200  # a burst of changes has ended
_CHECK_SECONDS = 1.0
# Network drives send no events, so the folder is also read now and then: for at most 1% of the time when nothing
# seems to change, and 20% when something always does.
_IDLE_SECONDS, _IDLE_REST, _BUSY_REST = 30.0, 100, 4


def follow(
    collection: Collection, folder: Path, store: Path, stopping: threading.Event, exclude: Sequence[str] = ()
) -> Iterator[FolderReport | Error]:
    """The outcome of each comparison of the two, until `stopping` is set. The store may lie within the folder.

    A new collection that takes this one's name is not fed.
    """
    collection_id = collection.id
    folder, store, changed = folder.resolve(), store.resolve(), threading.Event()

    def matters(_: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        return not path.is_relative_to(store) and not any(part[0] == "." for part in path.parts[len(folder.parts) :])

    watcher = threading.Thread(target=_watch, args=(folder, matters, changed, stopping), daemon=True)
    watcher.start()
    while not stopping.is_set():
        changed.clear()
        began = time.monotonic()
        try:
            if collection.id != collection_id:
                raise NotFound(
                    f"The collection {collection.name!r} was deleted. Start again to add {folder} to the new one."
                )
            outcome: FolderReport | Error = collection.add_folder(folder, prune=True, exclude=exclude, again=False)
        except Error as error:
            outcome = error
        queued = isinstance(outcome, FolderReport) and outcome.added  # which is no measure of the next look's cost
        taken = min(time.monotonic() - began, _CHECK_SECONDS if queued else _IDLE_SECONDS)
        yield outcome
        if not stopping.wait(taken * _BUSY_REST):
            changed.wait(max(_IDLE_SECONDS, taken * _IDLE_REST))
    watcher.join()


def _watch(folder: Path, matters: Filter, changed: threading.Event, stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            for _ in _bursts(folder, matters, stopping):
                changed.set()
        except FileNotFoundError:
            stopping.wait(_CHECK_SECONDS)
        except OSError, RuntimeError:  # as when the system allows no more watches
            stopping.wait(_IDLE_SECONDS)
    changed.set()


def _bursts(folder: Path, matters: Filter, stopping: threading.Event) -> Iterator[None]:
    """Until another folder takes this one's place."""
    watched = _identity(folder)
    bursts = watchfiles.watch(
        folder,
        watch_filter=matters,
        step=_QUIET_MILLISECONDS,
        stop_event=stopping,
        rust_timeout=int(_CHECK_SECONDS * 1000),
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    for number, changes in enumerate(bursts):
        if changes or not number:  # what happened before the watch began is unknown
            yield
        if (watchfiles.Change.deleted, str(folder)) in changes or _identity(folder) != watched:
            return


def _identity(folder: Path) -> tuple[int, int]:
    """A drive that is mounted here changes it, and sends no event."""
    status = folder.stat()
    return status.st_dev, status.st_ino
