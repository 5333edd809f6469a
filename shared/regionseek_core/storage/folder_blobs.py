"""Blobs as files in a folder."""

import errno
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from regionseek_core import disk
from regionseek_core.errors import NotFound
from regionseek_core.storage.blobs import PARTIAL, Listed, folder_of, key_of, new_token

# Windows cannot open a folder, and network and FUSE file systems may not sync one.
_CANNOT_SYNC = (errno.EACCES, errno.EBADF, errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


class FolderBlobs:
    def __init__(self, root: Path) -> None:
        self._root = root

    def put(self, token: str, kind: str, data: bytes) -> None:
        path = self._root / key_of(token, kind)
        partial = path.with_name(f"{token}.{new_token()}.{PARTIAL}")
        with disk.explaining_errors(self._root):
            if not path.parent.is_dir():
                path.parent.mkdir(parents=True, exist_ok=True)
                _sync(self._root)
            try:
                with partial.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(path)
            except OSError:
                partial.unlink(missing_ok=True)
                raise
            _sync(path.parent)

    def get(self, token: str, kind: str) -> bytes:
        with disk.explaining_errors(self._root):
            try:
                return (self._root / key_of(token, kind)).read_bytes()
            except FileNotFoundError:
                raise NotFound(f"The stored {kind} is gone.") from None

    def remove(self, tokens: Collection[str]) -> None:
        for folder in {self._root / folder_of(token) for token in tokens}:
            with disk.explaining_errors(self._root), suppress(FileNotFoundError):
                for name in os.listdir(folder):  # noqa: PTH208 - names alone are several times cheaper
                    if name.partition(".")[0] in tokens:
                        (folder / name).unlink(missing_ok=True)

    def listing(self) -> Iterator[Listed]:
        with disk.explaining_errors(self._root):
            for path in self._root.glob("??/*.*"):
                with suppress(FileNotFoundError):
                    yield Listed.named(path.name, path.stat().st_mtime)


def _sync(folder: Path) -> None:
    """Make a folder's entries durable, where the system has a way to."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise
