"""The default profile: regions of DINOv2's patch tokens, the main subject first."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from regionseek_core.codebook.space import unit
from regionseek_core.features import Description, Features, Floats
from regionseek_core.models.dinov2 import Dinov2
from regionseek_core.profiles.bounds import bounds
from regionseek_core.profiles.profile import ModelOptions, Profile
from regionseek_core.profiles.token_regions import (
    centrality,
    cluster,
    coverage,
    extents,
    foreground,
    patch_grid,
)

PATCHES = 340  # as many as keep ingest at 2.5 times the speed of PyTorch on 256
REGIONS = 16
CONTEXT = 0.2  # attention mixes the whole picture into every token; this much of their mean is taken out of a region
MEAN_TOKEN = 0.6  # its length in the scene vector, against the class token's 1

_LEAST_COVER = np.float32(1e-9)  # a box too thin for float32 covers nothing


@dataclass(frozen=True)
class _Analysis:
    subject: Floats  # the class token
    tokens: Floats  # (patches, width) of unit length
    grid: tuple[int, int]

    def description(self) -> Description:
        members = cluster(self.tokens, REGIONS)
        vectors, members = unit(members @ self.tokens), members.reshape(-1, *self.grid)
        order = np.argsort(-centrality(members) * (vectors @ self.subject), kind="stable")
        vectors, members = vectors[order], members[order]
        masks = extents(members, vectors)
        return Description(self._features(vectors, members), bounds(masks), masks)

    def query(self, boxes: Floats) -> Description:
        if not len(boxes):
            return self.description()
        covered = coverage(boxes, *self.grid)
        shares = foreground(self.tokens, covered.reshape(len(boxes), -1) + _LEAST_COVER)
        return Description(self._features(unit(shares @ self.tokens), covered + _LEAST_COVER), boxes, covered > 0)

    def _features(self, vectors: Floats, covered: Floats) -> Features:
        mean = unit(self.tokens.mean(axis=0))
        scene = unit(self.subject) + MEAN_TOKEN * mean
        return Features(unit(scene), unit(vectors - CONTEXT * mean), covered.mean(axis=(1, 2)))


class _Describer:
    def __init__(self, options: ModelOptions) -> None:
        self._model = Dinov2(options)

    def analyse(self, picture: Image.Image) -> _Analysis:
        grid = patch_grid(picture, PATCHES)
        subject, tokens = self._model.look(picture, *grid)
        return _Analysis(subject.copy(), unit(tokens.reshape(-1, len(subject))), grid)


DINOV2 = Profile(
    name="dinov2",
    version="1",
    load=_Describer,
    methods=("adaptive", "drm", "firm", "irm", "srm", "global"),
    projected_dimensions=128,
)
