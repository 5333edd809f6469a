"""What a shard computes for an adaptive search: each image's log-odds of being wanted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionseek_core.features import Arrays, FeatureTable, Floats, Ints
from regionseek_core.methods.adaptive.matching import best_matches, best_products, global_products
from regionseek_core.methods.adaptive.relevance import SLOPE, THRESHOLD, RelevanceModel, RelevanceModels, chance
from regionseek_core.methods.method import Matches, QueryPlan
from regionseek_core.vectors import unit

NAME = "adaptive"

_LEAST_PROBED = 0.3  # of a model's longer vector; a shorter one seldom decides which images come first
_LEAST_DOUBT = 1e-300


class Term(NamedTuple):
    """One model's say in a search."""

    model: RelevanceModel
    share: float = 1.0  # the power of its chance in the product. If negative, it is the chance of the thing's absence.
    answers: int = 0  # the query region that its matches name
    guard: RelevanceModel | None = None  # its response counts instead wherever it is the greater


class Scorer(NamedTuple):
    """Terms as arrays. An image is wanted if it shows every wanted thing and no unwanted one."""

    regions: Floats  # (terms + guards, dimensions), and likewise the next two
    global_embeddings: Floats
    offsets: Floats
    shares: Floats  # (terms,)
    answers: Ints  # (terms,)
    guarded: Ints  # (guards,) the term that each belongs to
    linear: np.bool_  # the score is instead the sum of the shares times the responses
    calibrated: np.bool_  # the log-odds are those that the user would mark the image right

    @classmethod
    def of(cls, terms: Sequence[Term], *, linear: bool = False, calibrated: bool = False) -> Scorer:
        guards = {place: term.guard for place, term in enumerate(terms) if term.guard}
        models = RelevanceModels.of([*(term.model for term in terms), *guards.values()])
        shares, answers = np.array([term.share for term in terms], np.float32), np.array([t.answers for t in terms])
        return cls(*models, shares, answers, np.array([*guards], np.int64), np.bool_(linear), np.bool_(calibrated))

    def score(self, table: FeatureTable, rows: Ints) -> Floats:
        found = best_products(self.regions, table, rows) + self.offsets[:, None]
        if (used := self.global_embeddings.any(axis=1)).any():
            found[used] += global_products(self.global_embeddings[used], table, rows)
        responses, shares = found[: len(self.shares)], self.shares[:, None]
        responses[self.guarded] = np.maximum(responses[self.guarded], found[len(self.shares) :])
        if self.linear:
            return (shares * responses).sum(axis=0)
        log_odds = np.float32(SLOPE) * (responses - np.float32(THRESHOLD))
        if len(log_odds) == 1:
            return log_odds[0]
        log_chance = -(np.abs(shares) * np.logaddexp(0, -np.sign(shares) * log_odds, dtype=np.float64)).sum(axis=0)
        return (log_chance - np.log(_LEAST_DOUBT - np.expm1(log_chance))).astype(np.float32)

    def plan(self, weights: Floats) -> QueryPlan:
        wanted = np.flatnonzero(self.shares > 0)
        probed = np.concatenate([wanted, len(self.shares) + np.flatnonzero(self.shares[self.guarded] > 0)])
        regions, wholes = self.regions[probed], self.global_embeddings[probed]
        lengths = np.linalg.norm([regions, wholes], axis=2)
        by_region, by_whole = lengths > _LEAST_PROBED * lengths.max(axis=0)
        regions, wholes, joint = regions[by_region], wholes[by_whole], None
        if len(wanted) > 1:
            regions, joint = regions[:0], self.regions[wanted]
            wholes = self.global_embeddings[wanted].sum(axis=0, keepdims=True)  # where the things appear together
        probes = (vectors if vectors.any() else None for vectors in (regions, wholes))
        arrays = {name: np.asarray(value) for name, value in self._asdict().items()}
        is_contrast = self.linear and len(regions) and (self.shares < 0).any()
        contrast = self.shares[None] @ self.regions[: len(self.shares)] if is_contrast else None
        return QueryPlan(NAME, arrays, weights, next(probes), next(probes), joint, contrast)


class Ceilings:
    """For many plans at once, a chance that no image's own can exceed: that of the plan's first term."""

    def __init__(self, plans: Sequence[QueryPlan]) -> None:
        """There is at least one plan. Each first term is wanted, with a share of 1, as a query's parts are."""
        models = []
        for plan in plans:
            own = Scorer._make(plan.arrays[name] for name in Scorer._fields)
            guard = len(own.shares) if 0 in own.guarded[:1] else 0
            each = RelevanceModels(own.regions, own.global_embeddings, own.offsets).each()
            models += [each[0], each[guard]]
        self._models = RelevanceModels.of(models)

    def of(self, table: FeatureTable) -> Floats:
        """(plans,) over all the rows."""
        responses = self._models.responses(table).reshape(-1, 2 * table.rows).max(axis=1)
        return chance(SLOPE * (responses - THRESHOLD))


def score(arrays: Arrays, table: FeatureTable, rows: Ints) -> Floats:
    return Scorer._make(arrays[name] for name in Scorer._fields).score(table, rows)


def explain(arrays: Arrays, table: FeatureTable, rows: Ints) -> Matches:
    """Each wanted term's best region, with their cosine."""
    wanted = np.flatnonzero(arrays["shares"] > 0)
    regions, cosines = best_matches(unit(arrays["regions"][wanted]), table, rows)
    positions, terms = np.divmod(np.arange(regions.size), len(wanted))
    return Matches(positions, arrays["answers"][wanted][terms], regions.ravel(), cosines.ravel())
