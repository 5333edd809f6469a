"""The methods' contract with a shard, on deep features."""

import numpy as np
import pytest

from regionseek_core.methods.query import Judgement
from regionseek_core.methods.registry import SCORINGS
from tests.core.classic.corpus import MemoryCorpus, deep_image, scores
from tests.core.planning import plan_for, query_of

pytestmark = pytest.mark.parametrize("name", ["drm", "firm", "irm", "srm", "global"])


def search(name, images, dimensions=128, rounds=True):
    random = np.random.default_rng(0)
    themes = random.normal(size=(2, dimensions))
    pictures = [deep_image(random, dimensions, themes[row % 2]) for row in range(images)]
    corpus = MemoryCorpus(pictures)
    judged = [[Judgement(pictures[row], row % 2 == 0) for row in range(1, 13)]] if rounds else []
    return plan_for(name, query_of(pictures[0], "whole", rounds=judged), corpus), corpus.table


def as_int8(table):
    global_embeddings, regions = (
        np.round(vectors * 250).astype(np.int8) for vectors in (table.global_embeddings, table.regions)
    )
    return table._replace(global_embeddings=global_embeddings, regions=regions, scale=1 / 250)


@pytest.mark.parametrize("rounds", [False, True])
def test_images_of_the_query_s_theme_come_first(name, rounds):
    plan, table = search(name, 60, 384, rounds)
    assert (np.argsort(-scores(plan, table))[:20] % 2 == 0).all()
    assert plan.weights.sum() == pytest.approx(1)


def test_int8_scores_are_close_to_float_ones(name):
    plan, table = search(name, 60, rounds=False)
    assert scores(plan, as_int8(table))[1:] == pytest.approx(scores(plan, table)[1:], abs=0.01)


def test_a_score_depends_on_its_row_alone(name):
    plan, table = search(name, 1100)
    score, table = SCORINGS[plan.scoring].score, as_int8(table)
    together = scores(plan, table)
    for rows in ([1099], [1030, 7, 500], range(3, 200)):
        assert np.array_equal(score(plan.arrays, table, np.array(rows)), together[list(rows)])
    assert score(plan.arrays, table, np.arange(0)).shape == (0,)


def test_matches_are_in_order_and_name_real_parts_and_regions(name):
    plan, table = search(name, 30)
    rows = np.array([9, 2, 20])
    matches = SCORINGS[plan.scoring].explain(plan.arrays, table, rows)
    assert np.unique(matches.position).tolist() == ([] if name == "global" else [0, 1, 2])
    assert (np.diff(matches.position) >= 0).all()
    assert (plan.weights[matches.part] > 0).all()
    assert ((matches.region >= 0) & (matches.region < np.diff(table.starts)[rows[matches.position]])).all()
