"""Ingest, from file to searchable, beside a PyTorch pipeline that only embeds. Prints JSON.

    python benchmarks/ingest.py corel1k.tar [--profile dinov2]

PyTorch runs the profile's models on as many patches, in float32 or bfloat16, whichever is faster on this machine.
Both use every core and have their models loaded and warm. RegionSeek's time includes previews, masks, durable
writes, the codebook and the first search. The large JPEGs are mosaics of the set's photos, at their own resolution.
The two take turns, and the round with the median ratio is reported.
"""

import json
import os
import random
import shutil
import tempfile
import time
from pathlib import Path

from labelled_sets import command_line, unpack
from PIL import Image
from pytorch_peer import BATCH, MODELS, Embedder

import regionseek
from regionseek_core.profiles.registry import profile_named

LARGE = (4032, 3024)


def make_large(photos: list[Path], folder: Path, count: int) -> None:
    folder.mkdir()
    chance, tile = random.Random(0), (336, 252)
    tiles = [Image.open(path).convert("RGB").resize(tile) for path in photos[:300]]
    for number in range(count):
        mosaic = Image.new("RGB", LARGE)
        for left in range(0, LARGE[0], tile[0]):
            for top in range(0, LARGE[1], tile[1]):
                mosaic.paste(chance.choice(tiles), (left, top))
        mosaic.save(folder / f"{number}.jpg", quality=90)


def our_rate(store: regionseek.Store, profile: str, folder: Path) -> float:
    collection, began = store.create_collection("timed", profile), time.perf_counter()
    added = collection.add_folder(folder).added
    ready = collection.wait().ready
    collection.search(image_id=added[0])
    seconds = time.perf_counter() - began
    store.delete_collection("timed")
    return ready / seconds


def peer_rate(embedder: Embedder, paths: list[Path]) -> float:
    began = time.perf_counter()
    return len(embedder.embed(paths)) / (time.perf_counter() - began)


def fastest_peer(profile: str, paths: list[Path]) -> Embedder:
    models = [MODELS[field] for field in profile_named(profile).shapes]
    peers = [Embedder(os.cpu_count(), models, precision) for precision in ("float32", "bfloat16")]
    return max(peers, key=lambda peer: max(peer_rate(peer, paths) for _ in range(2)))  # the first run warms it up


def main() -> None:
    parser = command_line(__doc__, "hybrid")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("archive", type=Path)
    parser.add_argument(
        "--large", type=int, default=192, help="how many 12-megapixel JPEGs; under 100 need no codebook"
    )
    options = parser.parse_args()
    small = unpack(options.archive)[0]
    photos = sorted(small.iterdir())
    embedder = fastest_peer(options.profile, photos[:BATCH])
    figures = {"profile": options.profile, "pytorch_precision": embedder.precision}
    with tempfile.TemporaryDirectory() as scratch:
        warm, large = Path(scratch, "warm"), Path(scratch, "large")
        warm.mkdir()
        for path in photos[:110]:
            shutil.copy(path, warm)
        make_large(photos, large, options.large)
        for name, folder in (("small", small), ("12_megapixels", large)):
            paths = sorted(folder.iterdir())
            rounds = []
            for number in range(options.rounds):
                theirs = peer_rate(embedder, paths[: 20 * BATCH])
                with regionseek.open(Path(scratch, f"store-{name}-{number}")) as store:
                    our_rate(store, options.profile, warm)
                    rate = our_rate(store, options.profile, folder)
                rounds.append((rate / theirs, rate, theirs))
            _, rate, theirs = sorted(rounds)[len(rounds) // 2]
            megabytes = sum(path.stat().st_size for path in paths) / len(paths) / 1e6
            figures[name] = {"images": len(paths), "megabytes_each": round(megabytes, 2)}
            figures[name] |= {
                "regionseek": round(rate, 1),
                "pytorch": round(theirs, 1),
                "ratio": round(rate / theirs, 2),
                "ratios": [round(ratio, 2) for ratio, _, _ in rounds],
            }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
