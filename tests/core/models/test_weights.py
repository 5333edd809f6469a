import hashlib
import re
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import load_file, save

from regionseek_core.errors import ModelUnavailable
from regionseek_core.models import downloads, weights
from regionseek_core.models.weights import ModelFile

TENSORS = {"text.words": np.arange(90_000, dtype=np.float32), "vision.patches": np.ones(30_000, np.float32)}
CONTENT = save(TENSORS)
FILE = ModelFile("owner/model", "a" * 40, "model.safetensors", hashlib.sha256(CONTENT).hexdigest())


class Hub(BaseHTTPRequestHandler):
    """Serves one file, and hangs up once it has sent `server.allowance` bytes in all."""

    def do_HEAD(self):
        self.begin(200, len(CONTENT))

    def do_GET(self):
        start, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        body = self.server.content[start : last + 1] if self.server.ranges else self.server.content
        self.server.seen += downloads.running()
        self.begin(206 if self.server.ranges else 200, len(body))
        body = body[: self.server.allowance - self.server.sent]
        self.server.sent += len(body)
        self.wfile.write(body)

    def begin(self, status, length):
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        vars(server).update(content=CONTENT, ranges=True, allowance=10**9, sent=0, seen=[])
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(huggingface_hub, "hf_hub_url", lambda *_, **__: f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(huggingface_hub, "cached_assets_path", lambda *_: tmp_path)
        yield server
        server.shutdown()


def place(folder, content):
    path = folder / "owner" / "model" / "model.safetensors"
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    return path


def test_an_offline_folder_serves_without_the_hub(hub, tmp_path):
    path = place(tmp_path, CONTENT)
    assert (FILE.fetch(tmp_path), FILE.fetch(tmp_path, "vision"), hub.sent) == (path, path, 0)


def test_other_weights_are_refused(tmp_path):
    place(tmp_path, b"fine-tuned")
    with pytest.raises(ModelUnavailable, match="damaged or of another revision"):
        FILE.fetch(tmp_path)


def test_a_missing_file_names_the_command_that_fetches_it(tmp_path):
    with pytest.raises(ModelUnavailable, match=f"hf download owner/model model.safetensors --revision {'a' * 40}"):
        FILE.fetch(tmp_path)


def test_an_interrupted_download_names_the_offline_way_and_then_resumes(hub):
    hub.allowance = 200_000
    with pytest.raises(ModelUnavailable, match=r"(?s)Could not download owner/model.*REGIONSEEK_MODEL_FOLDER"):
        FILE.fetch(None)
    hub.allowance = 10**9
    assert (FILE.fetch(None).read_bytes(), hub.sent) == (CONTENT, len(CONTENT))
    assert (hub.seen[-1][1:], downloads.running()) == ((200_000, len(CONTENT)), [])
    assert (FILE.fetch(None).read_bytes(), hub.sent) == (CONTENT, len(CONTENT))


def test_a_damaged_download_is_not_kept(hub):
    hub.content = CONTENT[:-1] + b"!"
    with pytest.raises(ModelUnavailable, match="damaged"):
        FILE.fetch(None)
    hub.content = CONTENT
    assert FILE.fetch(None).read_bytes() == CONTENT


@pytest.mark.parametrize("ranges", [True, False], ids=["ranges", "a proxy that ignores them"])
def test_a_tower_is_downloaded_alone(hub, ranges):
    start, end, header = weights._tower_of(huggingface_hub.hf_hub_url(), "vision")
    file = replace(FILE, towers={"vision": hashlib.sha256(header + CONTENT[start:end]).hexdigest()})
    hub.ranges, hub.sent = ranges, 0
    np.testing.assert_equal(load_file(file.fetch(None, "vision")), {"vision.patches": TENSORS["vision.patches"]})
    assert not ranges or hub.sent < len(CONTENT) / 3
