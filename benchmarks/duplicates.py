"""Precision and recall of `find_duplicates`, on real photos and copies made from some of them.

usage: python benchmarks/duplicates.py SET.tar [--photos N] [--profile NAME] [--store DIR]

A third of the photos get one to three copies each. Both figures are over pairs of images: two images are a true pair if
they stem from one photo, and a found pair if they are in one group. Photos that the set itself holds twice count as
errors, and are listed with the others.
"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from io import BytesIO
from itertools import combinations, islice
from pathlib import Path

from edits import EDITS
from labelled_sets import photos_in
from PIL import Image

import regionseek

KINDS = ("resized", "recompressed", "cropped", "all")  # beside those of edits.py
FILTERS = (Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS)
SCALES, QUALITIES, MOST_CROP = (0.35, 1.5), (20, 80), 0.1  # the crop is of each of the four sides


def copy_of(data: bytes, kind: str, chance: random.Random) -> bytes:
    picture, output = Image.open(BytesIO(data)).convert("RGB"), BytesIO()
    if kind not in KINDS:
        picture = EDITS[kind](picture)
    if kind in ("cropped", "all"):
        left, top, right, bottom = (round(side * chance.uniform(0, MOST_CROP)) for side in picture.size * 2)
        picture = picture.crop((left, top, picture.width - right, picture.height - bottom))
    if kind in ("resized", "all"):
        scale = chance.uniform(*SCALES)
        picture = picture.resize((round(picture.width * scale), round(picture.height * scale)), chance.choice(FILTERS))
    quality = chance.randint(*QUALITIES) if kind in ("recompressed", "all") else 90
    picture.save(output, chance.choice(("JPEG", "JPEG", "WEBP")), quality=quality)
    return output.getvalue()


def with_copies(archive: Path, photos: int | None) -> Iterator[tuple[str, bytes]]:
    """Ids are `photo/kind`."""
    for name, data, _ in islice(photos_in(archive), photos):
        chance = random.Random(f"images/{name}")
        yield f"{name}/original", data
        for kind in chance.sample(sorted({*KINDS, *EDITS}), chance.randint(1, 3)) if chance.random() < 1 / 3 else ():
            yield f"{name}/{kind}", copy_of(data, kind, chance)


def pairs(groups: list[list[str]]) -> set[tuple[str, str]]:
    return {pair for group in groups for pair in combinations(sorted(group), 2)}


def measure(collection: regionseek.Collection) -> dict[str, object]:
    families = defaultdict(list)
    for image in collection.list():
        families[image.id.partition("/")[0]].append(image.id)
    started = time.process_time()
    groups = [[image.id for image in group] for group in collection.find_duplicates()]
    seconds = time.process_time() - started
    found, true = pairs(groups), pairs([*families.values()])
    confused = {tuple(image.partition("/")[0] for image in pair) for pair in found - true}
    return {
        "images": collection.count(),
        "true_pairs": len(true),
        "precision": round(len(found & true) / max(1, len(found)), 4),
        "recall": round(len(found & true) / len(true), 4),
        "cpu_ms_an_image": round(1000 * seconds / collection.count(), 1),
        "missed": Counter(
            kind for pair in true - found for image in pair if (kind := image.partition("/")[2]) != "original"
        ),
        "confused": sorted(confused),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--photos", type=int, help="use only the first so many")
    parser.add_argument("--profile", default="hybrid")
    parser.add_argument("--store", type=Path, help="keep the indexed collection here between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, regionseek.open(options.store or scratch) as store:
        name = f"{options.archive.stem}-{options.photos or 'all'}-{options.profile}"
        collection = store.create_collection(name, options.profile, exist_ok=True)
        known = {image.id for image in collection.list()}
        images = with_copies(options.archive, options.photos)
        collection.add_many({"id": name, "image": data} for name, data in images if name not in known)
        collection.wait()
        print(json.dumps(measure(collection)))


if __name__ == "__main__":
    main()
