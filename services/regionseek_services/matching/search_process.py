"""A process that runs searches for the one that serves a store, and both ends of the pipe between them.

It has a replica of each shard that the server lent it. As in a cluster, a search reads the newest change number from
the catalog and the replica catches up first, so it sees every write that was acknowledged before it.
"""

import multiprocessing
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from regionseek_core import errors, v1
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.rpc import call

Search = Callable[[v1.SearchRequest], v1.SearchResponse]
Lend = Callable[[Connection], None]
"""Sends the server's replica of a shard through the pipe."""
Hold = Callable[[CollectionRow, Connection | None], None]
"""Catches up with a collection, after taking its shard from the pipe, if one is given."""
Wiring = Callable[[], tuple[Search, Hold]]
"""Opens the store in the new process. It must survive pickling."""


class Asked(NamedTuple):
    request: v1.SearchRequest
    call: call.Call
    answer: Future[v1.SearchResponse | None]  # None if the process has ended first


class Gone(Exception):
    """The process has ended."""


class SearchProcess:
    """For one thread at a time."""

    def __init__(self, wiring: Wiring) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_answer, args=(theirs, wiring), name="regionseek-search", daemon=True)
        with theirs:
            self._process.start()
        self.started_at = self.used_at = time.monotonic()
        self.held: dict[tuple[str, int], CollectionRow] = {}  # by key and codebook, as it was last told to hold each

    @property
    def is_alive(self) -> bool:
        return not self._pipe.closed

    def hold(self, collection: CollectionRow, lend: Lend | None) -> None:
        """Wait until it has the collection's shard and has caught up."""
        with self._closing_on_failure():
            self._pipe.send((collection, lend is not None))
            if lend:
                lend(self._pipe)
        self._reply(None)

    def search(self, batch: Sequence[Asked]) -> None:
        """It runs them with no pause between, and each gets its answer as soon as that is ready."""
        self.used_at = time.monotonic()
        try:
            with self._closing_on_failure():
                self._pipe.send(
                    [(one.request.SerializeToString(), one.call.caller.SerializeToString()) for one in batch]
                )
            for asked in batch:
                try:
                    asked.answer.set_result(v1.SearchResponse.FromString(self._reply(asked.call.seconds_left())))
                except errors.Error as error:
                    asked.answer.set_exception(error)
        except Gone:
            pass
        finally:
            for asked in batch:
                if not asked.answer.done():
                    asked.answer.set_result(None)

    def kill(self) -> None:
        """From any thread. The process writes nothing to the store."""
        self._process.kill()
        self._process.join()

    def close(self) -> None:
        self.kill()
        self._pipe.close()

    def _reply(self, seconds: float | None) -> bytes:
        with self._closing_on_failure():
            reply = self._pipe.recv() if self._pipe.poll(seconds) else None
        if reply is None:
            self.close()
            raise errors.Timeout("The search did not finish in time.")
        failure, answer = reply
        if failure:
            raise errors.BY_NAME[failure](answer)
        return answer

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError) as error:
            self.close()
            raise Gone from error


def _answer(pipe: Connection, wiring: Wiring) -> None:
    """Until the server has gone. A process that meets an unforeseen error ends, and the server searches by itself."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both, and the server ends this in its own time
    search, hold = wiring()

    def searched(request: bytes, caller: bytes) -> bytes:
        with call.calling(caller=v1.Caller.FromString(caller), in_process=False):
            return search(v1.SearchRequest.FromString(request)).SerializeToString()

    def reply(task: Callable[..., object], *arguments: object) -> None:
        try:
            outcome = "", task(*arguments)
        except errors.Error as error:
            outcome = type(error).__name__, str(error)
        pipe.send(outcome)

    with suppress(EOFError, ConnectionError):
        while True:
            match pipe.recv():
                case CollectionRow() as collection, is_lent:
                    reply(hold, collection, pipe if is_lent else None)
                case batch:
                    for asked in batch:
                        reply(searched, *asked)
