"""The threads that work between requests."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from regionseek_core.errors import Error
from regionseek_core.storage.bus import KEPT_EVENTS, Bus

_log = logging.getLogger(__name__)
_REST_SECONDS = 1.0
_NICENESS = 10

Failures = dict[str, tuple[float, str]]


class Background:
    def __init__(self, bus: Bus) -> None:
        self.stopping = threading.Event()
        self._bus = bus
        # Since when, and why, each task keeps failing. Kept in memory, since a full disk has no room to record it.
        self.failures: Failures = {}
        self._threads: list[threading.Thread] = []
        self._jobs: set[threading.Thread] = set()

    def repeat(self, name: str, step: Callable[[], object], yielding: bool = False) -> None:
        """Run a step that does its own waiting, again and again. A failure is logged, and followed by a rest.

        A `yielding` thread gives up its core to requests at once.
        """

        def run() -> None:
            if yielding and sys.platform == "linux":  # elsewhere, niceness is the whole process's
                with suppress(OSError):  # some sandboxes forbid it
                    os.nice(_NICENESS)
            while not self.stopping.is_set():
                try:
                    step()
                    self.failures.pop(name, None)
                except Exception as error:
                    self.failures.setdefault(name, (time.time(), str(error)))
                    if not self.stopping.is_set():
                        _log.warning("%s will try again: %s", name, error, exc_info=not isinstance(error, Error))
                    self.stopping.wait(_REST_SECONDS)

        thread = threading.Thread(target=run, name=f"regionseek-{name}", daemon=True)
        self._threads.append(thread)
        thread.start()

    def every(
        self,
        seconds: float,
        name: str,
        step: Callable[[], object],
        topics: Sequence[str] = (),
        group: str | None = None,
        pause: float = 0.05,
    ) -> None:
        """Run a step this often, and after events on the topics, but with a pause that lets events gather."""
        listener = self._bus.listen(topics, group) if topics else None

        def wait_and_step() -> None:
            events = listener.receive(KEPT_EVENTS, seconds) if listener else []
            if not self.stopping.wait(pause if listener else seconds):
                step()
            if listener and events:
                listener.acknowledge(events)

        self.repeat(name, wait_and_step)

    def spawn(self, name: str, job: Callable[[], object], ended: Callable[[], object]) -> None:
        """From a repeated step, run a job once on a thread of its own. `ended` is called even if it fails."""

        def run() -> None:
            try:
                job()
            except Exception as error:
                _log.warning("%s failed: %s", name, error, exc_info=not isinstance(error, Error))
                self.stopping.wait(_REST_SECONDS)
            finally:
                ended()
                self._jobs.discard(thread)

        thread = threading.Thread(target=run, name=f"regionseek-{name}", daemon=True)
        self._jobs.add(thread)
        thread.start()

    def stop(self) -> None:
        self.stopping.set()
        self._bus.close()
        for thread in self._threads:
            thread.join()
        for thread in self._jobs.copy():
            thread.join()
