"""Each feature through each interface, on a set's real photos. Prints JSON; times are median milliseconds.

python -m benchmarks.interfaces corel1k.tar
"""

import base64
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from http.client import HTTPConnection
from pathlib import Path

import regionseek
from benchmarks.labelled_sets import command_line, unpack
from benchmarks.measuring import milliseconds
from deploy.local.process import Process, fetch, free_port

BOX = (0.2, 0.2, 0.7, 0.8)
PROGRAM = [sys.executable, "-m", "regionseek"]
Calls = dict[str, Callable[[str], object]]


def python_calls(photos: regionseek.Collection, folder: Path, names: list[str]) -> Calls:
    sessions = {name: photos.start_session(image_id=name) for name in names}
    return {
        "search, stored": lambda name: photos.search(image_id=name),
        "search, 1,000 hits": lambda name: photos.search(image_id=name, limit=1000),
        "search, upload and box": lambda name: photos.search(folder / name, boxes=[BOX]),
        "feedback": lambda name: sessions[name].feedback(names[:5], names[5:20]),
        "list 100": lambda _: list(photos.list(limit=100)),
        "count": lambda _: photos.count(),
        "update metadata": lambda name: photos.update_metadata(name, {"seen": 1}),
        "preview": photos.preview,
        "add": lambda name: photos.add(b"", "new/" + name),  # it fails at once, which keeps the workers idle
        "delete": lambda name: photos.delete("new/" + name),
    }


def http_calls(port: int, folder: Path, names: list[str]) -> Calls:
    connection = HTTPConnection("127.0.0.1", port)

    def send(verb: str, path: str, body: object = None) -> bytes:
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(verb, "/v1/collections/photos/" + path, data, {"Content-Type": kind})
        response = connection.getresponse()
        if response.status != 200:
            raise RuntimeError(response.read())
        return response.read()

    def upload(name: str) -> dict[str, object]:
        box = dict(zip(("left", "top", "right", "bottom"), BOX, strict=True))
        return {"image": base64.b64encode((folder / name).read_bytes()).decode(), "boxes": [box]}

    sessions = {name: json.loads(send("POST", "sessions", {"imageId": name}))["id"] for name in names}
    judgements = [{"id": name, "relevant": place < 5} for place, name in enumerate(names[:20])]
    return {
        "search, stored": lambda name: send("POST", "search", {"imageId": name}),
        "search, 1,000 hits": lambda name: send("POST", "search", {"imageId": name, "limit": 1000}),
        "search, upload and box": lambda name: send("POST", "search", upload(name)),
        "feedback": lambda name: send("POST", f"sessions/{sessions[name]}/feedback", {"judgements": judgements}),
        "list 100": lambda _: send("GET", "images?limit=100"),
        "count": lambda _: send("GET", "images/count"),
        "update metadata": lambda name: send("PATCH", f"image?id={name}", {"set": {"seen": 1}}),
        "preview": lambda name: send("GET", f"rendition?id={name}"),
        "add": lambda name: send("PUT", f"image?id=new/{name}", b"no picture"),
        "delete": lambda name: send("POST", "images/delete", {"ids": ["new/" + name]}),
    }


def command_calls(place: list[object], folder: Path, names: list[str]) -> Calls:
    def run(*arguments: object) -> None:
        subprocess.run([*PROGRAM, *map(str, (*arguments, *place))], check=True, capture_output=True)

    return {
        "--help": lambda _: run("--help"),
        "search, stored": lambda name: run("search", "--id", name),
        "search, 1,000 hits": lambda name: run("search", "--id", name, "--limit", 1000, "--json"),
        "search, upload and box": lambda name: run("search", folder / name, "--box", ",".join(map(str, BOX))),
        "feedback": lambda name: run("search", "--id", name, "--relevant", *names[:5], "--irrelevant", *names[5:20]),
        "list 100": lambda _: run("list", "--limit", 100),
        "count": lambda _: run("list", "--count"),
        "update metadata": lambda name: run("update", name, "--set", '{"seen": 1}'),
        "add": lambda name: run("add", folder / name, "--id", "new/" + name, "--no-wait"),
        "delete": lambda name: run("delete", "new/" + name),
    }


def timed(calls: Calls, names: list[str]) -> dict[str, float]:
    return {feature: milliseconds(call, names) for feature, call in calls.items()}


def main() -> None:
    parser = command_line(__doc__, "hybrid")
    parser.add_argument("archive", type=Path)
    parser.add_argument("--commands", type=int, default=3, help="how often each command is run")
    options = parser.parse_args()
    folder, figures = unpack(options.archive)[0], {}
    with tempfile.TemporaryDirectory() as scratch:
        home, port, http_port = Path(scratch, "store"), free_port(), free_port()
        with regionseek.open(home) as store:
            photos = store.create_collection("photos", options.profile)
            names = photos.add_folder(folder).added[:30]
            photos.wait()
            figures["Python"] = timed(python_calls(photos, folder, names), names)
        figures["command"] = timed(command_calls(["--store", home], folder, names), names[: options.commands])
        serving = [*PROGRAM, "serve", "--store", home, "--port", port, "--http-port", http_port]
        server = Process(serving, Path(scratch, "log"), lambda: fetch(http_port, "/")).start()
        try:
            server.wait_until_ready()
            figures["HTTP"] = timed(http_calls(http_port, folder, names), names)
            with regionseek.connect(f"127.0.0.1:{port}") as store:
                figures["gRPC"] = timed(python_calls(store.get_collection("photos"), folder, names), names)
            figures["command, --server"] = timed(
                command_calls(["--server", f"127.0.0.1:{port}"], folder, names), names[: options.commands]
            )
        finally:
            server.stop()
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
