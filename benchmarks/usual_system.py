"""What teams build now: one vector for each image, crops for boxes, and a vector database's formulas for feedback.

It answers the same calls as a collection, so that the same tasks score it.
"""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from pytorch_peer import MODELS, USUAL_DINOV2, Embedder

RIVALS = {"dinov2": USUAL_DINOV2, "siglip2": MODELS["siglip2"]}
SEARCHES = ("plain", "expansion", "minimum")
_EXPANSION = 10
# The weights of the query, the relevant and the irrelevant: the textbook's, and two that trust the judgements more.
_ROCCHIO = {"rocchio": (1.0, 0.75, 0.15), "rocchio_firm": (0.25, 1.0, 0.5), "rocchio_firmest": (0.1, 1.0, 0.8)}
FEEDBACKS = (*_ROCCHIO, "average_vector", "best_score")


class Hit(NamedTuple):
    id: str
    score: float
    confidence: float = 0.0  # it has none


class Vectors:
    def __init__(self, folder: Path, model: str) -> None:
        threads = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count())
        self._folder, self._embedder = folder, Embedder(threads, [RIVALS[model]])
        self.ids = sorted(path.name for path in folder.iterdir())
        self.row = {name: row for row, name in enumerate(self.ids)}
        saved = folder.with_name(f"usual-{model}.npy")
        if not saved.exists():
            np.save(saved, self._embedder.embed([folder / name for name in self.ids]))
        self.matrix = np.load(saved)
        self.crop = cache(self._crop)

    def of(self, names: list[str]) -> np.ndarray:
        return self.matrix[[self.row[name] for name in names]]

    def _crop(self, name: str, box: tuple[float, ...]) -> np.ndarray:
        picture = Image.open(self._folder / name)
        return self._embedder.embed([picture.crop(tuple(np.multiply(box, picture.size * 2)))], lambda crop: crop)[0]

    def ranked(self, scores: np.ndarray, excluded: set[str], limit: int) -> list[Hit]:
        best = np.argsort(-scores, kind="stable")[: limit + len(excluded)]
        return [Hit(self.ids[row], float(scores[row])) for row in best if self.ids[row] not in excluded][:limit]


class UsualCollection:
    def __init__(self, vectors: Vectors, formula: str) -> None:
        self.vectors, self.formula = vectors, formula

    def search(self, image_id: str, limit: int, boxes: list[tuple[float, ...]] = ()) -> list[Hit]:
        """Several crops are averaged, or with `minimum` an image takes the lowest of its scores."""
        vectors = self.vectors
        parts = np.stack([vectors.crop(image_id, box) for box in boxes]) if boxes else vectors.of([image_id])
        each = vectors.matrix @ parts.T
        scores = each.min(axis=1) if self.formula == "minimum" else each.mean(axis=1)
        if self.formula == "expansion":
            nearest = [hit.id for hit in vectors.ranked(scores, {image_id}, _EXPANSION)]
            scores = vectors.matrix @ (parts.mean(axis=0) + vectors.of(nearest).mean(axis=0))
        return vectors.ranked(scores, {image_id}, limit)

    def start_session(self, image_id: str, limit: int) -> UsualSession:
        return UsualSession(self, image_id, limit)


class UsualSession:
    def __init__(self, collection: UsualCollection, image_id: str, limit: int) -> None:
        self._vectors, self._formula, self._query, self._limit = collection.vectors, collection.formula, image_id, limit
        self._liked, self._disliked = list[str](), list[str]()
        self.hits = collection.search(image_id, limit)

    def feedback(self, relevant: list[str], irrelevant: list[str]) -> None:
        self._liked += relevant
        self._disliked += irrelevant
        self.hits = self._vectors.ranked(self._scores(), {self._query, *self._liked, *self._disliked}, self._limit)

    def _scores(self) -> np.ndarray:
        vectors = self._vectors
        good, bad = vectors.of([self._query, *self._liked]), vectors.of(self._disliked)
        if self._formula in _ROCCHIO:
            means = [group.sum(axis=0) / max(1, len(group)) for group in (good[:1], good[1:], -bad)]
            return vectors.matrix @ (np.float32(_ROCCHIO[self._formula]) @ np.stack(means))
        if self._formula == "average_vector":
            return vectors.matrix @ (2 * good.mean(axis=0) - (bad if len(bad) else good).mean(axis=0))
        best, worst = ((vectors.matrix @ group.T).max(axis=1, initial=-1) for group in (good, bad))
        return np.where(best > worst, best + 1, -worst - 1)  # Qdrant squashes both, which keeps this order
