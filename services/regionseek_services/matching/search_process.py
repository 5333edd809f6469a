"""A process that runs searches for the one that serves a store, and both ends of the pipe between them.

It has a replica of each shard that the server lent it. As in a cluster, a search reads the newest change number from
the catalog and the replica catches up first, so it sees every write that was acknowledged before it.
"""

import multiprocessing
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from regionseek_core import errors, v1
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.rpc import call

Search = Callable[[v1.SearchRequest], v1.SearchResponse]
Lend = Callable[[Connection], None]
"""Sends the server's replica of a shard through the pipe."""
Hold = Callable[[CollectionRow, Connection | None], object]
"""Catches up with a collection, after taking its shard from the pipe, if one is given."""
Wiring = Callable[[], tuple[Search, Hold]]
"""Opens the store in the new process. It must survive pickling."""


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
        self._ask((collection, lend is not None), None, lend)

    def search(self, request: v1.SearchRequest) -> v1.SearchResponse:
        running, self.used_at = call.current(), time.monotonic()
        asked = request.SerializeToString(), running.caller.SerializeToString()
        return v1.SearchResponse.FromString(self._ask(asked, running.seconds_left()))

    def kill(self) -> None:
        """From any thread. The process writes nothing to the store."""
        self._process.kill()
        self._process.join()

    def close(self) -> None:
        self.kill()
        self._pipe.close()

    def _ask(self, question: object, seconds: float | None, lend: Lend | None = None) -> Any:
        try:
            self._pipe.send(question)
            if lend:
                lend(self._pipe)
            if not self._pipe.poll(seconds):
                self.close()
                raise errors.Timeout("The search did not finish in time.")
            failure, answer = self._pipe.recv()
        except errors.Timeout:
            raise
        except (EOFError, OSError) as error:
            self.close()
            raise Gone from error
        if failure:
            raise errors.BY_NAME[failure](answer)
        return answer


def _answer(pipe: Connection, wiring: Wiring) -> None:
    """Until the server has gone. A process that meets an unforeseen error ends, and the server searches by itself."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both, and the server ends this in its own time
    search, hold = wiring()
    with suppress(EOFError, ConnectionError):
        while True:
            question, reply = pipe.recv(), ("", b"")
            try:
                if isinstance(question[0], CollectionRow):
                    hold(question[0], pipe if question[1] else None)
                else:
                    with call.calling(caller=v1.Caller.FromString(question[1]), in_process=False):
                        reply = "", search(v1.SearchRequest.FromString(question[0])).SerializeToString()
            except errors.Error as error:
                pipe.send((type(error).__name__, str(error)))
            else:
                pipe.send(reply)
