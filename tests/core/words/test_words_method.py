"""A made-up joint space: images share one large offset and words another, as in the real model."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regionseek_core.codebook.projection import Projection
from regionseek_core.features import Features, FeatureTable
from regionseek_core.methods.adaptive import scorer
from regionseek_core.methods.method import Neighbours
from regionseek_core.methods.query import Judgement
from regionseek_core.methods.registry import METHODS
from regionseek_core.vectors import unit
from tests.core.planning import fitted, plan_for, query_of

ADAPTIVE = METHODS["adaptive"]
WIDTH, COMMON = 96, 20
DOG, CAT, RARE = 0, 1, COMMON
*THINGS, IMAGE_OFFSET, WORD_OFFSET = np.eye(WIDTH, dtype=np.float32)[: COMMON + 3]


class World:
    """300 images of three things each. Images 0 and 1 alone hold the rare one."""

    def __init__(self, codebook):
        random = np.random.default_rng(0)
        self.things = np.array([random.choice(COMMON, 3, replace=False) for _ in range(300)])
        self.things[:2, 1] = RARE
        noise = random.normal(0, 0.08, (300, 3, WIDTH)).astype(np.float32)
        regions = unit(np.array(THINGS)[self.things] + IMAGE_OFFSET + noise)
        raw = FeatureTable.of([Features(unit(each.sum(0)), each, np.full(3, 1 / 3, np.float32)) for each in regions])
        self.projection, self.codebook = fitted(raw, 64, whiten=False) if codebook else Projection(), codebook
        self.table, self.hidden = self.projection.project_table(raw), []

    def negatives(self):
        return self.table.take(np.arange(256)) if self.codebook else None

    def nearest(self, plan, limit):
        scores = scorer.score(plan.arrays, self.table, np.arange(self.table.rows))
        keys = np.argsort(-scores)
        keys = keys[~np.isin(keys, self.hidden)][:limit]
        return Neighbours(keys, scores[keys], self.table.take(keys)) if len(keys) else None

    def plan(self, things, verdicts=()):
        """A verdict is (image, relevant), or (image, relevant, region)."""
        vector = unit(sum(THINGS[thing] for thing in things) + 1.5 * WORD_OFFSET)
        query = self.projection.project_words(Features(vector, vector[None], np.ones(1, np.float32)))
        judged = [Judgement(self.table.row(image), *rest) for image, *rest in verdicts]
        self.hidden = [image for image, *_ in verdicts]
        return plan_for("adaptive", query_of(query, "text", rounds=[judged] if judged else []), self)

    def best(self, things, verdicts=(), limit=15):
        return self.nearest(self.plan(things, verdicts), limit).keys

    def holds(self, images, thing):
        return (self.things[images] == thing).any(axis=-1)


@pytest.fixture(scope="module", params=[False, True], ids=["no codebook", "codebook"])
def world(request):
    return World(request.param)


def test_words_find_their_thing_and_point_at_its_region(world):
    hits = world.best([DOG])
    matches = scorer.explain(world.plan([DOG]).arrays, world.table, hits)
    assert world.things[hits[matches.position], matches.region].tolist() == [DOG] * len(hits)


def test_a_rare_thing_is_not_crowded_out_by_the_hits_behind_it(world):
    assert set(world.best([RARE], limit=2)) == {0, 1}


@pytest.mark.parametrize("wanted", [DOG, CAT])
def test_feedback_narrows_vague_words(world, wanted):
    shown = np.flatnonzero(world.holds(slice(None), DOG) | world.holds(slice(None), CAT))[:20]
    verdicts = [(image, bool(world.holds(image, wanted))) for image in shown]
    assert world.holds(world.best([DOG, CAT], verdicts), wanted).all()


def test_the_words_outlast_a_judgement_that_goes_against_them(world):
    stray = np.flatnonzero(~world.holds(slice(None), DOG))[5]
    assert world.holds(world.best([DOG], [(stray, True)]), DOG).all()


def test_irrelevant_images_alone_push_their_like_down(world):
    cats = np.flatnonzero(world.holds(slice(None), CAT) & ~world.holds(slice(None), DOG))[:10]
    assert world.holds(world.best([DOG, CAT], [(image, False) for image in cats], limit=25), DOG).all()


def test_a_boxed_judgement_speaks_of_that_region(world):
    both = np.flatnonzero(world.holds(slice(None), CAT) & world.holds(slice(None), DOG))
    for thing in (DOG, CAT):
        verdicts = [(image, True, int(np.argmax(world.things[image] == thing))) for image in both]
        assert world.holds(world.best([DOG, CAT], verdicts), thing).all()


@given(st.dictionaries(st.integers(0, 299), st.booleans(), max_size=8) | st.just(dict.fromkeys(range(300), True)))
def test_any_feedback_gives_finite_scores(world, verdicts):
    plan = world.plan([DOG], list(verdicts.items()))
    assert np.isfinite(scorer.score(plan.arrays, world.table, np.arange(world.table.rows))).all()


def test_words_are_projected_as_a_direction_whatever_their_length():
    world = World(codebook=True)
    short, long = (Features(size * THINGS[DOG], size * THINGS[DOG][None], np.ones(1)) for size in (0.1, 10))
    assert world.projection.project_words(short).regions == pytest.approx(
        world.projection.project_words(long).regions, abs=1e-5
    )
