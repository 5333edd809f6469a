"""The default method."""

from dataclasses import replace

import numpy as np

from regionseek_core.methods.adaptive import expansion, feedback, words
from regionseek_core.methods.adaptive.prediction import RelevancePredictor
from regionseek_core.methods.adaptive.scorer import NAME, explain, score
from regionseek_core.methods.method import Context, Method, QueryPlan, Retrieval, Scoring
from regionseek_core.methods.query import Query, Source


def preliminaries(query: Query, context: Context) -> dict[str, Retrieval]:
    if query.has(Source.WORDS):
        return words.preliminaries(query, context)
    if query.judgements:
        return {} if context.negatives else {"sample": feedback.any_images(query.features)}
    if query.has(Source.PICTURE):
        plain = expansion.unexpanded(query.features)
        return {"picture": Retrieval(plain.plan(plain.shares), expansion.NEIGHBOURS)}
    return expansion.for_each_box(query.features) if context.negatives else {}


def plan(query: Query, context: Context) -> QueryPlan:
    if query.has(Source.WORDS):
        return words.plan(query, context)
    features, whole = query.features, query.has(Source.PICTURE)
    parts = len(features.regions)
    if query.judgements:
        learned, weights = feedback.relevance_models(query, context)
        answers = [int((features.regions @ learned[0].region).argmax())] if whole else list(range(parts))
        scorer = feedback.scorer_of(learned, np.full(len(learned), 1 / len(learned), np.float32), answers)
    elif whole:
        scorer, weights = expansion.for_whole_image(features, context), features.areas.copy()
        weights[0] += expansion.SUBJECT * weights.sum()
    else:
        scorer, weights = expansion.for_boxes(features, context), np.ones(parts, np.float32)
    aimed = scorer._replace(unwanted=query.unwanted).plan(weights / weights.sum())
    if len(scorer.parts) > 1:  # global embeddings like the query's are where its things appear together
        return replace(aimed, global_probes=(scorer.global_embedding + features.global_embedding)[None])
    return aimed


ADAPTIVE = Method(
    name=NAME, preliminaries=preliminaries, plan=plan, predictor=RelevancePredictor(), reads_unwanted=True
)
ADAPTIVE_SCORINGS = (Scoring(NAME, score, explain),)
