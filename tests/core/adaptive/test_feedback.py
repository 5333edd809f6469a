import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regionseek_core.methods.adaptive import scorer
from tests.core.adaptive.world import CAR, CAT, DOG, RARE, TREE, World

QUERY = [TREE, DOG, CAT]


@pytest.mark.parametrize("thing", [DOG, CAT])
def test_one_page_of_feedback_picks_the_wanted_region(world, thing):
    plan = world.plan(QUERY, "whole", world.verdicts(QUERY, thing))
    hits = world.nearest(plan, 50).keys
    found = scorer.explain(plan.arrays, world.stored, hits)
    assert world.things[hits, found.region].tolist() == [thing] * 50
    assert QUERY[plan.weights.argmax()] == QUERY[found.part[0]] == thing


def test_a_few_wrong_judgements_do_no_harm(world):
    verdicts = [(key, right != (place % 10 == 3)) for place, (key, right) in enumerate(world.verdicts(QUERY, CAT))]
    assert world.shows(CAT, world.best(QUERY, "whole", verdicts, limit=30)).all()


@pytest.mark.parametrize("first", [0, 20, 40])
def test_two_slips_on_a_page_of_the_wrong_thing_do_not_hide_the_rest_of_the_query(world, first):
    page = np.flatnonzero(world.shows(TREE) & ~world.shows(CAT))[first : first + 20]
    verdicts = [(key, place in (3, 11)) for place, key in enumerate(page)]
    assert world.shows(CAT, world.best([TREE, CAT], "whole", verdicts, limit=20)).all()


def test_one_relevant_image_on_a_page_is_believed_if_the_query_explains_it(world):
    page = np.flatnonzero(world.shows(TREE) & ~world.shows(CAT) & ~world.shows(DOG))[:19]
    for thing, other in ((CAT, DOG), (DOG, CAT)):
        verdicts = [
            (np.flatnonzero(world.shows(thing) & ~world.shows(other))[0], True),
            *((key, False) for key in page),
        ]
        assert world.shows(thing, world.best(QUERY, "whole", verdicts, limit=20)).all()


def test_relevant_images_alone_teach_what_they_share(world):
    verdicts = [(key, True) for key in np.flatnonzero(world.shows(CAT))[:5]]
    assert world.shows(CAT, world.best(QUERY, "whole", verdicts, limit=30)).all()


def test_irrelevant_images_alone_leave_the_rest_of_the_query(world):
    verdicts = [(key, False) for key in np.flatnonzero(world.shows(TREE) & ~world.shows(CAT))[:8]]
    assert world.shows(CAT, world.best([TREE, CAT], "whole", verdicts, limit=30)).all()


def test_a_box_outlasts_a_judgement_that_goes_against_it(world):
    verdicts = [(np.flatnonzero(world.shows(DOG))[0], False), (np.flatnonzero(world.shows(CAR))[-1], True)]
    assert world.shows(DOG, world.best([DOG], "boxes", verdicts, limit=30)).all()


def test_an_image_that_lacks_one_box_does_not_count_against_the_other(world):
    verdicts = [(key, False) for key in np.flatnonzero(world.shows(DOG) & ~world.shows(CAT))[:20]]
    hits = world.best([DOG, CAT], "boxes", verdicts, limit=8)
    assert (world.shows(DOG, hits) & world.shows(CAT, hits)).all()


@pytest.mark.parametrize("thing", [DOG, CAT])
def test_a_boxed_judgement_says_which_of_two_things_is_meant(world, thing):
    both = np.flatnonzero(world.shows(DOG) & world.shows(CAT))[:3]
    verdicts = [(key, True, int(np.argmax(world.things[key] == thing))) for key in both]
    assert world.shows(thing, world.best(QUERY, "whole", verdicts, limit=50)).all()


def test_a_thousand_judgements_are_learned_from():
    world = World(1_200, codebook=True)
    verdicts = [(key, bool(world.shows(CAT, key))) for key in range(1_000)]
    assert world.shows(CAT, world.best(QUERY, "whole", verdicts, limit=20)).all()


def test_one_judgement_helps_in_a_collection_of_eight():
    assert set(World(8, codebook=False).best([TREE, RARE], "whole", [(0, True)], limit=2)) == {1, 2}


@given(st.lists(st.booleans(), min_size=1, max_size=3), st.sampled_from(["whole", "boxes"]))
@settings(deadline=None)
def test_judging_every_image_still_gives_one_finite_target(verdicts, kind):
    world = World(len(verdicts), codebook=False)
    first, second = (world.plan(QUERY, kind, list(enumerate(verdicts))) for _ in range(2))
    assert np.isfinite(scorer.score(first.arrays, world.stored, np.arange(len(verdicts)))).all()
    assert first.weights.sum() == pytest.approx(1)
    assert all(np.array_equal(first.arrays[name], second.arrays[name]) for name in first.arrays)
