"""Suggestions from finished sessions: the logged relevance models that best explain a query and its judgements."""

from collections.abc import Sequence

import numpy as np

from regionseek_core.codebook.projection import Projection
from regionseek_core.features import Arrays, FeatureTable, Floats, grouped, within
from regionseek_core.methods.adaptive.feedback import relevance_models, scorer_of
from regionseek_core.methods.adaptive.learning import Bags, RelevanceModel
from regionseek_core.methods.adaptive.matching import matches
from regionseek_core.methods.method import Context, Prediction
from regionseek_core.methods.query import Judgement, Query
from regionseek_core.vectors import unit

LEAST_RELEVANT = 2
LEAST_FIT = 0.35  # a relevance model's response, which is near 1 for what it was taught and near 0 for anything else
SAME_THING = 0.5  # the cosine above which two relevance models are merged
THINGS = 4
LEAST_RIVAL_FIT = 0.2  # of further things. Images that show them all are right whichever the user wants.
LEAST_AGREEMENT = 0.25  # a relevance model fits random judgements less than this, and consistent ones more
LENIENT = np.float32(1)  # the strictness among things, of which only one need be wanted
# Before any feedback, the hits serve whoever wants what they show. So if the query holds a logged thing to which they
# respond less than UNSHOWN, suggestions lean towards it: NOVELTY is what a thing loses by being shown.
UNSHOWN, LEAST_UNSHOWN_FIT, NOVELTY = 0.6, 0.55, 0.9

_RECENT_JUDGEMENTS = 40
_FIRST_HITS = 20


class RelevancePredictor:
    capacity = 1_000

    def trace(self, query: Query, context: Context) -> Arrays:
        bags = Bags.of([Judgement(query.features, True), *query.judgements[-_RECENT_JUDGEMENTS:]])
        trace = {"relevant": bags.relevant} | grouped(judged=bags.table.arrays())
        if query.unwanted is not None:
            trace["unwanted"] = query.unwanted
        if hits := context.neighbours.get("picture"):
            trace |= grouped(hits=hits.table.take(np.arange(hits.table.rows)[:_FIRST_HITS]).arrays())
        return trace

    def record(self, query: Query, context: Context) -> Arrays | None:
        if sum(judgement.relevant for judgement in query.judgements) < LEAST_RELEVANT:
            return None
        learned, bags = relevance_models(query, context)[0], Bags.of(query.judgements)
        fit = _fits(np.min([model.responses(bags.table) for model in learned], axis=0), bags.relevant)
        if fit < LEAST_AGREEMENT:
            return None
        regions, global_embeddings, offsets = map(np.stack, zip(*learned, strict=True))
        projection = context.projection
        regions, global_embeddings = (
            projection.restore_weights(regions, "region"),
            projection.restore_weights(global_embeddings, "global"),
        )
        return {
            "regions": regions,
            "global_embeddings": global_embeddings,
            "offsets": offsets - _at_centre(regions, global_embeddings, projection),
        }

    def prepare(self, records: Sequence[Arrays], projection: Projection) -> Arrays:
        regions, global_embeddings, offsets = (
            np.concatenate([each[name] for each in records]) for name in ("regions", "global_embeddings", "offsets")
        )
        offsets = offsets + _at_centre(regions, global_embeddings, projection)
        regions, global_embeddings = (
            projection.project_weights(regions, "region"),
            projection.project_weights(global_embeddings, "global"),
        )
        alike = (unit(regions) @ unit(regions).T > SAME_THING) | np.eye(len(regions), dtype=bool)
        blend = (alike / alike.sum(axis=1, keepdims=True)).astype(np.float32)
        owners = np.repeat(np.arange(len(records)), [len(each["offsets"]) for each in records])
        return {
            "regions": blend @ regions,
            "global_embeddings": blend @ global_embeddings,
            "offsets": blend @ offsets,
            "alike": alike,
            "owners": owners,
        }

    def predict(self, log: Arrays, running: Arrays) -> Prediction | None:
        table = FeatureTable.from_arrays(within(running, "judged"))
        responses = (
            matches(log["regions"], table)
            + log["global_embeddings"] @ table.global_embeddings.T
            + log["offsets"][:, None]
        )
        fits = _fits(responses, running["relevant"])
        chosen: list[int] = []
        left = fits.copy()
        while len(chosen) < THINGS and left.max() >= (LEAST_RIVAL_FIT if chosen else LEAST_FIT):
            chosen.append(best := int(left.argmax()))
            left[unit(log["regions"]) @ unit(log["regions"][best]) > SAME_THING] = -np.inf
        if not chosen:
            return None
        learned = [
            RelevanceModel(log["regions"][each], log["global_embeddings"][each], log["offsets"][each])
            for each in chosen
        ]
        parts = table.regions[: table.starts[1]]
        answers = [int((parts @ model.region).argmax()) for model in learned]
        shares = fits[chosen]
        if hits := within(running, "hits"):
            shown = np.array(
                [model.responses(FeatureTable.from_arrays(hits)).mean() for model in learned], np.float32
            ).clip(0, 1)
            if ((shown < UNSHOWN) & (shares >= LEAST_UNSHOWN_FIT)).any():
                shares = shares * (1 - NOVELTY * shown)
        shares = shares / shares.sum()
        scorer = scorer_of(learned, shares, answers)._replace(strictness=LENIENT, unwanted=running.get("unwanted"))
        used = np.unique(log["owners"][log["alike"][chosen].any(axis=0)])
        return Prediction(scorer.plan(np.bincount(answers, shares, len(parts)).astype(np.float32)), used.tolist())


def _at_centre(regions: Floats, global_embeddings: Floats, projection: Projection) -> Floats:
    return projection.at_centre(regions, "region") + projection.at_centre(global_embeddings, "global")


def _fits(responses: Floats, relevant: Floats) -> Floats:
    """Each relevance model's mean response to the query and the relevant images, less that to the irrelevant ones."""
    disliked = 1 - relevant
    return responses @ relevant / relevant.sum() - responses @ disliked / (disliked.sum() + 1)
