"""Which processes have an embedded store open. Each holds a file lock, which the system frees when it dies."""

from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from regionseek_core import disk


class Presence:
    def __init__(self, folder: Path, process: str) -> None:
        self._own = folder / f"{process}.lock"
        self._lock = FileLock(self._own, thread_local=False)
        with disk.explaining_errors(folder):
            folder.mkdir(exist_ok=True)
            self._lock.acquire()

    def departed(self) -> Iterator[str]:
        """Processes that died with the store open; each is forgotten once the caller has dealt with it."""
        for path in set(self._own.parent.glob("*.lock")) - {self._own}:
            try:
                with FileLock(path, timeout=0):
                    yield path.stem
                    path.unlink(missing_ok=True)
            except Timeout:
                continue

    def leave(self) -> None:
        self._lock.release()
        self._own.unlink(missing_ok=True)
