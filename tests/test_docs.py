"""The manual says what the program does."""

import gc
import re
import shlex
import shutil
import threading
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import standardwebhooks

import regionseek
from regionseek.cli.main import main, parser
from regionseek.cli.options import DEFAULT_STORE
from regionseek_services.settings import Settings
from tests.photos import CAT, CROPPED_CAT, OTHERS, SMALL_CAT
from tests.pictures import picture

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS_A_SERVER = {"serve", "run", "migrate", "--server", "--cluster", "--follow"}
RUN_ELSEWHERE = {"http.md", "profiles.md"}  # by http/test_guide.py and test_own_profile.py
WITH_PYTHON = [page for page in PAGES if "```python" in page.read_text() and page.name not in RUN_ELSEWHERE]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A home with every file that the manual names, and a store in which `photos` holds the pictures."""
    home = tmp_path_factory.mktemp("home")
    pictures = {"a.jpg": CAT, "b.jpg": CROPPED_CAT, "c.jpg": SMALL_CAT, "cat.jpg": CAT, "d.jpg": OTHERS["rocket"]}
    pictures |= {"dog.jpg": OTHERS["coffee"], "trip/dog.jpg": OTHERS["astronaut"]}
    files = {f"pictures/{name}": content for name, content in pictures.items()}
    files |= {"query.jpg": CROPPED_CAT, "crop.jpg": CROPPED_CAT, "shelf.jpg": CAT, "logo.png": picture()}
    labelled = {f"{colour}/{n}.png": picture(n, colour) for colour in ("red", "blue") for n in range(3)}
    files |= {f"{folder}/{name}": content for name, content in labelled.items() for folder in ("labelled", "photos")}
    files["labels.csv"] = "\n".join(["file,label", *(f"{name},{name.split('/')[0]}" for name in labelled)]).encode()
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content)
    with regionseek.open(home / DEFAULT_STORE) as store:
        photos = store.create_collection("photos")
        metadata = {"album": "x", "year": 2024, "brand": "acme"}
        photos.add_many({"image": content, "id": name, "metadata": metadata} for name, content in pictures.items())
        photos.wait()
    return home


@pytest.fixture
def home(prepared, tmp_path, monkeypatch):
    shutil.copytree(prepared, tmp_path / "home")
    monkeypatch.chdir(tmp_path / "home")
    shutil.copytree(DEFAULT_STORE, "data")
    thresholds = gc.get_threshold()
    yield tmp_path / "home"
    gc.set_threshold(*thresholds)


class Outside(BaseHTTPRequestHandler):
    """Stands for every outside host in the manual."""

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(CAT)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def here(monkeypatch):
    """Rewrites an example's outside addresses to a server on loopback, the only host that may be fetched from."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Outside) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("REGIONSEEK_FETCH_HOSTS", host := f"127.0.0.1:{server.server_port}")
        yield lambda text: re.sub(r"https://\w+\.example\b", f"http://{host}", text)
        server.shutdown()


class Handled(Exception):
    """Ends an example that follows events for ever."""


def given_names(store, here):
    """What the examples take for granted."""

    def handle(event):
        raise Handled

    secret, now, body = "whsec_" + "A" * 32, datetime.now(UTC), "{}"
    headers = {"webhook-id": "1", "webhook-timestamp": str(int(now.timestamp()))}
    headers["webhook-signature"] = standardwebhooks.Webhook(secret).sign("1", now, body)
    names = {"regionseek": regionseek, "store": store, "photos": store.get_collection("photos"), "cursor": None}
    names |= {"handle": handle, "secret": secret, "request": SimpleNamespace(body=body, headers=headers)}
    return names | {"catalogue": [("sku-9", here("https://cdn.example/9.jpg"))]}


def runnable_commands(page):
    """Without those that need a running server or cluster, which tests/test_serve.py and tests/cluster run."""
    commands = (shlex.split(line, comments=True) for block in blocks(page, "sh") for line in commands_in(block))
    return [words for words in commands if not NEEDS_A_SERVER & set(words)]


def commands_in(block):
    return re.findall(r"^regionseek (.*)", block.replace("\\\n", " "), re.MULTILINE)


@pytest.mark.parametrize("page", WITH_PYTHON, ids=lambda page: page.name)
def test_the_python_examples_run(page, home, here):
    shutil.rmtree("data")
    with regionseek.open(DEFAULT_STORE) as store:
        names = given_names(store, here)
        for block in blocks(page, "python"):
            with suppress(Handled):
                exec(here(block), names)


@pytest.mark.parametrize("page", [page for page in PAGES if runnable_commands(page)], ids=lambda page: page.name)
def test_the_commands_run(page, home, here):
    Path("Pictures").mkdir()
    shutil.copy("query.jpg", "Pictures/new.jpg")
    for words in runnable_commands(page):
        assert main([here(word).replace("~", str(home)) for word in words]) == 0, words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for block in blocks(page, "sh"):
        for command in commands_in(block):
            assert parser().parse_args(shlex.split(command, comments=True)).run
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_setting_is_documented():
    first_cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(first_cells))) == set(Settings.model_fields)
