import asyncio

import pytest

from regionseek_core.errors import Overloaded
from regionseek_core.rpc import call
from regionseek_services.runtime import bodies

LARGE = 128 * 1024**2


def test_a_large_body_stays_unread_until_there_is_room_and_a_small_one_passes():
    reads = []
    with bodies.grpc_body(str(LARGE), bytes), call.within(0.1):
        with pytest.raises(Overloaded), bodies.grpc_body(str(LARGE), lambda: reads.append("large")):
            pass
        with bodies.grpc_body(str(5 * 1024**2), lambda: reads.append("small")):
            pass
    assert reads == ["small"]


def test_a_message_of_undeclared_size_counts_once_it_is_read():
    with bodies.grpc_body("", lambda: bytes(LARGE)), call.within(0.1):
        with pytest.raises(Overloaded), bodies.grpc_body("", lambda: bytes(LARGE)):
            pass
        with bodies.grpc_body("", lambda: b"small") as data:
            assert data == b"small"


@pytest.mark.parametrize("headers", [{"content-length": str(LARGE)}, {"transfer-encoding": "chunked"}])
def test_large_http_bodies_take_turns(headers):
    events = []

    async def serve():
        async with bodies.http_body(headers):
            events.append("start")
            await asyncio.sleep(0.02)
            events.append("end")

    async def together():
        await asyncio.gather(serve(), serve(), serve())

    asyncio.run(together())
    assert events == ["start", "end"] * 3
