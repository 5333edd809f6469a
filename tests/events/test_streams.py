import asyncio
import json
import threading
import time
from contextlib import ExitStack, closing

import pytest

import regionseek
from regionseek import aio
from regionseek_core import v1
from regionseek_services.gateway.events import following
from regionseek_services.gateway.http import server as http_server
from regionseek_services.runtime import grpc_server
from tests.events.feeds import add, summary
from tests.pictures import fill
from tests.serving import ADMIN_KEY, serving
from tests.waiting import eventually


def frames(response):
    """Each server-sent event's fields."""
    fields = {}
    for line in response.iter_lines(None, decode_unicode=True):
        if line:
            fields.update([line.split(": ", 1)])
        elif fields:
            yield fields
            fields = {}


def test_server_sent_events_resume_from_the_last_event_id(served, api):
    fill(served, 2)
    first, second = api.get("/events").json()["events"]
    with api.get("/events/stream?after=now", headers={"Last-Event-ID": first["cursor"]}, stream=True) as response:
        stream = frames(response)
        frame = next(stream)
        assert (frame["id"], frame["event"], json.loads(frame["data"])) == (second["cursor"], "image.ready", second)
        served.delete("0")
        assert next(stream)["event"] == "image.deleted"
    assert response.headers["content-type"].startswith("text/event-stream")
    assert api.get("/events/stream?after=nonsense").status_code == 400


def test_a_revoked_keys_streams_end(server, served):
    key = server.store.create_key("read")
    with regionseek.connect(server.address, key.secret) as store, server.client(served.name, key.secret) as client:
        pages = store.stub.StreamEvents(v1.ListEventsRequest(collection=served.name))
        stream = frames(client.get("/events/stream", stream=True))
        assert (list(next(pages).events), list(next(stream))) == ([], ["id"])
        server.store.revoke_key(key.id)
        with pytest.raises(regionseek.Unauthenticated):
            next(pages)
        assert [json.loads(frame["data"])["kind"] for frame in stream] == ["Unauthenticated"]


def test_a_cancelled_async_follower_frees_its_thread(server, served, monkeypatch):
    monkeypatch.setattr(following, "_MOST_PER_PARTY", 1)

    async def follow_and_cancel():
        async with aio.connect(server.address, ADMIN_KEY) as store:
            photos, seen = await store.get_collection(served.name), asyncio.Queue()

            async def follow():
                async for event in photos.events(follow=True):
                    seen.put_nowait(event)

            task = asyncio.create_task(follow())
            for image_id in "ab":
                await asyncio.to_thread(add, served, image_id)
                assert summary([await asyncio.wait_for(seen.get(), 30)]) == [("image.ready", image_id)]
            with pytest.raises(regionseek.Overloaded):
                another_follower()
            task.cancel()
            await asyncio.to_thread(eventually, another_follower, 5, regionseek.Overloaded)

    def another_follower():
        with closing(server.store.stub.StreamEvents(v1.ListEventsRequest(collection=served.name))) as pages:
            return next(pages)

    asyncio.run(follow_and_cancel())


def test_followers_take_no_threads_from_calls_hold_up_no_shutdown_and_reconnect(tmp_path, monkeypatch):
    monkeypatch.setattr(grpc_server, "_MOST_CALLS", 4)
    monkeypatch.setattr(http_server, "_THREADS", 4)
    with ExitStack() as clients:
        with serving(tmp_path, shutdown_seconds=60) as server:
            store = clients.enter_context(regionseek.connect(server.address))
            photos, client = store.create_collection("photos", "classic-firm"), server.client("photos")
            streams = [store.stub.StreamEvents(v1.ListEventsRequest(collection="photos")) for _ in range(20)]
            streams += [frames(clients.enter_context(client.get("/events/stream", stream=True))) for _ in range(20)]
            assert all(map(next, streams))
            seen, events = [], photos.events(follow=True)
            follower = threading.Thread(target=lambda: seen.extend([next(events), next(events)]), daemon=True)
            follower.start()
            add(photos, "before")
            assert client.get("/images/count").json() == {"count": "1"}
            assert all(map(next, streams))
            began = time.monotonic()
        assert time.monotonic() - began < 10
        with serving(tmp_path, port=server.address.rpartition(":")[2]) as server:
            add(server.store.get_collection("photos"), "after")
            follower.join(30)
        assert summary(seen) == [("image.ready", "before"), ("image.ready", "after")]
