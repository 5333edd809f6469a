"""Explaining why a disk refused a write."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from regionseek_core.errors import Unavailable

_NO_ROOM = {
    errno.ENOSPC: "The disk that holds {} is full",
    errno.EDQUOT: "The disk quota for {} is full",
    errno.EFBIG: "A file in {} is as large as the disk or `ulimit -f` allows",
}
_PROBE_BYTES = 64 * 1024  # more than SQLite needs to open a store


def is_full(error: OSError) -> bool:
    return error.errno in _NO_ROOM


def explain(folder: Path, error: OSError) -> str:
    if error.errno in _NO_ROOM:
        return f"{_NO_ROOM[error.errno].format(folder)} ({error.strerror}). Free some space; nothing stored is lost."
    return f"The folder {folder} cannot be used: {error.strerror or error}."


@contextmanager
def explaining_errors(folder: Path) -> Iterator[None]:
    """Turn an OSError into Unavailable, with its cause."""
    try:
        yield
    except OSError as error:
        raise Unavailable(explain(folder, error)) from error


def probe(folder: Path, offset: int = 0) -> OSError | None:
    """The error, if any, of a small write at this offset in a new file. SQLite keeps such errors to itself."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.seek(offset)
            file.write(os.urandom(_PROBE_BYTES))  # zeros would take no room on a compressing disk
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        return error
    return None
