"""Finding the pictures in a folder."""

import os
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from regionseek_core.errors import InvalidArgument
from regionseek_core.imaging.formats import skip_reason
from regionseek_core.storage.store_files import CATALOG_FILE, OPENING_LOCK

_STORE_MARKS = {CATALOG_FILE, OPENING_LOCK}
_SYSTEM_FOLDERS = {"@eaDir", "__MACOSX", "$RECYCLE.BIN", "System Volume Information"}


@dataclass
class Scan:
    """Names are paths within the folder, with forward slashes."""

    pictures: dict[str, str] = field(default_factory=dict)  # each one's fingerprint
    skipped: dict[str, str] = field(default_factory=dict)  # each one's reason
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


def scan(root: Path) -> Scan:
    if not root.is_dir():
        raise InvalidArgument(f"{root} is not a folder. Check the path, and that its drive is plugged in.")
    found, visited, folders = Scan(), set[tuple[int, int]](), deque([_Folder("", root.parent.stat().st_dev)])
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
        if (status.st_dev, status.st_ino) in visited:
            found.skipped[within] = "link to a folder that was already read"
        elif within and {entry.name for entry in entries} >= _STORE_MARKS:
            found.skipped[within] = "a RegionSeek store"
        elif {entry.name for entry in entries} >= _STORE_MARKS:
            raise InvalidArgument(f"{root} is a RegionSeek store. Keep the store and the photos in separate folders.")
        else:
            visited.add((status.st_dev, status.st_ino))
            folder = _Folder(within, status.st_dev, drive if status.st_dev == outer_device else within)
            for entry in entries:
                _sort_entry(entry, folder, found, folders)
    return found


def _sort_entry(entry: os.DirEntry[str], folder: _Folder, found: Scan, folders: deque[_Folder]) -> None:
    name = folder.name + entry.name
    try:
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            found.skipped[name] = "hidden"
        elif entry.is_dir():
            # Links wait for real folders, so that a picture is known by its real path.
            (folders.append if entry.is_symlink() else folders.appendleft)(folder._replace(name=name + "/"))
        else:
            status = entry.stat()
            if reason := skip_reason(Path(entry.path)) if entry.is_file() else "not a regular file":
                found.skipped[name] = reason
            else:
                found.pictures[name] = f"{status.st_size}:{status.st_mtime_ns}"
                if folder.drive is not None:
                    found.pictures[name] += f"@{folder.drive.count('/')}"
                    found.drives.add(folder.drive)
    except OSError as error:
        found.unreadable[name] = f"It cannot be read: {error.strerror}."
