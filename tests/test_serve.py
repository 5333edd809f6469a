import re
import signal
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import regionseek
from deploy.local.process import Process
from regionseek.cli.following import follow
from tests.pictures import ids, picture
from tests.serving import Client
from tests.waiting import eventually

# The command, with a model that takes for ever to arrive.
SLOW_MODEL = """
import sys, threading
from regionseek.cli.main import main
from regionseek_core.profiles.registry import PROFILES
object.__setattr__(PROFILES["classic-firm"].fields[0], "load", lambda options: threading.Event().wait())
sys.exit(main())
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    for seed in range(3):
        (tmp_path / "photos" / f"{seed}.png").write_bytes(picture(seed))
    return tmp_path / "photos"


@contextmanager
def command(folder, *arguments, program=("-m", "regionseek")):
    log, store = folder.parent / "serve.log", folder.parent / "store"
    log.write_text("")
    options = ["--store", store, "--port", 0, "--http-port", 0, "--profile", "classic-firm", "-c", "mine"]
    process = Process(
        [sys.executable, *program, "serve", folder, *options, *arguments], log, lambda: "gRPC" in log.read_text()
    )
    try:
        yield process.start()
    finally:
        process.stop(signal.SIGKILL)


def page_of(process):
    return re.search(r"http://\S+(?=/)", process.wait_until_ready().log.read_text())[0]


def test_it_indexes_shows_a_search_follows_the_folder_and_outlasts_its_unplugging(folder):
    (folder / "broken.jpg").write_bytes(b"no picture")
    with command(folder) as process:
        page = page_of(process)
        eventually(lambda: f"Search them at {page}/" in process.log.read_text())
        printed = process.log.read_text()
        assert "failed broken.jpg" in printed
        assert "RegionSeek" in Client(page).get("/").text
        with regionseek.connect(re.search(r"gRPC: (\S+)", printed)[1]) as store:
            photos = store.get_collection("mine")
            assert re.findall(r"^\d +\S+ +(\S+)$", printed, re.M) == ids(photos.search(image_id="0.png"))
            (folder / "new").mkdir()
            (folder / "new/3.png").write_bytes(picture(3))
            (folder / "1.png").unlink()
            (folder / "2.png").write_bytes(picture(2, size=(80, 40)))
            eventually(
                lambda: [(i.id, i.width) for i in photos.list()] == [("0.png", 64), ("2.png", 80), ("new/3.png", 64)]
            )
        assert process.stop(signal.SIGINT) == 0
        assert "Traceback" not in process.log.read_text()

    away = folder.rename(folder.with_name("away"))
    with command(folder) as process:
        api = Client(page_of(process) + "/v1/collections/mine")
        eventually(lambda: "plugged in" in process.log.read_text())
        assert api.get("/images/count").json() == {"count": "3"}
        assert api.get("").json()["followed"] and "plugged in" in api.get("").json()["folderProblem"]
        (away / "4.png").write_bytes(picture(4))
        away.rename(folder)
        eventually(lambda: api.get("/images/count").json() == {"count": "4"})
        eventually(lambda: api.get("").json()["folderProblem"] == "")
        assert process.stop(signal.SIGTERM) == 0


def test_it_answers_and_stops_while_its_model_is_on_the_way(folder):
    with command(folder, program=("-c", SLOW_MODEL)) as process:
        assert Client(page_of(process)).get("/v1/collections").json() == {"collections": []}
        eventually(lambda: "Creating" in process.log.read_text())
        assert process.stop(signal.SIGTERM) == 0


@pytest.mark.parametrize(
    ("place", "profile", "reason"),
    [("mistyped", "classic-firm", "is not a folder"), ("photos", "unheard-of", "Unknown profile")],
)
def test_it_says_why_it_cannot_start(folder, place, profile, reason):
    with command(folder.with_name(place), "--profile", profile) as process:
        assert process.wait() == 1
        assert reason in process.log.read_text() and "Traceback" not in process.log.read_text()


@contextmanager
def following(collection, folder, store):
    outcomes, stopping = [], threading.Event()
    thread = threading.Thread(target=lambda: [*map(outcomes.append, follow(collection, folder, store, stopping))])
    thread.start()
    try:
        eventually(lambda: len(outcomes) >= 2)  # at once, and again when the watch has begun
        yield outcomes
    finally:
        stopping.set()
        thread.join()


def test_an_emptied_folder_prunes_nothing(embedded, name, folder):
    photos = embedded.create_collection(name, "classic-firm")
    with following(photos, folder, Path("elsewhere")) as outcomes:
        assert photos.wait(timeout=120).ready == 3
        for file in folder.iterdir():
            file.unlink()
        eventually(lambda: not outcomes[-1].unchanged and not outcomes[-1].added)
    assert photos.count() == 3
    embedded.delete_collection(name)


def test_a_store_within_the_folder_does_not_keep_it_being_read(folder):
    with regionseek.open(folder / "store") as store:
        photos = store.create_collection("photos", "classic-firm")
        with following(photos, folder, folder / "store") as outcomes:
            photos.wait(timeout=120)
            photos.delete("0.png")
            (folder / ".hidden").write_text("")
            threading.Event().wait(0.8)
            assert len(outcomes) == 2
            (folder / "3.png").write_bytes(picture(3))
            eventually(lambda: "3.png" in outcomes[-1].added)
        photos.wait(timeout=120)
        assert ids(photos.list()) == ["1.png", "2.png", "3.png"]
