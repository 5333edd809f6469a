"""Searches a second from one machine's server, beside Qdrant's engine and beside release 0.1. Prints JSON.

    python benchmarks/throughput.py voc.tar logos.tar [--released CHECKOUT] [--only qdrant grpc released]

Each search asks for the 20 images most like another stored one, with their metadata. The images are made (see
made_images.py), and the stores are kept for the next run: 11 GB for `hybrid` and Qdrant, and 3.5 GB for `dinov2` and
release 0.1, which needs fastapi. The clients share the cores with the server. A figure is the median of three rounds.

Qdrant has the same projected region vectors, and its quickest setting that reaches recall 0.95. It gets one process
for each core, with the clients divided evenly among them.
"""

import asyncio
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path
from statistics import fmean, median

import orjson
from labelled_sets import command_line
from large_store import made_id
from throughput_stores import HERE, NAME, our_store, qdrant_store, released_environment, released_store

import regionseek
from regionseek_core.resources import cpu_count

sys.path.append(str(HERE.parent))
from deploy.local.process import Process, fetch, free_port

CLIENTS, LIMIT, RECALL = 8, 20, 0.95
CHECKED = 30  # queries whose recall is measured
WARM_UP, ROUND, ROUNDS = 12.0, 3.0, 3  # seconds, seconds, and a count


def http_round(ports: Sequence[int], path: str, bodies: Iterator[object], clients: int, seconds: float) -> float:
    """On plain streams, so that the clients take little of the cores."""

    async def client(port: int, until: float) -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        head, answered = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nContent-Type: application/json\r\n", 0
        while time.perf_counter() < until:
            body = orjson.dumps(next(bodies))
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            headers = (await reader.readuntil(b"\r\n\r\n")).lower()
            answer = orjson.loads(await reader.readexactly(int(headers.split(b"content-length:")[1].split()[0])))
            if len(answer.get("hits", ())) != LIMIT or "brand" not in answer["hits"][-1]["metadata"]:
                raise RuntimeError(answer)
            answered += 1
        writer.close()
        return answered

    async def together() -> float:
        began = time.perf_counter()
        counts = await asyncio.gather(*(client(ports[n % len(ports)], began + seconds) for n in range(clients)))
        return sum(counts) / (time.perf_counter() - began)

    return asyncio.run(together())


def grpc_round(photos: regionseek.Collection, numbers: Iterator[int], clients: int, seconds: float) -> float:
    began = time.perf_counter()

    def client(_: int) -> int:
        answered = 0
        while time.perf_counter() < began + seconds:
            answered += len(photos.search(image_id=made_id(next(numbers)))) == LIMIT
        return answered

    with ThreadPoolExecutor(clients) as threads:
        return sum(threads.map(client, range(clients))) / (time.perf_counter() - began)


def rates(one_round: Callable[[int, float], float]) -> dict[int, int]:
    """Searches a second, by the number of clients."""
    one_round(1, 0.1)
    one_round(CLIENTS, WARM_UP)
    measured = [{clients: one_round(clients, ROUND) for clients in (1, CLIENTS)} for _ in range(ROUNDS)]
    return {clients: round(median(each[clients] for each in measured)) for clients in (1, CLIENTS)}


@contextmanager
def running(command: Sequence[object], port: int, environment: dict[str, str] | None = None) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as scratch:
        server = Process(command, Path(scratch, "log"), lambda: fetch(port, "/"), environment).start()
        try:
            server.wait_until_ready()
            yield
        finally:
            server.stop()


def read_through(folder: Path) -> None:
    """So that each server starts with its files in the system's cache."""
    for path in (path for path in folder.rglob("*") if path.is_file()):
        with path.open("rb") as file:
            while file.read(2**20):
                pass


def served(store: Path, numbers: list[int], grpc: bool, environment: dict[str, str] | None = None) -> dict[str, object]:
    """`regionseek serve` with its default settings."""
    port, http_port, asked = free_port(), free_port(), cycle(numbers)
    read_through(store)
    command = [sys.executable, "-P", "-m", "regionseek", "serve", "--store", store]
    with running([*command, "--port", port, "--http-port", http_port], http_port, environment):
        bodies, path = ({"imageId": made_id(number)} for number in asked), f"/v1/collections/{NAME}/search"
        figures: dict[str, object] = {"http": rates(lambda *how: http_round([http_port], path, bodies, *how))}
        if grpc:
            with regionseek.connect(f"127.0.0.1:{port}") as connected:
                photos = connected.get_collection(NAME)
                figures["grpc"] = rates(lambda *how: grpc_round(photos, asked, *how))
                figures["recall"] = round(fmean(recall(photos, number) for number in numbers[:CHECKED]), 3)
        return figures


def recall(photos: regionseek.Collection, number: int) -> float:
    found, truth = ({h.id for h in photos.search(image_id=made_id(number), exhaustive=way)} for way in (False, True))
    return len(found & truth) / LIMIT


def peer(folder: Path, numbers: list[int]) -> dict[str, object]:
    ports, bodies = [free_port() for _ in range(cpu_count())], ({"number": number} for number in cycle(numbers))
    read_through(folder)
    with ExitStack() as servers:
        for port in ports:
            servers.enter_context(running([sys.executable, HERE / "qdrant_app.py", folder, port], port))
        measured = rates(lambda *how: http_round(ports, "/search", bodies, *how))
    return {"http": measured} | json.loads((folder / "setting.json").read_text())


def main() -> None:
    parser = command_line(__doc__, "hybrid")
    parser.add_argument("archives", nargs="+", type=Path)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--released", type=Path, help="a checkout of release 0.1; without it, that row is left out")
    parser.add_argument("--only", nargs="+", choices=("qdrant", "grpc", "released"))
    options = parser.parse_args()
    rows, ratios = options.only or ("qdrant", "grpc", "released"), {}
    numbers = random.Random(0).sample(range(options.images), options.images)

    def report(name: str, figures: dict) -> dict:
        print(json.dumps({name: figures}), flush=True)
        return figures

    if "qdrant" in rows or "grpc" in rows:
        store = our_store(options.archives, options.profile, options.images)
        ours = report(options.profile, served(store, numbers, grpc=True))
        ratios["grpc_clients"] = ours["grpc"][CLIENTS] / ours["grpc"][1]
        if "qdrant" in rows:
            theirs = report("qdrant", peer(qdrant_store(store, numbers[:CHECKED], LIMIT, RECALL), numbers))
            ratios["against_qdrant"] = ours["http"][CLIENTS] / theirs["http"][CLIENTS]
    if "released" in rows and options.released:
        store = our_store(options.archives, "dinov2", options.images)
        environment = released_environment(options.released)
        now = report("dinov2", served(store, numbers, grpc=True))
        then = report("released", served(released_store(options.released, store), numbers, False, environment))
        ratios["against_released"] = now["http"][CLIENTS] / then["http"][CLIENTS]
    print(json.dumps({name: round(ratio, 2) for name, ratio in ratios.items()}))


if __name__ == "__main__":
    main()
