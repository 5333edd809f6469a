"""Finding the pictures in a folder."""

import os
import zlib
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from regionseek.folder_exclusions import Exclusions, is_marked_as_cache
from regionseek_core.errors import InvalidArgument
from regionseek_core.imaging import sidecars
from regionseek_core.imaging.formats import left_out, skip_reason
from regionseek_core.storage.store_files import CATALOG_FILE, OPENING_LOCK

_STORE_MARKS = {CATALOG_FILE, OPENING_LOCK}


@dataclass
class Scan:
    """Names are paths within the folder, with forward slashes."""

    pictures: dict[str, str] = field(default_factory=dict)  # each one's fingerprint
    sidecars: dict[str, list[Path]] = field(default_factory=dict)  # of the pictures that have any
    skipped: dict[str, str] = field(default_factory=dict)  # each one's reason
    excluded: dict[str, str] = field(default_factory=dict)  # each one's reason; what is behind these counts as gone
    unreadable: dict[str, str] = field(default_factory=dict)  # what is behind these is unknown, and not gone
    drives: set[str] = field(default_factory=set)  # the folders where another device begins, and has pictures


class _Folder(NamedTuple):
    name: str  # empty for the root, and otherwise ending in a slash
    device: int  # of the folder that holds it, until it is read
    drive: str | None = None  # the innermost folder on the way here where another device begins


def drive_of(name: str, fingerprint: str) -> str | None:
    """The folder where the picture's drive began when it got this fingerprint."""
    _, on_a_drive, depth = fingerprint.partition("@")
    return "".join(f"{part}/" for part in name.split("/")[: int(depth)]) if on_a_drive else None


def scan(root: Path, exclude: Iterable[str] = ()) -> Scan:
    if not root.is_dir():
        raise InvalidArgument(f"{root} is not a folder. Check the path, and that its drive is plugged in.")
    found, visited, folders = Scan(), set[tuple[int, int]](), deque([_Folder("", root.parent.stat().st_dev)])
    exclusions = Exclusions(root, exclude)
    while folders:
        within, outer_device, drive = folders.popleft()
        try:
            status = (root / within).stat()
            with os.scandir(root / within) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            if not within:
                raise InvalidArgument(f"{root} cannot be read: {error.strerror}.") from None
            found.unreadable[within] = f"The folder cannot be read: {error.strerror}."
            continue
        names = {entry.name for entry in entries}
        if (status.st_dev, status.st_ino) in visited:
            found.skipped[within] = "link to a folder that was already read"
        elif within and names >= _STORE_MARKS:
            found.skipped[within] = "a RegionSeek store"
        elif names >= _STORE_MARKS:
            raise InvalidArgument(f"{root} is a RegionSeek store. Keep the store and the photos in separate folders.")
        elif within and is_marked_as_cache((root / within).name, names):
            found.excluded[within] = "another program's cache"
        else:
            visited.add((status.st_dev, status.st_ino))
            folder = _Folder(within, status.st_dev, drive if status.st_dev == outer_device else within)
            finder = sidecars.Finder(names)
            for entry in entries:
                _sort_entry(entry, folder, exclusions, finder, found, folders)
    for path in (path for paths in found.sidecars.values() for path in paths):
        found.skipped.pop(path.relative_to(root).as_posix(), None)  # it is read with its picture
    return found


def _sort_entry(
    entry: os.DirEntry[str],
    folder: _Folder,
    exclusions: Exclusions,
    finder: sidecars.Finder,
    found: Scan,
    folders: deque[_Folder],
) -> None:
    name = folder.name + entry.name
    try:
        if entry.name.startswith("."):
            found.skipped[name] = "hidden"
        elif reason := exclusions.reason(name, entry.is_dir()):
            found.excluded[name] = reason
        elif entry.is_dir():
            # Links wait for real folders, so that a picture is known by its real path.
            (folders.append if entry.is_symlink() else folders.appendleft)(folder._replace(name=name + "/"))
        else:
            status, path = entry.stat(), Path(entry.path)
            if reason := skip_reason(path) if entry.is_file() else "not a regular file":
                found.skipped[name] = reason
                return
            if beside := [each for each in finder.of(path) if each.is_file()]:
                found.sidecars[name] = beside
            found.pictures[name] = _fingerprint(status, beside, folder.drive)
            if folder.drive is not None:
                found.drives.add(folder.drive)
            if note := left_out(path):
                found.skipped[f"{name} (later pages)"] = note
    except OSError as error:
        found.unreadable[name] = f"It cannot be read: {error.strerror}."


def _fingerprint(status: os.stat_result, sidecar_paths: list[Path], drive: str | None) -> str:
    """The change time tells a swap of two files that have the same size and modification time."""
    fingerprint = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    if sidecar_paths:
        states = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in map(Path.stat, sidecar_paths)]
        fingerprint += f":{zlib.crc32(repr(states).encode()):x}"
    return fingerprint if drive is None else f"{fingerprint}@{drive.count('/')}"
