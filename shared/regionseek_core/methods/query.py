"""A query as methods read it: a list of parts, and the judgements so far. All vectors are projected."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regionseek_core.codebook.projection import Projection
from regionseek_core.features import Features


class Source(Enum):
    PICTURE = "picture"
    BOX = "box"
    WORDS = "words"


class Part(NamedTuple):
    """A whole picture has all its regions. A box has one, beside its picture's global embedding. Words have one."""

    source: Source
    features: Features
    wanted: bool = True
    unprojected: Features | None = None  # of words, whose length says how well an image must match them


def projected_parts(source: Source, features: Features, projection: Projection, wanted: bool = True) -> list[Part]:
    """The parts of a picture, of some boxes or of one text, from the encoders' own embeddings."""
    if source is Source.WORDS:
        return [Part(source, projection.project_words(features), wanted, features)]
    return parts_of(source, projection.project(features), wanted)


def parts_of(source: Source, features: Features, wanted: bool = True) -> list[Part]:
    """A picture as one part, or one part for each of its boxes."""
    if source is Source.PICTURE:
        return [Part(source, features, wanted)]
    return [Part(source, features.only(region), wanted) for region in range(len(features.regions))]


@dataclass(frozen=True)
class Judgement:
    features: Features
    relevant: bool
    region: int | None = None  # the region that the user judged; None judges the whole image

    @property
    def meant(self) -> Features:
        """The judged image, or only the judged region of it."""
        return self.features if self.region is None else self.features.only(self.region)


@dataclass(frozen=True)
class Query:
    parts: Sequence[Part]  # at least one is wanted; a picture's come before words
    rounds: Sequence[Sequence[Judgement]] = ()  # those in force, each in the round that gave it

    @cached_property
    def wanted(self) -> list[Part]:
        return [part for part in self.parts if part.wanted]

    @cached_property
    def features(self) -> Features:
        """The wanted parts' regions in order, which is how a match numbers them, and the first's global embedding."""
        each = [part.features for part in self.wanted]
        regions, areas = np.concatenate([one.regions for one in each]), np.concatenate([one.areas for one in each])
        return Features(each[0].global_embedding, regions, areas)

    @cached_property
    def judgements(self) -> list[Judgement]:
        return [judgement for judged in self.rounds for judgement in judged]

    def has(self, source: Source) -> bool:
        """Whether a wanted part has this source."""
        return any(part.source is source for part in self.wanted)
