import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regionseek_core.methods.adaptive import scorer
from tests.core.adaptive.world import CAR, CAT, DOG, RARE, TREE, WIDTH, World


def test_words_find_their_thing_and_point_at_its_region(world):
    hits = world.best([DOG], "text", limit=30)
    matches = scorer.explain(world.plan([DOG], "text").arrays, world.stored, hits)
    assert world.things[hits[matches.position], matches.region].tolist() == [DOG] * 30


@pytest.mark.parametrize("codebook", [False, True])
def test_a_rare_thing_is_not_crowded_out_by_the_hits_behind_it(codebook):
    world = World(600, codebook, dimensions=WIDTH)
    assert set(world.best([RARE], "text", limit=3)) == {0, 1, 2}


@pytest.mark.parametrize("kind", ["text", "boxes"])
def test_words_beside_other_words_or_a_box_mean_both_things(world, kind):
    hits = world.best([DOG], kind, texts=[CAT])
    matches = scorer.explain(world.plan([DOG], kind, texts=[CAT]).arrays, world.stored, hits)
    assert matches.part.tolist() == [0, 1] * 10
    assert world.things[hits[matches.position], matches.region].tolist() == [DOG, CAT] * 10


def test_words_narrow_a_whole_picture(world):
    hits = world.best([DOG, TREE, CAR], "whole", texts=[CAT])
    assert world.shows(CAT, hits).all()
    assert (world.shows(DOG, hits) | world.shows(TREE, hits) | world.shows(CAR, hits)).all()
    assert set(scorer.explain(world.plan([DOG, TREE, CAR], "whole", texts=[CAT]).arrays, world.stored, hits).part) == {
        0,
        3,
    }


@pytest.mark.parametrize("kind", ["text", "boxes", "whole"])
def test_unwanted_words_keep_their_images_out(world, kind):
    assert world.shows(CAT, world.best([DOG], kind, limit=60)).any()
    hits = world.best([DOG], kind, unwanted_texts=[CAT], limit=60)
    assert world.shows(DOG, hits).all()
    assert not world.shows(CAT, hits).any()


@pytest.mark.parametrize("wanted", [DOG, CAT])
def test_feedback_narrows_vague_words(world, wanted):
    shown = np.flatnonzero(world.shows(DOG) | world.shows(CAT))[:20]
    verdicts = [(key, bool(world.shows(wanted, key))) for key in shown]
    assert world.shows(wanted, world.best([DOG, CAT], "text", verdicts, limit=15)).all()


def test_the_words_outlast_a_judgement_that_goes_against_them(world):
    stray = np.flatnonzero(~world.shows(DOG))[5]
    assert world.shows(DOG, world.best([DOG], "text", [(stray, True)], limit=15)).all()


def test_irrelevant_images_alone_push_their_like_down(world):
    cats = np.flatnonzero(world.shows(CAT) & ~world.shows(DOG))[:10]
    assert world.shows(DOG, world.best([DOG, CAT], "text", [(key, False) for key in cats], limit=25)).all()


@pytest.mark.parametrize("thing", [DOG, CAT])
def test_a_boxed_judgement_speaks_of_that_region(world, thing):
    both = np.flatnonzero(world.shows(CAT) & world.shows(DOG))
    verdicts = [(key, True, int(np.argmax(world.things[key] == thing))) for key in both]
    assert world.shows(thing, world.best([DOG, CAT], "text", verdicts, limit=15)).all()


@given(st.dictionaries(st.integers(0, 599), st.booleans(), max_size=8) | st.just(dict.fromkeys(range(600), True)))
@settings(deadline=None, max_examples=30)
def test_any_feedback_on_mixed_parts_gives_finite_scores(world, verdicts):
    plan = world.plan([DOG], "text", list(verdicts.items()), unwanted=[TREE], texts=[CAT], unwanted_texts=[CAR])
    assert np.isfinite(scorer.score(plan.arrays, world.stored, np.arange(world.table.rows))).all()
