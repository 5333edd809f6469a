"""One collection's or one key's work does not hold up another's, and idle collections cost nothing."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import regionseek
from regionseek_core import v1
from regionseek_core.catalog import absences, collections, leases
from regionseek_core.catalog.database import Database
from regionseek_core.rpc import call
from regionseek_services.gateway.fair_share import FairShare
from regionseek_services.workers.turns import Turns
from tests.pictures import picture
from tests.waiting import eventually


def queue_up(photos, count, prefix="", bulk=True, metadata=None):
    photos.add_many((regionseek.NewImage(picture(), f"{prefix}{n}", metadata) for n in range(count)), bulk)


def served(home, turns):
    """The first letter of the ids in each batch that one worker would take."""
    order, worker = "", Turns()
    with closing(Database.in_file(home / "catalog.sqlite3")) as catalog, catalog.write() as tx:
        while len(order) < turns and (queue := worker.next(tx)):
            order += leases.claim(tx, queue, 1, "a worker", 60)[0].id[0]
    return order


def test_collections_take_turns_and_live_adds_go_first_without_stopping_backfills(home):
    with regionseek.open(home, workers=0) as store:
        for name, count, bulk in (("b", 30, True), ("s", 3, True), ("l", 9, False)):
            queue_up(store.create_collection(name, "classic-firm"), count, name, bulk)
    order = served(home, 15)
    assert (order[:7], order[7] != "l", order.count("l"), order.count("s")) == ("l" * 7, True, 9, 3)


def test_a_filtered_keys_backlog_neither_shuts_out_nor_holds_up_another(home):
    with regionseek.open(home, workers=0, max_backlog=10) as store:
        photos = store.create_collection("photos", "classic-firm")
        secrets = {tenant: store.create_key("write", where={"tenant": tenant}).secret for tenant in "abc"}
        with call.calling(in_process=False, secret=secrets["a"]):
            queue_up(photos, 10, "a/", metadata={"tenant": "a"})
            with pytest.raises(regionseek.Overloaded):
                store.stub.AddImages(v1.AddImagesRequest(collection="photos", bulk=True))
        with call.calling(in_process=False, secret=secrets["b"]):
            queue_up(photos, 2, "b/", metadata={"tenant": "b"})
        with call.calling(in_process=False, secret=secrets["c"]):
            assert photos.wait(timeout=0).pending == 0
    assert served(home, 5) == "ababa"


def test_a_flood_of_requests_waits_in_its_own_queue():
    share, release, running = FairShare(slots=4), threading.Event(), []

    def request(party):
        with call.calling(in_process=False), share.turn(party, sleeps=False):
            running.append(party)
            if party == "flood":
                release.wait(60)

    request("quiet")
    with ThreadPoolExecutor(300) as threads:
        flood = [threads.submit(request, "flood") for _ in range(300)]
        eventually(lambda: sum(each.done() for each in flood) == 44 and running.count("flood") >= 2)
        request("quiet")
        with call.calling(deadline=time.monotonic()), pytest.raises(regionseek.Overloaded):
            request("flood")
        assert running.count("flood") == 2
        release.set()
    assert sum(isinstance(each.exception(), regionseek.Overloaded) for each in flood) == 44
    assert running.count("flood") == 256


def test_the_polls_take_no_more_steps_among_thousands_of_collections(tmp_path):
    def steps():
        counted = []
        with catalog.read() as db:
            db.connection.driver_connection.set_progress_handler(lambda: counted.append(1), 10)
            for poll in (collections.successors, collections.dropped, absences.expired, Turns().next):
                poll(db)
            collections.with_turnover(db, 100, 0.5)
            collections.by_names(db, ["c1"])
        return len(counted)

    with closing(Database.in_file(tmp_path / "catalog")) as catalog:
        catalog.migrate()
        few = steps()
        with catalog.write() as tx:
            for number in range(2_000):
                collections.create(tx, "classic-firm", "1", name=f"c{number}")
        assert steps() < few + 20
