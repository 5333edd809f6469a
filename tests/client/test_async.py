"""regionseek.aio, against a real server."""

import asyncio
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

import regionseek
from regionseek import aio
from regionseek.aio import wrappers
from regionseek_core import v1
from tests.pictures import fill, ids, picture
from tests.waiting import eventually


@pytest.fixture(scope="module")
def discs(blocking):
    return fill(blocking.create_collection("async-discs", "classic-firm"), 6)


@pytest.fixture
def run(address, discs):
    """Runs a coroutine function on an async store, and the async twin of `discs`."""

    async def connected(steps):
        async with aio.connect(address) as store:
            return await steps(store, await store.get_collection(discs.name))

    return lambda steps: asyncio.run(connected(steps))


@contextmanager
def stalling_server():
    """A server that answers nothing. Yields its address and the calls that are open."""
    open_calls = set()

    def stall(_, context):
        ended = threading.Event()
        open_calls.add(context)
        if context.add_callback(ended.set):
            ended.wait()
        open_calls.remove(context)
        return b""

    class Everything(grpc.GenericRpcHandler):
        def service(self, _):
            return grpc.unary_unary_rpc_method_handler(stall)

    server = grpc.server(ThreadPoolExecutor(64), [Everything()])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}", open_calls
    finally:
        server.stop(0).wait()


def test_awaited_calls_give_what_blocking_ones_give(run, discs):
    async def steps(store, photos):
        assert photos.name == discs.name and await photos.profile == "classic-firm"
        assert await photos.search(picture(2), limit=3) == discs.search(picture(2), limit=3)
        assert await photos.get("1") == discs.get("1")
        assert await asyncio.gather(*(photos.count(where={"n": {"$lt": n}}) for n in range(7))) == [*range(7)]
        assert {type(each) for each in await store.list_collections()} == {aio.Collection}
        with pytest.raises(regionseek.NotFound):
            await photos.get("absent")

    run(steps)


def test_a_session_and_its_properties_are_awaited(run, discs):
    async def steps(_, photos):
        session = await photos.start_session(image_id="0")
        hits = await session.feedback(relevant=["3"], irrelevant=["4"])
        resumed = await photos.get_session(session.id)
        assert await resumed.hits == hits == discs.get_session(session.id).hits
        assert await resumed.judgements == {"3": True, "4": False}

    run(steps)


def test_a_listing_is_iterated_or_awaited_across_pages(run, monkeypatch):
    monkeypatch.setattr("regionseek.collection.MAX_BATCH", 2)

    async def steps(_, photos):
        assert [image.id async for image in photos.list()] == ids(await photos.list()) == [*"012345"]
        page = await photos.list(limit=4)
        assert len(page) == 4 and [image.id async for image in page] == [*"0123"]
        rest = await photos.list(limit=4, page_token=page.next_page_token)
        assert ids(rest) == [*"45"] and rest.next_page_token is None

    run(steps)


def test_an_iterator_yields_each_item_without_waiting_for_the_next(monkeypatch):
    monkeypatch.setattr(wrappers, "WRAPPERS", {})
    seen = threading.Event()

    class Feed:
        def follow(self) -> Iterator[bool]:
            yield True
            yield seen.wait(5)

    class AsyncFeed(wrappers.Wrapper, blocking=Feed):
        pass

    async def steps():
        async for in_time in AsyncFeed(Feed()).follow():
            assert in_time
            seen.set()

    asyncio.run(steps())
    assert seen.is_set()


def test_async_iterables_and_callbacks_run_in_the_event_loop(run, name):
    threads, reports = set(), []

    async def items():
        for number in range(3):
            threads.add(threading.current_thread())
            yield {"image": picture(number), "id": str(number)}

    async def progress(report):
        threads.add(threading.current_thread())
        reports.append(report)

    async def steps(store, _):
        photos = await store.create_collection(name, "classic-firm")
        assert ids(await photos.add_many(items())) == [*"012"]
        await photos.wait(progress=progress)
        await photos.wait(progress=lambda _: threads.add(threading.current_thread()))

    run(steps)
    assert threads == {threading.current_thread()} and reports[-1].ready == 3


def test_an_async_iterables_error_reaches_the_caller(run):
    async def items():
        raise KeyError("the source broke")
        yield

    with pytest.raises(KeyError, match="the source broke"):
        run(lambda _, photos: photos.add_many(items()))


def test_stalled_calls_leave_the_loop_free_and_cancelling_aborts_them_on_the_server():
    async def steps(address, open_calls):
        store = await aio.connect(address)
        tasks = [asyncio.create_task(store.list_keys()) for _ in range(50)]
        await asyncio.to_thread(eventually, lambda: len(open_calls) == 50, 20)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        assert all(task.cancelled() for task in tasks)
        await asyncio.to_thread(eventually, lambda: not open_calls, 20)
        await store.close()

    with stalling_server() as stalling:
        asyncio.run(steps(*stalling))


def test_a_cancelled_upload_stops_reading_its_source(run, name):
    read = []

    def items():
        for number in range(300):
            time.sleep(0.01)
            read.append(number)
            yield {"image": b"no picture", "id": str(number)}

    def is_uploading():
        return any(thread.name.startswith("regionseek-upload") for thread in threading.enumerate())

    async def steps(store, _):
        photos = await store.create_collection(name, "classic-firm")
        upload = asyncio.create_task(photos.add_many(items()))
        await asyncio.to_thread(eventually, lambda: read)
        upload.cancel()
        await asyncio.to_thread(eventually, lambda: not is_uploading())

    run(steps)
    assert len(read) < 300


def test_every_exported_class_that_holds_a_stub_has_an_async_twin():
    classes = [each for each in vars(regionseek).values() if isinstance(each, type)]
    calling = {each for each in classes if v1.GatewayService in getattr(each.__init__, "__annotations__", {}).values()}
    assert calling == set(wrappers.WRAPPERS)


def test_the_type_stub_is_fresh():
    subprocess.run([sys.executable, "tools/generate_async_stubs.py", "--check"], check=True)
