"""Blobs as files in a folder."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from regionseek_core.errors import NotFound, Unavailable
from regionseek_core.storage.blobs import PARTIAL, Listed, folder_of, key_of, new_token


class FolderBlobs:
    def __init__(self, root: Path) -> None:
        self._root = root

    def put(self, token: str, kind: str, data: bytes) -> None:
        path = self._root / key_of(token, kind)
        partial = path.with_name(f"{token}.{new_token()}.{PARTIAL}")
        with self._failing():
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
        with self._failing():
            try:
                return (self._root / key_of(token, kind)).read_bytes()
            except FileNotFoundError:
                raise NotFound(f"The stored {kind} is gone.") from None

    def remove(self, tokens: Collection[str]) -> None:
        for folder in {self._root / folder_of(token) for token in tokens}:
            with self._failing(), suppress(FileNotFoundError):
                for name in os.listdir(folder):  # noqa: PTH208 - names alone are several times cheaper
                    if name.partition(".")[0] in tokens:
                        (folder / name).unlink(missing_ok=True)

    def listing(self) -> Iterator[Listed]:
        with self._failing():
            for path in self._root.glob("??/*.*"):
                with suppress(FileNotFoundError):
                    yield Listed.named(path.name, path.stat().st_mtime)

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(f"The store's folder {self._root} failed: {error.strerror}.") from error


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
