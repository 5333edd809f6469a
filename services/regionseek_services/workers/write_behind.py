"""Storing a worker's pictures on other threads, so that it embeds the next image while the disk or the bucket syncs."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from regionseek_core.storage.blobs import Blobs

_THREADS = 4  # an image's preview, thumbnail, masks and patch tokens


class WriteBehind:
    """Used by one worker. Leaving its `with` block waits for every write."""

    def __init__(self, blobs: Blobs) -> None:
        self._blobs, self._threads = blobs, ThreadPoolExecutor(_THREADS, "regionseek-write-behind")
        self._writes: list[Future[None]] = []

    def put(self, token: str, kind: str, data: bytes) -> None:
        try:
            self._writes.append(self._threads.submit(self._blobs.put, token, kind, data))
        except RuntimeError:  # Python closes every thread pool when a program ends, before the store is closed
            self._blobs.put(token, kind, data)

    def flush(self) -> None:
        """Everything put so far is durable once this returns. Raises Unavailable."""
        writes, self._writes = self._writes, []
        for write in writes:
            write.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown()
