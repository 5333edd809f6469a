"""Ingest, from file to searchable, beside PyTorch and OpenVINO pipelines that only embed. Prints JSON.

    python benchmarks/ingest.py corel1k.tar [--profile dinov2] [--cuda]

The peers run the profile's models on as many patches. PyTorch takes the faster of float32 and bfloat16, and OpenVINO
runs in both bfloat16 and int8. With `--cuda`, the only peer is PyTorch on the GPU, in float16.
`cosine` is the mean between a side's global vectors and those of float32.
All use every core and have their models loaded and warm. RegionSeek's time includes regions, keypoints, previews,
durable writes, the codebook and the first search. The large JPEGs are mosaics of the set's photos, at their own
resolution. The sides take turns, and each figure is the median of the rounds.
"""

import json
import os
import random
import shutil
import tempfile
import time
from pathlib import Path
from typing import Protocol

import cuda_peer
import numpy as np
import pytorch_peer
from labelled_sets import command_line, unpack
from PIL import Image
from pytorch_peer import BATCH, MODELS, Model
from real_images import encoders_of

import regionseek
from regionseek_core.features import GLOBAL
from regionseek_core.profiles.profile import Profile
from regionseek_core.profiles.registry import profile_named
from regionseek_core.resources import cpu_count
from regionseek_core.vectors import unit

LARGE = (4032, 3024)


class Peer(Protocol):
    def embed(self, paths: list[Path], /) -> np.ndarray: ...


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


def peer_rate(embedder: Peer, paths: list[Path]) -> float:
    began = time.perf_counter()
    return len(embedder.embed(paths)) / (time.perf_counter() - began)


def cpu_peers(exact: pytorch_peer.Embedder, models: list[Model], photos: list[Path]) -> dict[str, Peer]:
    import openvino_peer  # a machine with a GPU need not have it

    half, some = pytorch_peer.Embedder(cpu_count(), models, "bfloat16"), photos[:BATCH]
    fastest = max(exact, half, key=lambda peer: max(peer_rate(peer, some) for _ in range(2)))  # the first run warms
    peers: dict[str, Peer] = {f"pytorch_{fastest.precision}": fastest}
    for precision in ("bfloat16", "int8"):
        peers[f"openvino_{precision}"] = openvino_peer.Embedder(cpu_count(), models, precision, photos)
    return peers


def cuda_peers(models: list[Model], photos: list[Path]) -> dict[str, Peer]:
    peer = cuda_peer.Embedder(cpu_count(), models)
    peer.embed(photos)  # starts every decoder
    return {"pytorch_cuda": peer}


def load_peers(profile: Profile, photos: list[Path], cuda: bool) -> tuple[dict[str, Peer], dict[str, float]]:
    """The peers by name, and how close each one's vectors are to float32's."""
    models, sample = [MODELS[field] for field in profile.shapes], photos[1 :: len(photos) // BATCH][:BATCH]
    exact = pytorch_peer.Embedder(cpu_count(), models)
    peers = cuda_peers(models, photos) if cuda else cpu_peers(exact, models, photos)
    expected = exact.embed(sample)
    vectors = {name: peer.embed(sample) for name, peer in peers.items()} | {"regionseek": our_vectors(profile, sample)}
    return peers, {
        name: round(float(np.sum(own * expected)) / len(sample) / len(models), 4) for name, own in vectors.items()
    }


def our_vectors(profile: Profile, paths: list[Path]) -> np.ndarray:
    """What the peers compute, from the same pixels: DINOv2's class token, and SigLIP's pooled embedding."""
    encoders, vectors = encoders_of(profile), []
    for path in paths:
        picture = Image.open(path).convert("RGB")
        for field in profile.shapes:
            analysis = encoders.analyse(picture.resize(MODELS[field].size, Image.Resampling.BICUBIC))
            own = analysis.as_image().embedding.fields[field][GLOBAL]
            vectors.append(unit(analysis.segmenter.subject) if field == "dinov2" else own)
    return np.concatenate(vectors).reshape(len(paths), -1)


def main() -> None:
    parser = command_line(__doc__, "hybrid")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cuda", action="store_true", help="run both sides on the GPU; needs onnxruntime-gpu")
    parser.add_argument("archive", type=Path)
    parser.add_argument(
        "--large", type=int, default=192, help="how many 12-megapixel JPEGs; under 100 need no codebook"
    )
    options = parser.parse_args()
    os.environ["REGIONSEEK_DEVICE"] = "cuda" if options.cuda else "cpu"
    small = unpack(options.archive)[0]
    photos = sorted(small.iterdir())
    peers, cosines = load_peers(profile_named(options.profile), photos, options.cuda)
    figures = {"profile": options.profile, "cosine": cosines}
    with tempfile.TemporaryDirectory() as scratch:
        warm, large = Path(scratch, "warm"), Path(scratch, "large")
        warm.mkdir()
        for path in photos[:110]:
            shutil.copy(path, warm)
        make_large(photos, large, options.large)
        for name, folder in (("small", small), ("12_megapixels", large)):
            paths = sorted(folder.iterdir())
            rates = {side: [] for side in ("regionseek", *peers)}
            for number in range(options.rounds):
                for side, peer in peers.items():
                    rates[side].append(peer_rate(peer, paths if options.cuda else paths[: 8 * BATCH]))
                with regionseek.open(Path(scratch, f"store-{name}-{number}")) as store:
                    our_rate(store, options.profile, warm)
                    rates["regionseek"].append(our_rate(store, options.profile, folder))
            megabytes = sum(path.stat().st_size for path in paths) / len(paths) / 1e6
            figures[name] = {
                "images": len(paths),
                "megabytes_each": round(megabytes, 2),
                "images_a_second": {side: round(float(np.median(own)), 1) for side, own in rates.items()},
                "ratios": {
                    side: np.sort(np.divide(rates["regionseek"], rates[side])).round(2).tolist() for side in peers
                },
            }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
