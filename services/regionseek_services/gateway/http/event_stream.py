"""A feed as server-sent events. A follower that waits holds no thread."""

import asyncio
from collections.abc import AsyncGenerator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, aclosing, suppress

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from regionseek_core import v1
from regionseek_core.errors import Error
from regionseek_services.gateway.events.following import READS_AT_ONCE, Follower
from regionseek_services.gateway.http import json_mapping
from regionseek_services.gateway.http.failures import failure

EVENT_STREAM = "text/event-stream"
LAST_EVENT_ID = "Last-Event-ID"
_READERS = ThreadPoolExecutor(READS_AT_ONCE, "regionseek-events")


class EventStream(StreamingResponse):
    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        # The header stops nginx from holding events back in its buffer.
        super().__init__((), media_type=EVENT_STREAM, headers={"x-accel-buffering": "no"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        loop, woken = asyncio.get_running_loop(), asyncio.Event()
        with ExitStack() as watching:
            try:
                watching.enter_context(self._follower.watching(lambda: loop.call_soon_threadsafe(woken.set)))
            except Error as error:
                return await failure(error)(scope, receive, send)
            async with aclosing(self._frames(woken)) as self.body_iterator:
                await super().__call__(scope, receive, send)

    async def _frames(self, woken: asyncio.Event) -> AsyncGenerator[bytes]:
        try:
            while True:
                page = await asyncio.wrap_future(_READERS.submit(self._follower.poll))
                if page:
                    yield _encoded(page)
                if not (page and page.more):
                    with suppress(TimeoutError):
                        await asyncio.wait_for(woken.wait(), self._follower.seconds_to_heartbeat())
                    woken.clear()
        except Error as error:
            yield b"event: error\ndata: %b\n\n" % bytes(failure(error).body)


def _encoded(page: v1.EventPage) -> bytes:
    """A frame with an id alone is a heartbeat: it dispatches no event, and renews the client's Last-Event-ID."""
    frames = (
        b"id: %b\nevent: %b\ndata: %b\n\n" % (event.cursor.encode(), event.type.encode(), json_mapping.to_json(event))
        for event in page.events
    )
    return b"".join(frames) or b"id: %b\n\n" % page.cursor.encode()
