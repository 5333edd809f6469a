"""Results that take further calls to read: listings, and the iterators that methods return."""

from collections.abc import AsyncIterator, Callable, Generator, Iterable
from itertools import islice
from typing import Any

from regionseek.aio.bridge import Bridge


class Page[Item](list[Item]):
    """All of a stream's items, in memory."""

    next_page_token: str | None = None
    """For a listing with a limit, the token of the next page, if there is one."""

    async def __aiter__(self) -> AsyncIterator[Item]:
        for item in self:
            yield item


class Stream[Item]:
    """Use `async for` to fetch the items as they are read, or `await` to fetch them all."""

    def __init__(self, start: Callable[[Bridge], Callable[[], Iterable[Item]]], batch: int) -> None:
        """`batch` is the number of items that are taken from the blocking iterable at a time."""
        self._start, self._batch = start, batch

    async def __aiter__(self) -> AsyncIterator[Item]:
        bridge = Bridge()
        start = self._start(bridge)
        items = await bridge.run(lambda: iter(start()))
        try:
            while batch := await bridge.run(lambda: list(islice(items, self._batch))):
                for item in batch:
                    yield item
        finally:
            items = iter(())  # releasing the iterator ends its RPC, and a cancelled task's traceback would keep it

    def __await__(self) -> Generator[Any, None, Page[Item]]:
        bridge = Bridge()
        start = self._start(bridge)
        return bridge.run(lambda: _read_all(start())).__await__()


def _read_all[Item](source: Iterable[Item]) -> Page[Item]:
    page = Page(iter(source))  # given a listing itself, list() would fetch it once more to learn its length
    page.next_page_token = getattr(source, "next_page_token", None)
    return page
