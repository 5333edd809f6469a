"""Run blocking client code in a thread, and let it use callbacks and async iterables of the event loop."""

import asyncio
import inspect
from collections.abc import AsyncIterable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

from regionseek_core.rpc import call
from regionseek_core.rpc.cancellation import Cancellation

# Threads start on demand and mostly wait for the network. In the loop's own small pool, a few calls of wait() would
# hold up every other call, and the application's DNS lookups too.
MAX_CONCURRENT_CALLS = 512
_threads = ThreadPoolExecutor(MAX_CONCURRENT_CALLS, "regionseek-aio")
_END = object()


class Bridge:
    """One awaited operation, from its arguments to its last result. Create it in the event loop."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._cancellation = Cancellation()

    async def run[Result](self, function: Callable[[], Result]) -> Result:
        """Run the function in a thread. If the task is cancelled, abort its RPC and let it start no other."""
        with call.calling(cancellation=self._cancellation):
            context = copy_context()
        try:
            return await self._loop.run_in_executor(_threads, context.run, function)
        except asyncio.CancelledError:
            self._cancellation.cancel()
            raise

    def bind[Result](self, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Callable[[], Result]:
        """Bind the arguments, in forms that blocking code can use."""
        positional = [self._blocking(value) for value in args]
        named = {name: self._blocking(value) for name, value in kwargs.items()}
        return lambda: function(*positional, **named)

    def _blocking(self, value: Any) -> Any:
        if isinstance(value, AsyncIterable):
            return self._iterate(value)
        if callable(value):
            return lambda *args: self._call_in_loop(value, *args)
        return value

    def _iterate(self, source: AsyncIterable[Any]) -> Iterator[Any]:
        items = aiter(source)
        while (item := self._call_in_loop(anext, items, _END)) is not _END:
            yield item

    def _call_in_loop(self, function: Callable[..., Any], *args: Any) -> Any:
        async def called() -> Any:
            result = function(*args)
            return await result if inspect.isawaitable(result) else result

        return self._cancellation.wait_for(lambda: asyncio.run_coroutine_threadsafe(called(), self._loop))
