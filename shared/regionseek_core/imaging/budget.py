"""A limit on the memory that the decodes of one process hold together, and the queue that waits for it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from regionseek_core import resources
from regionseek_core.errors import Overloaded, UnreadableImage
from regionseek_core.rpc import call

MAX_BUDGET = 1536 * 1024 * 1024  # bytes; enough for the costliest legal picture

_SHARE_OF_MEMORY = 3 / 8  # the rest is for models, indexes and the bodies of requests
_SMALL_SHARE = 1 / 6  # of the budget, kept from large decodes
_WAITING_SHARE = 1 / 8  # of the budget: a queue is full when the files of its requests take this much
_PATIENCE = 0.5  # of a call's remaining time; the rest is for the work and the answer
_TRIM_BYTES = 96 * 1024 * 1024  # returning pages takes milliseconds, which only a large decode is worth


@dataclass(eq=False)
class _Claim:
    size: int
    small: bool
    file_bytes: int


class MemoryBudget:
    """Small and large claims each start in order of arrival.

    Part of the budget is kept for small claims, so that they pass large ones. While a large claim waits, small ones
    stay within that part, so that its turn comes.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity, self._small_part = capacity, int(capacity * _SMALL_SHARE)
        self._waiting: list[_Claim] = []
        self._running: list[_Claim] = []
        self._changed = threading.Condition()

    @contextmanager
    def reserve(self, size: int, timeout: float | None = None, file_bytes: int = 0) -> Iterator[None]:
        """Hold `size` bytes, waiting for them if need be.

        With a timeout, raises Overloaded when it passes, or at once if the waiting files already take too much.
        """
        if size > self._capacity:
            raise UnreadableImage(
                f"Decoding the picture needs {size >> 20:,} MiB, over the limit of {self._capacity >> 20:,} MiB that"
                " this process's memory allows. Save it smaller, or give the process 4 GiB."
            )
        claim = _Claim(size, size <= self._small_part, 0 if timeout is None else file_bytes)
        self._acquire(claim, timeout)
        try:
            yield
        finally:
            if size >= _TRIM_BYTES:
                resources.return_freed_pages()
            with self._changed:
                self._running.remove(claim)
                self._changed.notify_all()

    def _acquire(self, claim: _Claim, timeout: float | None) -> None:
        with self._changed:
            self._waiting.append(claim)
            try:
                queued = sum(other.file_bytes for other in self._waiting if other.small == claim.small)
                if timeout is not None and queued > self._capacity * _WAITING_SHARE + claim.file_bytes:
                    timeout = 0
                if not self._changed.wait_for(lambda: self._may_start(claim), timeout):
                    raise Overloaded("The server is busy with large pictures. Try again soon, or send a smaller one.")
                self._running.append(claim)
            finally:
                self._waiting.remove(claim)
                self._changed.notify_all()

    def _may_start(self, claim: _Claim) -> bool:
        if claim is not next(other for other in self._waiting if other.small == claim.small):
            return False
        if sum(other.size for other in self._running) + claim.size > self._capacity:
            return False
        alike = sum(other.size for other in self._running if other.small == claim.small)
        if not claim.small:
            return not alike or alike + claim.size <= self._capacity - self._small_part
        next_large = next((other for other in self._waiting if not other.small), None)
        return next_large is None or alike + claim.size <= min(self._small_part, self._capacity - next_large.size)


def patience() -> float | None:
    """How long the running call may wait for memory. Work without a deadline waits as long as it takes."""
    left = call.current().seconds_left()
    return None if left is None else left * _PATIENCE


def _capacity() -> int:
    """Capped, since a limit that is enforced from outside the cgroup cannot be seen."""
    return min(MAX_BUDGET, int(resources.memory_limit() * _SHARE_OF_MEMORY))


DECODING = MemoryBudget(_capacity())
