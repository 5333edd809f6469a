"""The SigLIP 2 field, which reads text: regions of the patch tokens, each pooled through the model's own head."""

import threading
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from regionseek_core.codebook.projection import Projected
from regionseek_core.features import GLOBAL, REGIONS, Arrays, Features, Floats
from regionseek_core.fields import token_codes
from regionseek_core.fields.bounds import bounds
from regionseek_core.fields.field import Field, Segmentation
from regionseek_core.fields.token_regions import cluster, coverage, extents, resampled
from regionseek_core.models.options import ModelOptions
from regionseek_core.models.siglip2 import GRID, HEADS, ImageTower, TextTower
from regionseek_core.vectors import unit
from regionseek_core.verification.windows import WINDOWS, pack, window_boxes

WIDTH = 768
REGION_COUNT = 16

_VARIED_NOUNS = (
    *("doctor", "crowd", "elephant", "rabbit", "fish", "beetle", "tractor", "helicopter", "desk", "lamp", "window"),
    *("laptop", "kettle", "spoon", "pizza", "lemon", "jacket", "shoe", "book", "logo", "toy", "guitar", "hammer"),
    *("castle", "street", "kitchen", "tree", "mountain", "river", "cloud", "party", "pattern"),
)


@dataclass(frozen=True)
class _Analysis:
    model: ImageTower
    attention: Floats
    tokens: Floats  # (patches, width)
    whole: Floats | None = None  # the exact global embedding, beside recalled tokens: it rests on too few of them

    def segment(self) -> Segmentation:
        members = cluster(self.tokens - self.tokens.mean(axis=0), REGION_COUNT)
        shares = members.reshape(-1, GRID, GRID)
        masks = extents(shares, unit(members @ self.tokens))
        return self._own(shares, bounds(masks), masks, None)

    def query(self, boxes: Floats) -> Segmentation:
        if not len(boxes):
            return self.segment()
        covered = coverage(boxes, GRID, GRID)
        return self._own(covered, boxes, covered > 0, boxes)

    def pool(self, regions: Segmentation, boxed: bool) -> Arrays:
        shares = resampled(regions.pooling_weights(), GRID, GRID).reshape(-1, GRID * GRID)
        # With no attention a small logo drowns in its region, and with all of it the region shows the whole picture.
        weights = shares * np.sqrt(self.attention)[:, None]
        return self._embed(weights, regions.boxes if boxed else None, finished=0)

    def _own(self, shares: Floats, boxes: Floats, masks: NDArray[np.bool_], given: Floats | None) -> Segmentation:
        """As a profile's first field, it pools each region evenly and through the whole head."""
        flat = shares.reshape(len(shares), -1)
        arrays = self._embed(np.broadcast_to(flat, (HEADS, *flat.shape)), given, finished=len(flat))
        features = Features(arrays.pop(GLOBAL), arrays.pop(REGIONS), flat.mean(axis=1))
        return Segmentation(features, boxes, masks, extra=arrays)

    def _embed(self, weights: Floats, boxes: Floats | None, finished: int) -> Arrays:
        """Embed the picture, the regions that have these (HEADS, regions, patches) weights, and the windows.

        The windows are the picture's, (windows, width), or those of a query's boxes, (boxes, windows, width).
        """
        frames = window_boxes() if boxes is None else np.stack([window_boxes(box) for box in boxes])
        windows = coverage(frames.reshape(-1, 4), GRID, GRID).reshape(-1, GRID * GRID)
        attention, end = self.attention[:, None], 1 + weights.shape[1]
        vectors = self.model.embed(self.tokens, np.hstack([attention, weights, windows * attention]), 1 + finished)
        packed = pack(vectors[end:]).reshape(*frames.shape[:-1], -1)
        whole = unit(vectors[0]) if self.whole is None else self.whole
        return {GLOBAL: whole, REGIONS: unit(vectors[1:end]), WINDOWS: packed}


class _Encoder:
    def __init__(self, options: ModelOptions) -> None:
        self._options, self._images = options, ImageTower(options)
        self._words: tuple[TextTower, Floats] | None = None  # loaded late: it is three times the image tower's size
        self._loading = threading.Lock()

    def analyse(self, picture: Image) -> _Analysis:
        return _Analysis(self._images, *self._images.look(picture))

    def keep(self, analysis: _Analysis, stored: Arrays) -> Arrays:
        logits = np.log(analysis.attention + np.finfo(np.float32).tiny).astype(np.float16)
        return token_codes.encode(analysis.tokens) | {"logits": logits, GLOBAL: stored[GLOBAL]}

    def recall(self, picture: Image, kept: Arrays) -> _Analysis:
        attention = np.exp(kept["logits"], dtype=np.float32)
        return _Analysis(self._images, attention, token_codes.decode(kept), kept[GLOBAL])

    def embed_text(self, text: str) -> Floats:
        """What all texts share is taken out, since it favours the same images whatever the words are."""
        with self._loading:
            if self._words is None:
                tower = TextTower(self._options)
                shared = unit(np.sum([unit(tower.embed(f"a photo of a {noun}")) for noun in _VARIED_NOUNS], axis=0))
                self._words = tower, shared
            tower, shared = self._words
        vector = unit(tower.embed(text))
        return vector - (vector @ shared) * shared


# With fewer dimensions, words for a thing that is rare in the collection fall outside the projection.
SIGLIP2_FIELD = Field("siglip2", _Encoder, Projected(WIDTH, dimensions=384), reads_text=True, text_threshold=0.125)
