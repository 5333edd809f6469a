"""The DINOv2 field: regions of DINOv2's patch tokens, the main subject first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from regionseek_core.codebook.projection import Projected
from regionseek_core.features import Arrays, Features, Floats
from regionseek_core.fields import token_codes
from regionseek_core.fields.bounds import bounds
from regionseek_core.fields.field import Field, Segmentation
from regionseek_core.fields.outlines import edge_strengths, outlines
from regionseek_core.fields.token_regions import centrality, cluster, coverage, extents, foreground, patch_grid
from regionseek_core.models.dinov2 import Dinov2
from regionseek_core.models.options import ModelOptions
from regionseek_core.vectors import unit

WIDTH = 384
PATCHES = 340  # more find smaller things, and take longer
REGIONS = 16
CONTEXT = 0.2  # attention mixes the whole picture into every token; this much of their mean is taken out of a region
MEAN_TOKEN = 0.6  # its length in the global embedding, against the class token's 1

_LEAST_COVER = np.float32(1e-9)  # a box too thin for float32 covers nothing


@dataclass(frozen=True)
class _Analysis:
    subject: Floats  # the class token
    tokens: Floats  # (patches, width) of unit length
    grid: tuple[int, int]
    picture: Image.Image

    def segment(self) -> Segmentation:
        members = cluster(self.tokens, REGIONS)
        vectors, members = unit(members @ self.tokens), members.reshape(-1, *self.grid)
        order = np.argsort(-centrality(members) * (vectors @ self.subject), kind="stable")
        vectors, members = vectors[order], members[order]

        def redraw(later: Sequence[Floats]) -> tuple[NDArray[np.bool_], Floats]:
            edges = edge_strengths(self.picture, *self.grid)
            return outlines(members, vectors @ unit(self.subject), edges, [vectors, *later])

        masks = extents(members, vectors)
        return Segmentation(self._features(vectors, members), bounds(masks), masks, members, redraw=redraw)

    def query(self, boxes: Floats) -> Segmentation:
        if not len(boxes):
            return self.segment()
        covered = coverage(boxes, *self.grid)
        shares = foreground(self.tokens, covered.reshape(len(boxes), -1) + _LEAST_COVER)
        features = self._features(unit(shares @ self.tokens), covered + _LEAST_COVER)
        return Segmentation(features, boxes, covered > 0, shares.reshape(covered.shape))

    def _features(self, vectors: Floats, covered: Floats) -> Features:
        mean = unit(self.tokens.mean(axis=0))
        global_embedding = unit(self.subject) + MEAN_TOKEN * mean
        return Features(unit(global_embedding), unit(vectors - CONTEXT * mean), covered.mean(axis=(1, 2)))


class _Encoder:
    def __init__(self, options: ModelOptions) -> None:
        self._model = Dinov2(options)

    def analyse(self, picture: Image.Image) -> _Analysis:
        grid = patch_grid(picture, PATCHES)
        subject, tokens = self._model.look(picture, *grid)
        return _Analysis(subject.copy(), unit(tokens.reshape(-1, len(subject))), grid, picture)

    def keep(self, analysis: _Analysis, stored: Arrays) -> Arrays:
        return token_codes.encode(analysis.tokens) | {"subject": analysis.subject, "grid": np.array(analysis.grid)}

    def recall(self, picture: Image.Image, kept: Arrays) -> _Analysis:
        rows, columns = kept["grid"].tolist()
        return _Analysis(kept["subject"], unit(token_codes.decode(kept)), (rows, columns), picture)


DINOV2_FIELD = Field("dinov2", _Encoder, Projected(WIDTH, dimensions=128))
