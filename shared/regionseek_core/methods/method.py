"""What every method provides. A method turns a query into a plan, and a scorer scores images against that plan."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from regionseek_core.codebook.projection import Projection
from regionseek_core.features import Arrays, FeatureTable, Floats, Ints
from regionseek_core.methods.query import Query


@dataclass(frozen=True)
class QueryPlan:
    """All that a shard needs for one search.

    The optional fields say where good images are to be found; a shard scores their union, and widens it when it is
    too small. With none set, or in an exhaustive search, it scores every image.
    """

    scoring: str  # the name of the Scoring that reads the arrays
    arrays: Arrays
    weights: Floats  # (query regions,) how much each has come to matter; they sum to 1
    probes: Floats | None = None  # (n, region dimensions) images with a region of high inner product with one
    global_probes: Floats | None = None  # (n, global dimensions) the same, for global embeddings
    joint_probes: Floats | None = None  # (n, region dimensions) images with such a region for every one
    # (n, region dimensions) more `probes`, for a score that other regions count against. They point away from those.
    contrast_probes: Floats | None = None
    peers: Floats | None = None  # (n, region dimensions) images with a region in the cluster, or of the term, of one
    shortlist: Ints | None = None  # keys of images that rank above all others, whatever their score


class Matches(NamedTuple):
    """Which region of which scored image answers which query region: parallel arrays, sorted by `position`."""

    position: Ints  # into the rows that were explained
    part: Ints
    region: Ints  # within its image
    score: Floats


class Scoring(NamedTuple):
    """What a shard does with a plan's arrays."""

    name: str
    score: Callable[[Arrays, FeatureTable, Ints], Floats]  # finite, higher for better, and independent of other rows
    explain: Callable[[Arrays, FeatureTable, Ints], Matches]  # runs on the hits alone


class Neighbours(NamedTuple):
    keys: Ints
    scores: Floats  # falling
    table: FeatureTable  # a row for each key, as the shard holds it


class Retrieval(NamedTuple):
    """One search of the shards."""

    plan: QueryPlan
    limit: int


class TermFrequencies(NamedTuple):
    images: int
    holders: Ints  # for each term, how many images hold it. Terms past the end are in none.


@dataclass(frozen=True)
class Context:
    """What a method may know of the collection."""

    projection: Projection = field(default_factory=Projection)
    negatives: FeatureTable | None = None  # a fixed random sample of images, once the collection has a codebook
    term_frequencies: TermFrequencies | None = None  # for a profile with a dictionary
    # The results of the method's preliminary searches, by name; one that found nothing is absent. They pass the
    # search's filter, and hold neither the query image nor a judged one.
    neighbours: Mapping[str, Neighbours] = field(default_factory=dict)


class Prediction(NamedTuple):
    plan: QueryPlan
    used: list[int]  # the logged records that it rests on


class Predictor(Protocol):
    """Learning from finished sessions."""

    capacity: int  # records kept for each collection and scope; the least used go first

    def trace(self, query: Query, context: Context) -> Arrays:
        """A running session, in the form that `predict` compares with the feedback log."""

    def record(self, query: Query, context: Context) -> Arrays | None:
        """A finished session, in a form that does not depend on the codebook; None if it teaches nothing."""

    def prepare(self, records: Sequence[Arrays], projection: Projection) -> Arrays:
        """Gather at least one record for `predict`. The result is cached until the log or the codebook changes."""

    def predict(self, log: Arrays, running: Arrays) -> Prediction | None:
        """Where the running session is heading; None when no record fits."""


def _no_searches(query: Query, context: Context) -> dict[str, Retrieval]:
    return {}


@dataclass(frozen=True, kw_only=True)
class Method:
    """Its functions are pure, so that equal queries give equal plans on every replica."""

    name: str
    # The searches whose best images it needs in order to plan, as in query expansion. Called without `neighbours`.
    preliminaries: Callable[[Query, Context], dict[str, Retrieval]] = _no_searches
    plan: Callable[[Query, Context], QueryPlan]
    predictor: Predictor | None = None
    # From hits' scores under the plan to the chance that the user would mark each right. None where the method cannot
    # tell, as for a picture without feedback, whose confidence comes from verification.
    confidence: Callable[[Query, Context, QueryPlan, Floats], Floats | None] | None = None
    reads_unwanted: bool = False
