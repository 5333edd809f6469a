"""Gathering all that a profile's fields can say on whether each candidate holds a query's very thing."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regionseek_core.features import GLOBAL, REGIONS, Embedding, Floats, Ints
from regionseek_core.keypoints.extraction import Keypoints
from regionseek_core.keypoints.matching import Match, match
from regionseek_core.keypoints.stored import KEYPOINTS, keypoints_of
from regionseek_core.verification.everyday import everyday
from regionseek_core.verification.hues import hue_histograms
from regionseek_core.verification.likeness import Likeness, best_cosines, by_regions, by_windows, probes_of, stacked
from regionseek_core.verification.windows import WINDOWS

_SIGLIP = "siglip2"  # the field that `everyday` describes
# Against the likeness's 1:
_SHAPE = 0.1  # the first field's cosine for the main region, where SigLIP 2 gives the likeness
_HUES = 0.12
_ALIGNED_COLOUR = 0.12


class Thing(NamedTuple):
    """What a query asks for: a whole picture, or one of the boxes on it."""

    embedding: Embedding
    box: int | None
    keypoints: Keypoints | None

    @classmethod
    def of(cls, embedding: Embedding, box: int | None) -> "Thing":
        arrays = embedding.fields.get(KEYPOINTS)
        return cls(embedding, box, keypoints_of(arrays, box) if arrays else None)

    def regions(self, field: str) -> Floats:
        """The main one is first."""
        regions = self.embedding.fields[field][REGIONS]
        return (regions if self.box is None else regions[self.box : self.box + 1]).astype(np.float32)

    def views(self) -> tuple[Floats, Floats | None]:
        """SigLIP 2's windows and main region. As a first field it pools regions in a way that windows cannot meet."""
        known, windows = everyday(), self.embedding.fields[_SIGLIP][WINDOWS]
        windows = known.particular(
            (windows if self.box is None else windows[self.box]).astype(np.float32), known.window
        )
        if next(iter(self.embedding.fields)) == _SIGLIP:
            return windows, None
        return windows, known.particular(self.regions(_SIGLIP)[0], known.region)

    def commonness(self) -> float | None:
        return everyday().commonness(probes_of(*self.views())) if _has_windows(self.embedding) else None


def _has_windows(embedding: Embedding) -> bool:
    return WINDOWS in embedding.fields.get(_SIGLIP, ())


class Evidence(NamedTuple):
    likeness: Likeness
    details: Floats  # (candidates,) what shape and colour add to the likeness; they only order near-equals
    matches: Sequence[Match]  # for each candidate, or none without keypoints

    def take(self, positions: Ints) -> "Evidence":
        scores, between, commonness = self.likeness
        likeness = Likeness(scores[positions], between[np.ix_(positions, positions)], commonness)
        return Evidence(likeness, self.details[positions], self.matches and [self.matches[at] for at in positions])


class Candidates:
    """At least one stored image, ready to be compared with each thing in a query."""

    def __init__(self, embeddings: Sequence[Embedding], keypoints: Sequence[Keypoints] = ()) -> None:
        """`keypoints` serve where the profile stores none."""
        self._embeddings, self._first = embeddings, next(iter(embeddings[0].fields))
        stored = [keypoints_of(each.fields[KEYPOINTS]) for each in embeddings if KEYPOINTS in each.fields]
        self._keypoints = stored or keypoints

    def evidence(self, thing: Thing) -> Evidence:
        likeness, details = self._likeness(thing)
        if thing.keypoints is None or not self._keypoints:
            return Evidence(likeness, details, ())
        matches = [match(thing.keypoints, other) for other in self._keypoints]
        hues = self._hues @ hue_histograms(thing.keypoints.sketch[None])[0]
        colours = np.array([each.colour for each in matches], np.float32)
        return Evidence(likeness, details + _HUES * hues + _ALIGNED_COLOUR * colours, matches)

    def _likeness(self, thing: Thing) -> tuple[Likeness, Floats]:
        nothing = np.zeros(len(self._embeddings), np.float32)
        if not all(map(_has_windows, (thing.embedding, *self._embeddings))):
            return self._by_first_field(thing), nothing
        windows, subject = thing.views()
        if subject is None:
            return by_windows(windows, self._windows, None, None), nothing
        shapes = best_cosines(thing.regions(self._first)[0], self._first_regions)
        return by_windows(windows, self._windows, subject, self._pooled_regions), _SHAPE * shapes

    def _by_first_field(self, thing: Thing) -> Likeness:
        regions = self._neutral(thing.regions(self._first))
        if thing.box is not None:
            return by_regions(regions, np.ones(1, np.float32), self._first_regions, None)
        every = [each.fields[self._first][GLOBAL][None] for each in (thing.embedding, *self._embeddings)]
        wholes = self._neutral(stacked(every)[:, 0])
        return by_regions(regions, thing.embedding.areas, self._first_regions, wholes[1:] @ wholes[0])

    def _neutral(self, vectors: Floats) -> Floats:
        """The first field's vectors, such that unrelated ones have a cosine near zero."""
        return everyday().particular(vectors, everyday().whole) if self._first == _SIGLIP else vectors

    def _stack(self, field: str, name: str) -> Floats:
        return stacked([each.fields[field][name] for each in self._embeddings])

    @cached_property
    def _first_regions(self) -> Floats:
        return self._neutral(self._stack(self._first, REGIONS))

    @cached_property
    def _pooled_regions(self) -> Floats:
        return everyday().particular(self._stack(_SIGLIP, REGIONS), everyday().region)

    @cached_property
    def _windows(self) -> Floats:
        return everyday().particular(self._stack(_SIGLIP, WINDOWS), everyday().window)

    @cached_property
    def _hues(self) -> Floats:
        return hue_histograms(np.stack([each.sketch for each in self._keypoints]))
