"""Suggestions from finished sessions: the logged relevance models that best explain a query and its judgements."""

from collections.abc import Sequence

import numpy as np

from regionseek_core.codebook.projection import Projection
from regionseek_core.features import Arrays, FeatureTable, Floats, grouped, within
from regionseek_core.methods.adaptive.judged import Bags
from regionseek_core.methods.adaptive.parts import neighbours_of, priors_of, terms_of
from regionseek_core.methods.adaptive.relevance import THRESHOLD, Prior, RelevanceModels
from regionseek_core.methods.adaptive.scorer import Scorer, Term
from regionseek_core.methods.method import Context, Prediction
from regionseek_core.methods.query import Judgement, Query
from regionseek_core.vectors import unit

LEAST_RELEVANT = 2
LEAST_AGREEMENT = 0.25  # a model fits random judgements less than this, and consistent ones more
SAME_THING = 0.5  # the cosine above which two logged models are merged
THINGS = 4  # that one suggestion may combine. Images that show them all are right whichever the user wants.
LEAST_FIT, LEAST_RIVAL_FIT = 0.45, 0.3  # of the first thing, and of further ones
# Before any feedback, the hits serve whoever wants what they show. So if the query holds a logged thing to which they
# respond less than UNSHOWN, suggestions lean towards it: NOVELTY is what a thing loses by being shown.
UNSHOWN, LEAST_UNSHOWN_FIT, NOVELTY = 0.9, 0.4, 0.97

_RECENT_JUDGEMENTS = 40
_FIRST_HITS = 20


class RelevancePredictor:
    capacity = 1_000

    def trace(self, query: Query, context: Context) -> Arrays:
        priors, wanted = priors_of(query, context), len(query.wanted)
        examples = [each for place in range(wanted) for each in _examples(priors, place, context)]
        if not (judgements := [*examples, *query.judgements[-_RECENT_JUDGEMENTS:]]):
            return {}
        bags = Bags.of(judgements)
        trace = {"relevant": bags.relevant, "regions": query.features.regions} | grouped(judged=bags.table.arrays())
        # Suggestions must also fit the words, and lack what is unwanted.
        if binding := [at for at, prior in enumerate(priors) if at >= wanted or not prior.example]:
            models = RelevanceModels.of([priors[at].model for at in binding])
            trace |= grouped(binding=models._asdict()) | {"signs": np.where(np.array(binding) < wanted, 1, -1)}
        if priors[0].is_ambiguous and not query.judgements and (hits := neighbours_of(priors, 0, context)):
            trace |= grouped(hits=hits.first(_FIRST_HITS).as_floats().arrays())
        return trace

    def record(self, query: Query, context: Context) -> Arrays | None:
        if sum(judgement.relevant for judgement in query.judgements) < LEAST_RELEVANT:
            return None
        learned = RelevanceModels.of([term.model for term in terms_of(query, context)[0] if term.share > 0])
        bags = Bags.of(query.judgements)
        if _fits(learned.responses(bags.table).min(axis=0), bags.relevant) < LEAST_AGREEMENT:
            return None
        return learned.restored(context.projection)._asdict()

    def prepare(self, records: Sequence[Arrays], projection: Projection) -> Arrays:
        logged = RelevanceModels._make(np.concatenate([each[n] for each in records]) for n in RelevanceModels._fields)
        models = logged.projected(projection)
        alike = (unit(models.regions) @ unit(models.regions).T > SAME_THING) | np.eye(len(models.offsets), dtype=bool)
        blend = (alike / alike.sum(axis=1, keepdims=True)).astype(np.float32)
        owners = np.repeat(np.arange(len(records)), [len(each["offsets"]) for each in records])
        return {name: blend @ array for name, array in models._asdict().items()} | {"alike": alike, "owners": owners}

    def predict(self, log: Arrays, running: Arrays) -> Prediction | None:
        if not running or not running["relevant"].any():
            return None
        logged = RelevanceModels._make(log[name] for name in RelevanceModels._fields)
        fits = _fits(logged.responses(FeatureTable.from_arrays(within(running, "judged"))), running["relevant"])
        if not (chosen := _best_things(unit(logged.regions), fits)):
            return None
        models, shares = RelevanceModels._make(array[chosen] for array in logged), fits[chosen]
        if hits := within(running, "hits"):
            shown = models.responses(FeatureTable.from_arrays(hits)).mean(axis=1).clip(0, 1)
            if ((shown < UNSHOWN) & (shares >= LEAST_UNSHOWN_FIT)).any():
                shares = shares * (1 - NOVELTY * shown)
        shares, answers = shares / shares.sum(), (models.regions @ running["regions"].T).argmax(axis=1)
        terms = list(map(Term, models.each(), shares, answers, strict=True))
        if binding := within(running, "binding"):
            bound = RelevanceModels(**binding)
            terms += map(
                Term, bound.each(), running["signs"], (bound.regions @ running["regions"].T).argmax(axis=1), strict=True
            )
        weights = np.bincount(answers, shares, len(running["regions"])).astype(np.float32)
        used = np.unique(log["owners"][log["alike"][chosen].any(axis=0)])
        return Prediction(Scorer.of(terms, calibrated=True).plan(weights), used.tolist())


def _examples(priors: Sequence[Prior], place: int, context: Context) -> list[Judgement]:
    """Images that show what a part asks for. Words have none of their own, so the hits that surely fit them serve."""
    prior = priors[place]
    if prior.example:
        return [Judgement(prior.example, True)]
    if not (hits := neighbours_of(priors, place, context)):
        return []
    sure = np.flatnonzero(prior.model.responses(hits.first(_FIRST_HITS)) > THRESHOLD).tolist()
    return [Judgement(hits.row(row), True, int((hits.row(row).regions @ prior.model.region).argmax())) for row in sure]


def _best_things(directions: Floats, fits: Floats) -> list[int]:
    """The best fitting models, of which no two are of the same thing."""
    chosen, left = list[int](), fits.copy()
    while len(chosen) < THINGS and left.max() >= (LEAST_RIVAL_FIT if chosen else LEAST_FIT):
        chosen.append(best := int(left.argmax()))
        left[directions @ directions[best] > SAME_THING] = left[best] = -np.inf
    return chosen


def _fits(responses: Floats, relevant: Floats) -> Floats:
    """Each model's mean response to the query and the relevant images, less that to the irrelevant ones."""
    disliked = 1 - relevant
    return responses @ relevant / relevant.sum() - responses @ disliked / (disliked.sum() + 1)
