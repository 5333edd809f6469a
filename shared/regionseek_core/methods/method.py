"""What every method provides. A method turns an inquiry into a target, and scores images against that target."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from regionseek_core.codebook.space import Space
from regionseek_core.features import Arrays, Features, FeatureTable, Floats, Ints


@dataclass(frozen=True)
class Judgement:
    features: Features
    relevant: bool
    region: int | None = None  # the region that the user boxed; None judges the whole image


@dataclass(frozen=True)
class Inquiry:
    """Everything that the user has said, with all vectors in the corpus's space."""

    query: Features
    kind: Literal["whole", "boxes", "text"]
    unwanted: Floats | None = None  # (boxes, region dimensions) things that hits should not show
    rounds: Sequence[Sequence[Judgement]] = ()  # an image appears once, in the round that last judged it

    @property
    def judgements(self) -> list[Judgement]:
        return [judgement for judged in self.rounds for judgement in judged]


@dataclass(frozen=True)
class Target:
    """All that a shard needs for one search.

    The optional fields say where good images are to be found; a shard scores their union, and widens it when it is
    too small. With none set, or in an exhaustive search, it scores every image.
    """

    method: str  # whose `score` and `explain` read the arrays
    arrays: Arrays
    weights: Floats  # (query parts,) how much each has come to matter; they sum to 1
    probes: Floats | None = None  # (n, region dimensions) images with a region of high inner product with one
    scene_probes: Floats | None = None  # (n, scene dimensions) the same, for scene vectors
    joint_probes: Floats | None = None  # (n, region dimensions) images with such a region for every one
    peers: Floats | None = None  # (n, region dimensions) images with a region in the cluster, or of the term, of one
    shortlist: Ints | None = None  # keys of images that rank above all others, whatever their score


class Matches(NamedTuple):
    """Which region of which scored image answers which query part: parallel arrays, sorted by `position`."""

    position: Ints  # into the rows that were explained
    part: Ints
    region: Ints  # within its image
    score: Floats


class Neighbours(NamedTuple):
    keys: Ints
    scores: Floats  # falling
    table: FeatureTable  # float32, a row for each key


class Corpus(Protocol):
    """The whole collection, across its shards, as the running search may see it."""

    @property
    def space(self) -> Space: ...

    def background(self) -> FeatureTable | None:
        """A fixed random sample of images; None until the collection is large enough for a codebook."""

    def nearest(self, target: Target, limit: int) -> Neighbours | None:
        """The best images that pass the filter, the query image and judged images aside; None if there is none.

        Asking the same again costs nothing.
        """

    def term_frequencies(self) -> tuple[int, Ints]:
        """The number of images, and for each term (its index) how many hold it. Terms past the end are in none."""


class Prediction(NamedTuple):
    target: Target
    used: list[int]  # the logged traces that it rests on


class Predictor(Protocol):
    """Learning from finished sessions."""

    capacity: int  # traces kept per collection; the least used go first

    def trace(self, inquiry: Inquiry, corpus: Corpus) -> Arrays:
        """A running session, in the form that `predict` compares with the log."""

    def record(self, inquiry: Inquiry, corpus: Corpus) -> Arrays | None:
        """A finished session, in a form that does not depend on the codebook; None if it teaches nothing."""

    def prepare(self, records: Sequence[Arrays], space: Space) -> Arrays:
        """At least one record, gathered for `predict`; kept until the log or the codebook changes."""

    def predict(self, log: Arrays, running: Arrays) -> Prediction | None:
        """Where the running session is heading; None when no record fits."""


class Scoring(Protocol):
    def __call__(self, arrays: Arrays, table: FeatureTable, rows: Ints) -> Floats:
        """A finite score for each row, higher for better, that depends on that row alone."""


class Explaining(Protocol):
    def __call__(self, arrays: Arrays, table: FeatureTable, rows: Ints) -> Matches: ...


class Targeting(Protocol):
    def __call__(self, inquiry: Inquiry, corpus: Corpus) -> Target:
        """Learn from scratch, so that equal inquiries give equal targets on every replica."""


@dataclass(frozen=True)
class Method:
    name: str
    target: Targeting  # runs in matching
    score: Scoring  # runs in a shard
    explain: Explaining  # runs in a shard, on the hits alone
    predictor: Predictor | None = None
    reads_unwanted: bool = field(default=False, kw_only=True)
