"""The default method."""

from regionseek_core.features import Floats
from regionseek_core.methods.adaptive.parts import gives_confidences, preliminaries, terms_of
from regionseek_core.methods.adaptive.prediction import RelevancePredictor
from regionseek_core.methods.adaptive.relevance import chance
from regionseek_core.methods.adaptive.scorer import NAME, Scorer, explain, score
from regionseek_core.methods.method import Context, Method, QueryPlan, Scoring
from regionseek_core.methods.query import Query


def plan(query: Query, context: Context) -> QueryPlan:
    terms, weights = terms_of(query, context)
    return Scorer.of(terms, calibrated=gives_confidences(query)).plan(weights)


def confidence(query: Query, context: Context, planned: QueryPlan, scores: Floats) -> Floats | None:
    return chance(scores) if planned.arrays["calibrated"] else None


ADAPTIVE = Method(
    name=NAME,
    preliminaries=preliminaries,
    plan=plan,
    predictor=RelevancePredictor(),
    confidence=confidence,
    reads_unwanted=True,
)
ADAPTIVE_SCORINGS = (Scoring(NAME, score, explain),)
