"""Each feature through each interface, on a set's real photos. Prints JSON; times are median milliseconds.

python -m benchmarks.interfaces corel1k.tar
"""

import base64
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path

import regionseek
from benchmarks.labelled_sets import CACHE, command_line, unpack
from benchmarks.measuring import milliseconds
from deploy.local.process import Process, fetch, free_port
from regionseek_core.profiles.registry import profile_named

BOX = (0.2, 0.2, 0.7, 0.8)
PROGRAM = [sys.executable, "-m", "regionseek"]
LOTS, EVERY_LOT = 50, {"lot": {"$gte": 0}}
SLOW = {"100 searches", "update all"}  # these are timed three times
Calls = dict[str, Callable[[str], object]]


def words(name: str) -> str:
    return f"a photo of {name[:4]}"


def saved_name(name: str) -> str:
    return name.partition(".")[0]


def fresh() -> dict[str, float]:
    """Metadata that no image has yet."""
    return {"touched": time.time()}


def python_calls(photos: regionseek.Collection, folder: Path, names: list[str]) -> Calls:
    sessions = {name: photos.start_session(image_id=name) for name in names}
    return {
        "search, stored": lambda name: photos.search(image_id=name),
        "search, 1,000 hits": lambda name: photos.search(image_id=name, limit=1000),
        "search, upload and box": lambda name: photos.search(folder / name, boxes=[BOX]),
        "feedback": lambda name: sessions[name].feedback(names[:5], names[5:20]),
        "search, stored box": lambda name: photos.search(image_id=name, boxes=[BOX]),
        "search, words": lambda name: photos.search(text=words(name)),
        "search, 20 groups": lambda name: photos.search(image_id=name, group_by="lot"),
        "search, 20 groups of 10": lambda name: photos.search(image_id=name, group_by="lot", per_group=10),
        "copies": lambda name: photos.find_copies(image_id=name),
        "2 searches": lambda _: photos.search_many({"image_id": name} for name in names[:2]),
        "100 searches": lambda _: photos.search_many({"image_id": name} for name in islice(cycle(names), 100)),
        "save a search": lambda name: photos.save_search(saved_name(name), image_id=name, boxes=[BOX]),
        "list saved searches": lambda _: photos.list_saved_searches(),
        "delete a saved search": lambda name: photos.delete_saved_search(saved_name(name)),
        "newest event": lambda _: next(photos.events(newest_first=True)),
        "1,000 events": lambda _: list(islice(photos.events(), 1000)),
        "update a lot": lambda _: photos.update_metadata(where={"lot": 7}, set=fresh()),
        "update all": lambda _: photos.update_metadata(where=EVERY_LOT, set=fresh()),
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

    box = dict(zip(("left", "top", "right", "bottom"), BOX, strict=True))

    def upload(name: str) -> dict[str, object]:
        return {"image": base64.b64encode((folder / name).read_bytes()).decode(), "boxes": [box]}

    def boxed(name: str) -> dict[str, object]:
        return {"imageId": name, "boxes": [box]}

    def several(count: int) -> dict[str, object]:
        return {"searches": [{"imageId": name} for name in islice(cycle(names), count)]}

    sessions = {name: json.loads(send("POST", "sessions", {"imageId": name}))["id"] for name in names}
    judgements = [{"id": name, "relevant": place < 5} for place, name in enumerate(names[:20])]
    return {
        "search, stored": lambda name: send("POST", "search", {"imageId": name}),
        "search, 1,000 hits": lambda name: send("POST", "search", {"imageId": name, "limit": 1000}),
        "search, upload and box": lambda name: send("POST", "search", upload(name)),
        "feedback": lambda name: send("POST", f"sessions/{sessions[name]}/feedback", {"judgements": judgements}),
        "search, stored box": lambda name: send("POST", "search", boxed(name)),
        "search, words": lambda name: send("POST", "search", {"text": words(name)}),
        "search, 20 groups": lambda name: send("POST", "search", {"imageId": name, "groupBy": "lot"}),
        "search, 20 groups of 10": lambda name: send(
            "POST", "search", {"imageId": name, "groupBy": "lot", "perGroup": 10}
        ),
        "copies": lambda name: send("POST", "search", {"imageId": name, "copies": True}),
        "2 searches": lambda _: send("POST", "searches", several(2)),
        "100 searches": lambda _: send("POST", "searches", several(100)),
        "save a search": lambda name: send("POST", "saved-searches", {"name": saved_name(name), "search": boxed(name)}),
        "list saved searches": lambda _: send("GET", "saved-searches"),
        "delete a saved search": lambda name: send("DELETE", f"saved-searches?name={saved_name(name)}"),
        "newest event": lambda _: send("GET", "events?newestFirst=true&limit=1"),
        "1,000 events": lambda _: send("GET", "events?limit=1000"),
        "update a lot": lambda _: send("POST", "images/update", {"where": {"lot": 7}, "set": fresh()}),
        "update all": lambda _: send("POST", "images/update", {"where": EVERY_LOT, "set": fresh()}),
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
        "search, stored box": lambda name: run("search", "--id", name, "--box", ",".join(map(str, BOX))),
        "search, words": lambda name: run("search", "--text", words(name)),
        "search, 20 groups": lambda name: run("search", "--id", name, "--group-by", "lot"),
        "copies": lambda name: run("search", "--id", name, "--copies"),
        "save a search": lambda name: run("saved", "add", saved_name(name), "--id", name),
        "delete a saved search": lambda name: run("saved", "delete", saved_name(name)),
        "1,000 events": lambda _: run("events", "--limit", 1000),
        "update all": lambda _: run("update", "--where", json.dumps(EVERY_LOT), "--set", json.dumps(fresh())),
        "list 100": lambda _: run("list", "--limit", 100),
        "count": lambda _: run("list", "--count"),
        "update metadata": lambda name: run("update", name, "--set", '{"seen": 1}'),
        "add": lambda name: run("add", folder / name, "--id", "new/" + name, "--no-wait"),
        "delete": lambda name: run("delete", "new/" + name),
    }


def timed(calls: Calls, names: list[str], profile: str) -> dict[str, float]:
    if not profile_named(profile).reads_text:
        del calls["search, words"]
    return {feature: milliseconds(call, names[:3] if feature in SLOW else names) for feature, call in calls.items()}


def indexed(archive: Path, profile: str) -> Path:
    """A store of the archive's photos, each in one of the lots. It is kept for the next run."""
    home = CACHE / archive.stem / f"interfaces-{profile}"
    with regionseek.open(home) as store:
        photos = store.create_collection("photos", profile, exist_ok=True)
        for place, name in enumerate(photos.add_folder(unpack(archive)[0]).added):
            photos.update_metadata(name, {"lot": place % LOTS})
        photos.wait()
    return home


def main() -> None:
    parser = command_line(__doc__, "hybrid")
    parser.add_argument("archive", type=Path)
    parser.add_argument("--commands", type=int, default=3, help="how often each command is run")
    options = parser.parse_args()
    folder, figures = unpack(options.archive)[0], {}
    with tempfile.TemporaryDirectory() as scratch:
        home, port, http_port = Path(scratch, "store"), free_port(), free_port()
        shutil.copytree(indexed(options.archive, options.profile), home)
        with regionseek.open(home) as store:
            photos = store.get_collection("photos")
            names = [image.id for image in photos.list(limit=30)]
            figures["Python"] = timed(python_calls(photos, folder, names), names, options.profile)
        figures["command"] = timed(
            command_calls(["--store", home], folder, names), names[: options.commands], options.profile
        )
        serving = [*PROGRAM, "serve", "--store", home, "--port", port, "--http-port", http_port]
        server = Process(serving, Path(scratch, "log"), lambda: fetch(http_port, "/")).start()
        try:
            server.wait_until_ready()
            figures["HTTP"] = timed(http_calls(http_port, folder, names), names, options.profile)
            with regionseek.connect(f"127.0.0.1:{port}") as store:
                figures["gRPC"] = timed(
                    python_calls(store.get_collection("photos"), folder, names), names, options.profile
                )
            figures["command, --server"] = timed(
                command_calls(["--server", f"127.0.0.1:{port}"], folder, names),
                names[: options.commands],
                options.profile,
            )
        finally:
            server.stop()
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
