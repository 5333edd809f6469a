"""The SigLIP 2 field, which reads text: regions of the patch tokens, each pooled through the model's own head."""

import threading
from dataclasses import dataclass

from PIL.Image import Image

from regionseek_core.codebook.projection import Projected
from regionseek_core.features import GLOBAL, REGIONS, Arrays, Features, Floats
from regionseek_core.fields.bounds import bounds
from regionseek_core.fields.field import Field, Segmentation
from regionseek_core.fields.token_regions import cluster, coverage, extents, resampled
from regionseek_core.models.options import ModelOptions
from regionseek_core.models.siglip2 import GRID, ImageTower, TextTower
from regionseek_core.vectors import unit

WIDTH = 768
REGION_COUNT = 16


@dataclass(frozen=True)
class _Analysis:
    model: ImageTower
    attention: Floats
    tokens: Floats  # (patches, width)

    def segment(self) -> Segmentation:
        members = cluster(self.tokens - self.tokens.mean(axis=0), REGION_COUNT)
        masks = extents(members.reshape(-1, GRID, GRID), unit(members @ self.tokens))
        return Segmentation(self._pool(members), bounds(masks), masks)

    def query(self, boxes: Floats) -> Segmentation:
        if not len(boxes):
            return self.segment()
        covered = coverage(boxes, GRID, GRID)
        return Segmentation(self._pool(covered.reshape(len(boxes), -1)), boxes, covered > 0)

    def pool(self, regions: Segmentation, boxed: bool) -> Arrays:
        shares = resampled(regions.pooling_weights(), GRID, GRID)
        features = self._pool(shares.reshape(len(shares), -1))
        return {GLOBAL: features.global_embedding, REGIONS: features.regions}

    def _pool(self, shares: Floats) -> Features:
        global_embedding, regions = self.model.embed(self.attention, self.tokens, shares)
        return Features(unit(global_embedding), unit(regions), shares.mean(axis=1))


class _Encoder:
    def __init__(self, options: ModelOptions) -> None:
        self._options, self._images = options, ImageTower(options)
        self._words: TextTower | None = None  # three times the image tower's size, and of no use to a queue's worker
        self._loading = threading.Lock()

    def analyse(self, picture: Image) -> _Analysis:
        return _Analysis(self._images, *self._images.look(picture))

    def embed_text(self, text: str) -> Floats:
        with self._loading:
            self._words = words = self._words or TextTower(self._options)
        return unit(words.embed(text))


# With fewer dimensions, a thing that is rare in the collection falls outside the projection.
SIGLIP2_FIELD = Field("siglip2", _Encoder, Projected(WIDTH, dimensions=384, whiten=False), reads_text=True)
