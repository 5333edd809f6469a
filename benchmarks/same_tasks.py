"""The tasks of finding the very same thing, and their measures. Every query is an upload.

The library is 1,200 everyday photos and the wanted things, each of which is rare among them.

product    a catalogue shot finds its 6 shelf photos (mean average precision over 100 hits)
logo       a box on a logo finds the 4 photos of its brand (the same)
crop       a rescaled, recompressed piece of 5% to 25%, at times mirrored or tilted, finds its source (right at rank 1)
inside     a photo finds the collage of which it covers 6% to 20% (the same)
recognise  a phone photo finds its product in a second collection, of catalogue shots (the same)
sure       over the library's searches, about half of them for absent things: the share of present things whose first
           hit is right and passes one threshold, set so that 95% of the first hits that pass are right
half       the F1 of those first hits at a threshold of 0.5
"""

import hashlib
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from labelled_sets import photos_in
from PIL import Image, ImageEnhance, ImageOps, ImageStat

DEPTH = 100
EVERYDAY, CROPS, COLLAGES, LOGO_PHOTOS = 1200, 120, 60, 4
Box = tuple[float, ...]
Answer = Sequence[tuple[str, float]]
"""Ids with their confidences, best first."""


class Query(NamedTuple):
    task: str
    image: bytes
    box: Box | None
    wanted: frozenset[str]  # empty when the thing is absent


class TaskSet(NamedTuple):
    library: dict[str, bytes]
    catalogue: dict[str, bytes]
    queries: list[Query]


def opened(data: bytes) -> Image.Image:
    return Image.open(BytesIO(data)).convert("RGB")


def cut(picture: Image.Image, box: Box) -> Image.Image:
    return picture.crop([round(share * side) for share, side in zip(box, picture.size * 2, strict=True)])


def _named(files: Iterable[bytes]) -> dict[str, bytes]:
    return {hashlib.sha256(data).hexdigest()[:12]: data for data in files}


def _jpeg(picture: Image.Image, quality: int) -> bytes:
    picture.save(output := BytesIO(), "JPEG", quality=quality)
    return output.getvalue()


def _scaled(picture: Image.Image, factor: float) -> Image.Image:
    return picture.resize([round(side * factor) for side in picture.size], Image.Resampling.BICUBIC)


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _piece(data: bytes, chance: random.Random) -> bytes:
    """Of three random pieces, the one with most contrast, so that a person could place it."""
    picture, edit = opened(data), chance.random()
    if edit < 0.2:
        picture = picture.rotate(chance.choice((-1, 1)) * chance.uniform(4, 15), Image.Resampling.BICUBIC)
    side = chance.uniform(0.05, 0.25) ** 0.5
    corners = [[chance.uniform(0.08, 0.92 - side) for _ in "xy"] for _ in range(3)]
    pieces = (cut(picture, (x, y, x + side, y + side)) for x, y in corners)
    piece = max(pieces, key=lambda each: ImageStat.Stat(each.convert("L")).stddev[0])
    piece = _scaled(ImageOps.mirror(piece) if edit > 0.8 else piece, chance.uniform(1, 2.5))
    return _jpeg(ImageEnhance.Brightness(piece).enhance(chance.uniform(0.8, 1.2)), chance.randint(50, 85))


def _collage(data: bytes, backdrop: bytes, chance: random.Random) -> bytes:
    page, photo = _scaled(opened(backdrop), 2), opened(data)
    photo = _scaled(photo, (chance.uniform(0.06, 0.2) * page.width * page.height / (photo.width * photo.height)) ** 0.5)
    photo.thumbnail(page.size)
    page.paste(photo, (chance.randint(0, page.width - photo.width), chance.randint(0, page.height - photo.height)))
    return _jpeg(page, 75)


def _by_label(archive: Path, prefix: str = "") -> dict[str, list[tuple[bytes, Box]]]:
    """The photos with a single label, each with its largest box."""
    groups = defaultdict(list)
    for name, data, objects in sorted(photos_in(archive)):
        if name.startswith(prefix) and len({each["label"] for each in objects}) == 1:
            groups[objects[0]["label"]].append((data, tuple(max((each["box"] for each in objects), key=_area))))
    return dict(sorted(groups.items()))


def draw(folder: Path, seed: int) -> TaskSet:
    """`folder` holds voc.tar, logos.tar and products.tar."""
    chance, queries = random.Random(seed), []
    photos = [data for _, data, _ in sorted(photos_in(folder / "voc.tar"))]
    chance.shuffle(photos)
    library, spare, catalogue = photos[:EVERYDAY], iter(photos[EVERYDAY:]), []

    def ask(task: str, image: bytes, wanted: Iterable[bytes] = (), box: Box | None = None) -> None:
        queries.append(Query(task, image, box, frozenset(_named(wanted))))

    for source in photos[:CROPS]:
        ask("crop", _piece(source, chance), [source])
        ask("crop", _piece(next(spare), chance))
    for photo in (next(spare) for _ in range(COLLAGES)):
        library.append(_collage(photo, next(spare), chance))
        ask("inside", photo, library[-1:])
        ask("inside", next(spare))
    for number, shots in enumerate(_by_label(folder / "logos.tar").values()):
        chance.shuffle(shots)
        kept = [data for data, _ in shots[:LOGO_PHOTOS]] if number % 4 else []  # every fourth brand is absent
        library += kept
        for data, box in [shot for shot in shots[LOGO_PHOTOS:] if _area(shot[1]) > 0.02][: 10 if kept else 25]:
            ask("logo", data, kept, box)
    shots, shelves, phones = (_by_label(folder / "products.tar", kind) for kind in ("catalogue", "shelf", "phone"))
    for label, [(shot, _)] in shots.items():
        library += (shelf := [data for data, _ in shelves[label]])
        catalogue.append(shot)
        ask("product", shot, shelf)
        for data, _ in phones[label]:
            ask("recognise", data, [shot])
    return TaskSet(_named(library), _named(catalogue), queries)


def first_hits(queries: Sequence[Query], answers: Sequence[Answer]) -> np.ndarray:
    """For each search of the library: its first hit's confidence, whether that is right, and whether any could be."""
    pairs = zip(queries, answers, strict=True)
    return np.array([(a[0][1], a[0][0] in q.wanted, bool(q.wanted)) for q, a in pairs if q.task != "recognise"])


def figures(queries: Sequence[Query], answers: Sequence[Answer]) -> dict[str, float]:
    scores = defaultdict(list)
    for query, answer in zip(queries, answers, strict=True):
        right = np.array([name in query.wanted for name, _ in answer])
        if query.task in ("product", "logo") and query.wanted:
            scores[query.task].append((right.cumsum() / np.arange(1, len(right) + 1))[right].sum() / len(query.wanted))
        elif query.wanted:
            scores[query.task].append(right[0])
    confidences, right, present = first_hits(queries, answers).T
    passing = confidences >= confidences[:, None]  # at each threshold
    precise = passing @ right >= 0.95 * passing.sum(axis=1)
    means = {task: np.mean(values) for task, values in scores.items()}
    means["sure"] = (passing @ right)[precise].max(initial=0) / present.sum()
    means["half"] = 2 * right[confidences >= 0.5].sum() / ((confidences >= 0.5).sum() + present.sum())
    return {task: round(float(value), 3) for task, value in means.items()}
