"""Dynamic region matching: a coarse global selection, fuzzy matching, region reweighting and FeatureBoost's vote."""

from dataclasses import replace

import numpy as np

from regionseek_core.features import Arrays, FeatureTable, Floats, Ints
from regionseek_core.methods.classic.baselines import global_plan
from regionseek_core.methods.classic.distances import NO_LIMIT, basis_columns, matching_metric
from regionseek_core.methods.classic.featureboost import Committee, boost
from regionseek_core.methods.classic.integrated import Matcher, total_significance
from regionseek_core.methods.classic.judged import judged_table, nearest_in_judged, relevance_labels
from regionseek_core.methods.classic.significance import learned_significance
from regionseek_core.methods.method import Context, QueryPlan, Retrieval
from regionseek_core.methods.query import Query, Source

CANDIDATES = 200  # images that the coarse step keeps
MAX_PAIRS = 5  # of matched regions in one image; the paper's n_max


def plan(query: Query, context: Context) -> QueryPlan:
    features, judgements = query.features, query.judgements
    metric, relevant = matching_metric(features), relevance_labels(judgements)
    significance = learned_significance(
        features.areas, nearest_in_judged(features.regions, metric, judgements)[0], relevant
    )
    max_pairs = NO_LIMIT if query.has(Source.BOX) else MAX_PAIRS  # one box could use up all five
    scaled = np.float32(total_significance(query)) * significance
    matcher = Matcher(features.regions, scaled, np.ones_like(scaled), metric, max_pairs=max_pairs)
    scoring, arrays = "drm", matcher.arrays()
    if relevant.any() and not relevant.all():
        committee = boost(matcher, basis_columns(features), judged_table(judgements)[0], relevant)
        scoring, arrays = "drm-boosted", arrays | committee._asdict()
    coarse = context.neighbours.get("coarse")
    return QueryPlan(scoring, arrays, significance, shortlist=None if coarse is None else coarse.keys)


def preliminaries(query: Query, context: Context) -> dict[str, Retrieval]:
    """The coarse step: retrieve the candidates that are nearest by global features."""
    return {"coarse": Retrieval(global_plan(replace(query, rounds=()), context), CANDIDATES)}


def boosted_score(arrays: Arrays, table: FeatureTable, rows: Ints) -> Floats:
    committee = Committee(*(arrays[name] for name in Committee._fields))
    return committee.vote(Matcher.from_arrays(arrays).distances_under(committee.metrics, table, rows))
