"""A column that moves to a file once it is large, so that the system keeps in memory only what it has room for."""

import mmap
import os
import tempfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from regionseek_core import disk
from regionseek_core.index.column import Column

CAN_SHARE = os.name == "posix"  # where an open file can be sent through a pipe
_IN_MEMORY_BYTES = 64 * 2**20


class _Mapping(mmap.mmap):
    file: IO[bytes]  # kept open for as long as any array uses the mapping


class MappedColumn(Column):
    def __init__(self, folder: Path, in_memory_bytes: int = _IN_MEMORY_BYTES) -> None:
        super().__init__()
        self._folder, self._in_memory_bytes = folder, in_memory_bytes
        self._file: IO[bytes] | None = None

    def extend(self, more: ArrayLike) -> None:
        if self.values.nbytes <= self._in_memory_bytes:
            super().extend(more)
            return
        with disk.explaining_errors(self._folder):
            self._append(np.ascontiguousarray(more, self.values.dtype))

    def _append(self, more: np.ndarray) -> None:
        file, used = self._file, len(self.values)
        if file is None:
            self._folder.mkdir(parents=True, exist_ok=True)
            file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115 - it has no name, and goes with the column
            file.write(self.values.data)
        # Written through the file and not the mapping, where a full disk would be a fatal signal.
        file.seek(self.values.nbytes)
        file.write(more.data)
        file.flush()
        if self._file is None or used + len(more) > len(self._room):
            # Grown by a write, since Windows may refuse to truncate a mapped file.
            file.seek(2 * (self.values.nbytes + more.nbytes) - 1)
            file.write(b"\0")
            file.flush()
            mapping = _Mapping(file.fileno(), 0)
            mapping.file = file
            self._room = np.frombuffer(mapping, more.dtype).reshape(-1, *more.shape[1:])
        self._file, self.values = file, self._room[: used + len(more)]


class SharedColumn(MappedColumn):
    """Starts with the rows of another process's column, in the same pages of memory. Each adds its own later rows."""

    def __init__(self, folder: Path, file: IO[bytes], dtype: DTypeLike, shape: tuple[int, ...]) -> None:
        super().__init__(folder, in_memory_bytes=0)
        copied_on_write = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        self._room = np.frombuffer(copied_on_write, dtype).reshape(-1, *shape[1:])
        self.values = self._room[: shape[0]]

    def extend(self, more: ArrayLike) -> None:
        if self._file is None and len(self) + len(np.asarray(more)) <= len(self._room):
            Column.extend(self, more)  # into the spare room, whose pages then become this process's own
        else:
            super().extend(more)  # into a file of its own


def descriptor_of(values: NDArray[Any]) -> int | None:
    """The open file from which a SharedColumn can take a column's values, if there is one."""
    owner: object = values
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.obj if isinstance(owner, memoryview) else owner.base
    return owner.file.fileno() if CAN_SHARE and isinstance(owner, _Mapping) else None
