"""Gathering all that a profile's fields can say on whether each candidate holds a query's very thing."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from regionseek_core.features import GLOBAL, REGIONS, Embedding, Floats, Gathered, Ints, Runs, gathered
from regionseek_core.keypoints.extraction import Keypoints
from regionseek_core.keypoints.matching import Matches, match_each, runs_of
from regionseek_core.keypoints.stored import KEYPOINTS, keypoints_of
from regionseek_core.verification.everyday import everyday
from regionseek_core.verification.hues import hue_histograms
from regionseek_core.verification.likeness import Likeness, Views, by_regions, by_windows, probes_of
from regionseek_core.verification.windows import WINDOWS

_SIGLIP = "siglip2"  # the field that `everyday` describes
# Against the likeness's 1:
_SHAPE = 0.1  # the first field's cosine for the main region, where SigLIP 2 gives the likeness
_HUES = 0.12
_ALIGNED_COLOUR = 0.12


class Look(NamedTuple):
    """What SigLIP 2 sees in a thing, in the form that `Everyday.particular` gives."""

    windows: Floats
    probes: Floats
    commonness: float


class Thing(NamedTuple):
    """What a query asks for: a whole picture, or one of the boxes on it."""

    embedding: Embedding
    box: int | None
    keypoints: Keypoints | None
    look: Look | None

    @classmethod
    def of(cls, embedding: Embedding, box: int | None) -> Thing:
        arrays = embedding.fields.get(KEYPOINTS)
        return cls(embedding, box, keypoints_of(arrays, box) if arrays else None, _look(embedding, box))

    def regions(self, field: str) -> Floats:
        """The main one is first."""
        regions = self.embedding.fields[field][REGIONS]
        return (regions if self.box is None else regions[self.box : self.box + 1]).astype(np.float32)

    def commonness(self) -> float | None:
        return self.look.commonness if self.look else None


def _look(embedding: Embedding, box: int | None) -> Look | None:
    """As a first field, SigLIP 2 pools regions in a way that windows cannot meet, so then none is a probe."""
    if WINDOWS not in (own := embedding.fields.get(_SIGLIP, {})):
        return None
    known, subject = everyday(), None
    windows = known.particular((own[WINDOWS] if box is None else own[WINDOWS][box]).astype(np.float32), known.window)
    if next(iter(embedding.fields)) != _SIGLIP:
        subject = known.particular(own[REGIONS][box or 0].astype(np.float32), known.region)
    probes = probes_of(windows, subject)
    return Look(windows, probes, known.commonness(probes))


class Evidence(NamedTuple):
    likeness: Likeness
    details: Floats  # (candidates,) what shape and colour add to the likeness; they only order near-equals
    matches: Matches | None  # None without keypoints

    def take(self, positions: Ints) -> Evidence:
        scores, between, commonness = self.likeness
        likeness = Likeness(scores[positions], between[positions][:, positions], commonness)
        return Evidence(likeness, self.details[positions], self.matches.take(positions) if self.matches else None)


class Candidates:
    """At least one stored image, ready to be compared with each thing in a query."""

    def __init__(self, fields: Gathered, keypoints: Sequence[Keypoints] = ()) -> None:
        """`keypoints` serve where the profile stores none."""
        self._fields, self._first = fields, next(iter(fields))
        self._keypoints: Mapping[str, Runs] = runs_of(keypoints) if keypoints else fields.get(KEYPOINTS, {})

    @classmethod
    def of(cls, embeddings: Sequence[Embedding]) -> Candidates:
        return cls(gathered(embeddings))

    def evidence(self, thing: Thing) -> Evidence:
        likeness, details = self._likeness(thing)
        if thing.keypoints is None or not self._keypoints:
            return Evidence(likeness, details, None)
        matches, sketch = match_each(thing.keypoints, self._keypoints), thing.keypoints.sketch
        hues = hue_histograms(np.concatenate([sketch, self._keypoints["sketch"].values]).reshape(-1, *sketch.shape))
        colours = matches.colour.astype(np.float32)
        return Evidence(likeness, details + _HUES * (hues[1:] @ hues[0]) + _ALIGNED_COLOUR * colours, matches)

    def _likeness(self, thing: Thing) -> tuple[Likeness, Floats]:
        first = self._fields[self._first][REGIONS]
        nothing = np.zeros(len(first.starts) - 1, np.float32)
        if thing.look is None or WINDOWS not in (siglip := self._fields[_SIGLIP]):
            return self._by_first_field(thing), nothing
        windows, probes, commonness = thing.look
        others = Views(siglip[WINDOWS], everyday().window)
        if self._first == _SIGLIP:
            return by_windows(probes, windows, others, None, commonness), nothing
        shapes = Views(first).compared(thing.embedding.fields[self._first][REGIONS][[thing.box or 0]].astype("f4"))[0]
        regions = Views(siglip[REGIONS], everyday().region)
        return by_windows(probes, windows, others, regions, commonness), _SHAPE * shapes[:, 0]

    def _by_first_field(self, thing: Thing) -> Likeness:
        own, mean = self._fields[self._first], everyday().whole if self._first == _SIGLIP else None

        def neutral(vectors: Floats) -> Floats:
            """Such that unrelated ones have a cosine near zero."""
            return vectors if mean is None else everyday().particular(vectors, mean)

        regions, others = neutral(thing.regions(self._first)), Views(own[REGIONS], mean)
        if thing.box is not None:
            return by_regions(regions, np.ones(1, np.float32), others, None)
        whole = neutral(thing.embedding.fields[self._first][GLOBAL][None].astype(np.float32))
        wholes = Runs(own[GLOBAL].values.reshape(-1, whole.size), own[GLOBAL].starts // whole.size)
        return by_regions(regions, thing.embedding.areas, others, Views(wholes, mean).compared(whole)[0][:, 0])
