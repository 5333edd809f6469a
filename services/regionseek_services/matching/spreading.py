"""Spreading a server's searches over several processes, since one interpreter cannot keep several cores busy.

The processes start when searches overlap, and end when they are idle. Keys, limits, writes and models stay with the
server, so only searches that need no model are spread. Whatever no process can take, the server runs itself.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import NamedTuple

from regionseek_core import v1
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.errors import Error
from regionseek_core.rpc import call
from regionseek_core.storage.mapped_column import CAN_SHARE
from regionseek_services.matching.search_process import Asked, Gone, Lend, Search, SearchProcess, Wiring
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.collections import collection_named

BUSY = 20  # searches in a second that overlapped another, from which processes are started
_PROCESS_BYTES, _COLLECTION_BYTES, _IMAGE_BYTES = 400 * 2**20, 4 * 2**20, 4_000  # at most
_BULK_BYTES, _MOST_UNMAPPED = 16_000, 256 * 2**20  # for an image's vectors and keypoints; once mapped, they are shared
_LONGEST_WAIT = 0.25  # seconds; after that, slow searches are taken to be in the way
_MOST_LAG = 200  # changes, after which a process catches up and merges its indexes with no search waiting
_MOST_ALONG = 3  # searches in a batch beside its first
_IDLE_SECONDS = 60.0

Lane = SearchProcess | None
"""Runs one search at a time. None is the server's own interpreter."""


@dataclass(eq=False)
class _Waiting:
    place: tuple[str, int]  # its collection's key and codebook
    asked: Asked
    inbox: SimpleQueue[Lane | Asked]  # gets a lane, or its own search once another has taken that along


class Allowance(NamedTuple):
    processes: int
    memory: int  # bytes, for all of them together
    seconds: float  # a process's life. It never compacts or unloads, so this bounds how long it holds a deleted image.


class Spreader:
    def __init__(
        self, catalog: Database, wiring: Wiring, lender: Callable[[CollectionRow], Lend], allowance: Allowance
    ) -> None:
        self._catalog, self._wiring, self._lender, self._allowance = catalog, wiring, lender, allowance
        self._lock = threading.Lock()
        self.processes: list[SearchProcess] = []
        self._free: list[Lane] = [None]  # the server's own comes last, and is taken first
        self._waiting: deque[_Waiting] = deque()
        self._running = self._overlaps = 0

    def start(self, background: Background) -> None:
        background.every(1.0, "search-processes", self.adjust)

    def close(self) -> None:
        for process in self.processes:
            process.kill()

    def search(self, request: v1.SearchRequest, locally: Search) -> v1.SearchResponse:
        needs_model = request.boxes or request.unwanted or request.text or request.texts or request.unwanted_texts
        if needs_model or not request.HasField("image_id") or request.exhaustive:
            return locally(request)
        with self._lock:
            self._overlaps, self._running = self._overlaps + (self._running > 0), self._running + 1
        try:
            response = self._in_a_lane(request, locally) if self.processes else None
            return locally(request) if response is None else response
        finally:
            with self._lock:
                self._running -= 1

    def adjust(self) -> None:
        """End the processes that are idle or old, and start one more if searches overlap."""
        with self._lock:
            overlaps, self._overlaps = self._overlaps, 0
            spent = [lane for lane in self._free if lane and self._is_spent(lane)]
            self._free = [lane for lane in self._free if lane not in spent]
            grows = overlaps >= BUSY and len(self.processes) < self._allowance.processes
            grows = grows and self._room() > 2 * _PROCESS_BYTES
        for process in spent:
            self._release(process)
        if grows:
            self.processes.append(process := SearchProcess(self._wiring))
            self._release(process)

    def _in_a_lane(self, request: v1.SearchRequest, locally: Search) -> v1.SearchResponse | None:
        collection = collection_named(self._catalog, request.collection)
        place = collection.key, collection.codebook
        with self._lock:
            if not any(place in each.held for each in self.processes) and _bytes_of(collection) > self._room():
                return None
        asked = Asked(request, call.current(), Future())
        try:
            lane = self._acquire(_Waiting(place, asked, SimpleQueue()))
        except Empty:
            return None
        if isinstance(lane, Asked):
            return asked.answer.result()
        seen = lane.held.get(place) if lane else collection
        with self._lock:
            fits = seen is not None or _bytes_of(collection) <= self._room()
            if lane and fits and (seen is None or collection.change - seen.change > _MOST_LAG):
                lane.held[place] = collection
                threading.Thread(target=self._prepare, args=(lane, collection, seen is None), daemon=True).start()
                return None
        try:
            if lane is None:
                return locally(request)
            if not fits:
                return None
            lane.search([*self._take_along(place), asked])  # this thread reads every answer, so its own comes last
            return asked.answer.result()
        finally:
            self._release(lane)

    def _take_along(self, place: tuple[str, int]) -> list[Asked]:
        """One lane's share of the waiting searches. A batch spares a process the pause between searches."""
        with self._lock:
            share = min(_MOST_ALONG, len(self._waiting) // (len(self.processes) + 1))
            taken = [each for each in self._waiting if each.place == place][:share]
            for each in taken:
                self._waiting.remove(each)
                each.inbox.put(each.asked)
        return [each.asked for each in taken]

    def _prepare(self, process: SearchProcess, collection: CollectionRow, is_new: bool) -> None:
        with suppress(Gone, Error):  # the next search meets the error too, and reports it
            process.hold(collection, self._lender(collection) if is_new else None)
        process.used_at = time.monotonic()
        self._release(process)

    def _acquire(self, waiting: _Waiting) -> Lane | Asked:
        """First come, first served. Raises Empty after the longest wait."""
        with self._lock:
            if self._free:
                return self._free.pop()
            self._waiting.append(waiting)
        with suppress(Empty):
            return waiting.inbox.get(timeout=_LONGEST_WAIT)
        with self._lock:
            with suppress(ValueError):  # it has just been served
                self._waiting.remove(waiting)
            return waiting.inbox.get_nowait()

    def _release(self, lane: Lane) -> None:
        if lane and self._is_spent(lane):
            lane.close()
            with self._lock:
                self.processes.remove(lane)
            return
        with self._lock:
            if self._waiting:
                self._waiting.popleft().inbox.put(lane)
            else:
                self._free.insert(0 if lane else len(self._free), lane)

    def _is_spent(self, process: SearchProcess) -> bool:
        now = time.monotonic()
        too_old = now - process.started_at > self._allowance.seconds
        return too_old or now - process.used_at > _IDLE_SECONDS or not process.is_alive

    def _room(self) -> int:
        held = sum(_bytes_of(row) for process in self.processes for row in process.held.values())
        return self._allowance.memory - held - _PROCESS_BYTES * len(self.processes)


def _bytes_of(collection: CollectionRow) -> int:
    bulk = _BULK_BYTES * collection.ready
    return _COLLECTION_BYTES + _IMAGE_BYTES * collection.ready + (min(bulk, _MOST_UNMAPPED) if CAN_SHARE else bulk)
