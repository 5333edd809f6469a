"""A profile with its encoders loaded: from pictures and words to embeddings."""

import unicodedata
from collections.abc import Callable, Sequence
from concurrent.futures import Future, as_completed
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PIL.Image import Image

from regionseek_core.features import GLOBAL, REGIONS, Arrays, Embedding, Floats, grouped, within
from regionseek_core.fields.field import Encoder, Pooler, RecallingEncoder, Segmentation, Segmenter, TextEncoder
from regionseek_core.models.options import ModelOptions
from regionseek_core.profiles.profile import Profile

Start = Callable[[Callable[[], Pooler]], Future[Pooler]]
"""Runs a later field's pass, at once or on another thread."""


def at_once(analyse: Callable[[], Pooler]) -> Future[Pooler]:
    done: Future[Pooler] = Future()
    done.set_result(analyse())
    return done


class Embedded(NamedTuple):
    embedding: Embedding
    regions: Segmentation


class Analysis(NamedTuple):
    """Every field's pass over one picture."""

    names: Sequence[str]
    segmenter: Segmenter
    poolers: Sequence[Future[Pooler]]  # some may still be running

    def as_image(self) -> Embedded:
        """The picture as it is stored in a collection."""
        return self._pooled(self.segmenter.segment(), boxed=False)

    def as_query(self, boxes: Floats) -> Embedded:
        """One region for each of the (n, 4) boxes, or the picture's own regions when n is 0."""
        return self._pooled(self.segmenter.query(boxes), boxed=len(boxes) > 0)

    def _pooled(self, regions: Segmentation, boxed: bool) -> Embedded:
        pooled = {pooler: pooler.result().pool(regions, boxed) for pooler in as_completed(self.poolers)}
        arrays = [regions.arrays(), *(pooled[pooler] for pooler in self.poolers)]
        if regions.redraw and (later := [each[REGIONS] for each in arrays[1:] if REGIONS in each]):
            masks, boxes = regions.redraw(later)
            regions = replace(regions, masks=masks, boxes=boxes)
        return Embedded(Embedding(dict(zip(self.names, arrays, strict=True)), regions.features.areas), regions)


class LoadedProfile:
    def __init__(self, profile: Profile, segmenter: Encoder[Segmenter], poolers: Sequence[Encoder[Pooler]]) -> None:
        self._profile, self._segmenter, self._poolers = profile, segmenter, poolers

    @classmethod
    def load(cls, profile: Profile, options: ModelOptions) -> LoadedProfile:
        return cls(profile, profile.fields[0].load(options), [field.load(options) for field in profile.fields[1:]])

    def analyse(self, picture: Image, start: Start = at_once) -> Analysis:
        poolers = [start(partial(encoder.analyse, picture)) for encoder in self._poolers]
        return Analysis(self._profile.field_names, self._segmenter.analyse(picture), poolers)

    def keep(self, analysis: Analysis, image: Embedding) -> Arrays:
        """What `recall` needs. It is empty if no encoder keeps anything."""
        encoders = self._segmenter, *self._poolers
        passes = analysis.segmenter, *(pooler.result() for pooler in analysis.poolers)
        kept = {
            name: encoder.keep(own, image.fields[name])
            for name, encoder, own in zip(analysis.names, encoders, passes, strict=True)
            if isinstance(encoder, RecallingEncoder)
        }
        return grouped(**kept)

    def recall(self, picture: Image, kept: Arrays) -> Analysis:
        """An analysis that is good enough for boxes. Only the encoders that kept nothing look at the picture."""

        def recalled(name: str, encoder: Encoder[Any]) -> Any:
            if isinstance(encoder, RecallingEncoder) and (own := within(kept, name)):
                return encoder.recall(picture, own)
            return encoder.analyse(picture)

        names = self._profile.field_names
        later = [at_once(partial(recalled, *field)) for field in zip(names[1:], self._poolers, strict=True)]
        return Analysis(names, recalled(names[0], self._segmenter), later)

    def embed_text(self, text: str) -> Embedding:
        """Words as one region, scaled to score 1 at even odds. They are zero in the fields that cannot read them."""
        fields = {}
        for field, encoder in zip(self._profile.fields, (self._segmenter, *self._poolers), strict=True):
            if field.projected:
                vector = np.zeros(field.projected.width, np.float32)
                if field.reads_text and isinstance(encoder, TextEncoder):
                    vector = encoder.embed_text(unicodedata.normalize("NFKC", text)) / np.float32(field.text_threshold)
                fields[field.name] = {GLOBAL: vector, REGIONS: vector[None]}
        return Embedding(fields, np.ones(1, np.float32))
