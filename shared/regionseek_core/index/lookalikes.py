"""The two retrievals that propose candidates for verification: by the query as given, and by its keypoints."""

from collections.abc import Sequence

import numpy as np

from regionseek_core.features import Arrays, FeatureTable, Floats, Ints, grouped
from regionseek_core.keypoints.extraction import Keypoints
from regionseek_core.methods.adaptive.matching import best_matches, best_products, global_products
from regionseek_core.methods.method import Matches, QueryPlan, Scoring
from regionseek_core.methods.query import Part, Source

AS_GIVEN, BY_VOTES = "as given", "by votes"


def plan_as_given(parts: Sequence[Part]) -> QueryPlan:
    """Without expansion: the main region of a picture or of each box, and a picture's global embedding."""
    subjects = np.stack([part.features.regions[0] for part in parts])
    wholes = [part.features.global_embedding for part in parts if part.source is Source.PICTURE]
    arrays = {"subjects": subjects} | ({"whole": np.stack(wholes)} if wholes else {})
    alone, together = (subjects, None) if len(parts) == 1 else (None, subjects)
    weights = np.full(len(parts), 1 / len(parts), np.float32)
    return QueryPlan(AS_GIVEN, arrays, weights, alone, arrays.get("whole"), together)


def plan_by_votes(as_given: QueryPlan, keypoints: Keypoints) -> QueryPlan:
    """A shard ranks by the keypoint index's votes, and explains the hits as it does for `as_given`."""
    return QueryPlan(BY_VOTES, as_given.arrays | grouped(keypoints=keypoints._asdict()), as_given.weights)


def _score(arrays: Arrays, table: FeatureTable, rows: Ints) -> Floats:
    scores = best_products(arrays["subjects"], table, rows).mean(axis=0)
    return scores + global_products(arrays["whole"], table, rows)[0] if "whole" in arrays else scores


def _explain(arrays: Arrays, table: FeatureTable, rows: Ints) -> Matches:
    regions, cosines = best_matches(arrays["subjects"], table, rows)
    positions, parts = np.divmod(np.arange(regions.size), regions.shape[1])
    return Matches(positions, parts, regions.ravel(), cosines.ravel())


LOOKALIKE_SCORINGS = {name: Scoring(name, _score, _explain) for name in (AS_GIVEN, BY_VOTES)}
