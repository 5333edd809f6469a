"""A cancellation token, with which one thread stops the blocking calls of another."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any


class Cancellation:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cancelled = False
        self._running: set[Any] = set()

    def cancel(self) -> None:
        """Cancel the futures that are being waited for, and let no further one start."""
        with self._lock:
            self._cancelled = True
            running = list(self._running)
        for future in running:
            future.cancel()

    def check(self) -> None:
        if self._cancelled:
            raise CancelledError

    def wait_for(self, start: Callable[[], Any]) -> Any:
        """Start a gRPC or `concurrent.futures` future and return its result, or raise CancelledError."""
        self.check()
        future = start()
        with self._lock:
            self._running.add(future)
        try:
            self.check()  # a cancellation during start() did not see this future
            return future.result()
        except BaseException:
            future.cancel()
            self.check()
            raise
        finally:
            with self._lock:
                self._running.remove(future)
