"""The classic profiles' speed by the wall clock: ingest, and a round of feedback over 10,000 images."""

import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from mga import VIEWS
from PIL import Image

import regionseek

IMAGES, SESSIONS, ROUNDS = 10_000, 50, 3
PAGES = {"classic-drm": 50, "classic-firm": 30, "classic-irurf": 30}


def measure(folders: Sequence[Path], scratch: Path) -> dict:
    """Ingest is timed on the first folder, from file to searchable, including the training of the codebook."""
    photos = [path for folder in folders for path in sorted(folder.iterdir())]
    crops = write_crops(photos, scratch / "crops")
    figures = {}
    for profile, page in PAGES.items():
        with regionseek.open(scratch / profile) as store:
            warm = store.create_collection("warm", profile)
            warm.add(photos[0])
            warm.wait()
            small, started = store.create_collection("small", profile), time.perf_counter()
            small.add_folder(folders[0])
            rate = small.wait().ready / (time.perf_counter() - started)
            large = store.create_collection("large", profile)
            large.add_folder(crops)
            large.wait()
            median, slow = 1000 * np.percentile(round_seconds(large, page, exhaustive=False), [50, 95])
            figures[profile] = {
                "images a second": rate,
                "round, median ms": median,
                "round, 95th percentile ms": slow,
                "exhaustive round, median ms": 1000 * np.median(round_seconds(large, page, exhaustive=True)),
            }
    return figures


def write_crops(photos: Sequence[Path], folder: Path) -> Path:
    """The photos, and then crops of them, named by their number."""
    folder.mkdir()
    for number, (view, photo) in enumerate(islice(cycle((view, photo) for view in VIEWS for photo in photos), IMAGES)):
        with Image.open(photo) as image:
            image.crop(tuple(np.multiply(view, image.size * 2))).save(folder / f"{number}.jpg", quality=90)
    return folder


def round_seconds(collection: regionseek.Collection, page: int, exhaustive: bool) -> list[float]:
    """Every third hit is called relevant, which no feature explains, so FeatureBoost does its full work."""
    seconds = []
    for number in range(0, IMAGES, IMAGES // SESSIONS):
        session = collection.start_session(image_id=f"{number}.jpg", limit=page, exhaustive=exhaustive)
        hits = session.hits
        for _ in range(ROUNDS):
            relevant, irrelevant, started = hits[::3], hits[1::3] + hits[2::3], time.perf_counter()
            hits = session.feedback(relevant, irrelevant)
            seconds.append(time.perf_counter() - started)
        session.finish()  # so that DRM's later rounds pay for a prediction too
    return seconds[ROUNDS:]  # the first session loads the kernels
