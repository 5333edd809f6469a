"""A server's further processes give the answers that it would give itself."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import regionseek
from regionseek_core.storage.mapped_column import MappedColumn
from regionseek_services.matching import spreading
from regionseek_services.matching.pipeline import Pipeline
from regionseek_services.matching.search_process import SearchProcess
from regionseek_services.wiring import search_processes
from tests.pictures import ids, picture
from tests.serving import ADMIN_KEY, serving
from tests.waiting import eventually


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(spreading, "BUSY", 1)
    with serving(tmp_path, search_processes=1, admin_key=ADMIN_KEY) as running:
        photos = running.store.create_collection("photos", "classic-firm")
        photos.add_many({"image": picture(n), "id": str(n), "metadata": {"odd": n % 2}} for n in range(8))
        photos.wait()
        yield running


@pytest.fixture
def spread(monkeypatch):
    """The size of each batch of searches that a further process has answered."""
    answered, search = [], SearchProcess.search

    def noted(process, batch):
        search(process, batch)
        if all(asked.answer.exception() or asked.answer.result() is not None for asked in batch):
            answered.append(len(batch))

    monkeypatch.setattr(SearchProcess, "search", noted)
    return answered


def burst(photos, **options):
    with ThreadPoolExecutor(4) as threads:
        return [*threads.map(lambda _: photos.search(image_id="0", **options), range(16))]


def through_a_process(photos, spread, **options):
    """The ids, once searches have gone through both kinds of process and have all agreed."""
    before, found = len(spread), []
    eventually(lambda: found.extend(burst(photos, **options)) or len(spread) > before)
    assert all(hits == found[0] for hits in found)
    return set(ids(found[0]))


def test_a_process_sees_every_write_and_only_what_the_key_may(server, spread):
    photos = server.store.get_collection("photos")
    assert through_a_process(photos, spread) == set("1234567")
    photos.delete("1")
    photos.update_metadata("2", {"odd": 1})
    photos.add(picture(9), "9", metadata={"odd": 1})
    photos.wait()
    assert through_a_process(photos, spread, where={"odd": 1}) == set("23579")

    key = server.store.create_key("read", where={"odd": 0})
    with regionseek.connect(server.address, key.secret) as limited:
        theirs = limited.get_collection("photos")
        assert through_a_process(theirs, spread) == set("46")
        with ThreadPoolExecutor(4) as threads:
            hidden = [threads.submit(theirs.search, image_id="3") for _ in range(32)]
        assert all(isinstance(search.exception(), regionseek.NotFound) for search in hidden)
        server.store.revoke_key(key.id)
        with pytest.raises(regionseek.Unauthenticated):
            burst(theirs)


def test_each_search_of_a_batch_gets_its_own_hits_or_error(server, spread):
    photos = server.store.get_collection("photos")

    def outcome(image_id):
        try:
            return ids(photos.search(image_id=image_id))
        except regionseek.NotFound as error:
            return str(error)

    asked = [*map(str, range(10))] * 3  # two of them are not there
    expected = [*map(outcome, asked)]

    def batched():
        with ThreadPoolExecutor(12) as threads:
            assert [*threads.map(outcome, asked)] == expected
        return max(spread, default=0) > 2

    eventually(batched)


def test_a_process_maps_the_servers_own_files(server, spread, monkeypatch):
    def mapped_files(process):
        lines = Path(f"/proc/{process}/maps").read_text().splitlines()
        return {line.split()[4] for line in lines if line.endswith("(deleted)") and "/dev/shm" not in line}

    monkeypatch.setattr(MappedColumn.__init__, "__defaults__", (0,))
    photos = server.store.create_collection("mapped", "classic-firm")
    for number in range(4):
        photos.add(picture(number), str(number))
        photos.wait()
        photos.search(image_id="0")
    assert through_a_process(photos, spread) == set("123")
    [process] = (child for child in multiprocessing.active_children() if child.name == "regionseek-search")
    assert mapped_files(process.pid) & mapped_files("self")
    photos.add(picture(4), "4")
    photos.wait()
    assert through_a_process(photos, spread) == set("1234")


def test_searches_go_on_when_a_process_is_killed_and_another_takes_its_place(server, spread):
    photos = server.store.get_collection("photos")
    through_a_process(photos, spread)
    [process] = (child for child in multiprocessing.active_children() if child.name == "regionseek-search")
    process.kill()
    process.join()
    assert through_a_process(photos, spread) == set("1234567")


def test_an_idle_process_ends(server, spread, monkeypatch):
    through_a_process(server.store.get_collection("photos"), spread)
    monkeypatch.setattr(spreading, "_IDLE_SECONDS", 0)
    eventually(lambda: all(child.name != "regionseek-search" for child in multiprocessing.active_children()))


def test_a_collection_that_does_not_fit_stays_with_the_server(server, spread, monkeypatch):
    monkeypatch.setattr(spreading, "_IMAGE_BYTES", search_processes.memory_limit())
    photos, own, search = server.store.get_collection("photos"), [], Pipeline.find
    eventually(lambda: burst(photos) and any(c.name == "regionseek-search" for c in multiprocessing.active_children()))
    monkeypatch.setattr(Pipeline, "find", lambda *given: own.append(1) or search(*given))
    monkeypatch.setattr(SearchProcess, "hold", lambda *given: spread.append(given))
    assert len(burst(photos)) == len(own)
    assert not spread
