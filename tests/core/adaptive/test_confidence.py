import numpy as np
import pytest

from regionseek_core.methods.adaptive.ridge import ridge
from tests.core.adaptive.world import ABSENT, CAR, CAT, DOG, RARE, TREE, WIDTH, World


@pytest.fixture(scope="module", params=[(40, False), (150, False), (150, True), (3_000, True)], ids=str)
def sized(request):
    return World(*request.param)


def test_a_half_separates_what_words_ask_for_in_a_collection_of_any_size(sized):
    assert (sized.confidences([CAT], "text") > 0.5).tolist() == sized.shows(CAT).tolist()


def test_words_for_an_absent_thing_are_sure_of_nothing(sized):
    assert sized.confidences([ABSENT], "text").max() < 0.1


def test_the_confidence_in_several_parts_is_that_all_are_met(sized):
    passed = sized.confidences([CAT], "text", texts=[TREE], unwanted_texts=[CAR]) > 0.5
    assert passed.tolist() == (sized.shows(CAT) & sized.shows(TREE) & ~sized.shows(CAR)).tolist()


def test_a_half_separates_what_feedback_asks_for(sized):
    verdicts = [(key, bool(sized.shows(CAT, key))) for key in [*range(20), np.flatnonzero(sized.shows(CAT))[-1]]]
    assert (sized.confidences([TREE, CAR, CAT], "whole", verdicts) > 0.5).tolist() == sized.shows(CAT).tolist()


def test_rejecting_a_common_thing_leaves_the_rare_thing_like_it():
    world = World(600, codebook=True, dimensions=WIDTH)
    verdicts = [(0, True), (1, True), *((key, False) for key in np.flatnonzero(world.shows(DOG))[3:18])]
    assert np.flatnonzero(world.confidences([RARE], "boxes", verdicts) > 0.5).tolist() == [0, 1, 2]


def test_an_image_that_fits_the_words_and_lacks_the_box_does_not_pass(world):
    passed = world.confidences([TREE], "boxes", texts=[CAT]) > 0.5
    assert passed.tolist() == (world.shows(TREE) & world.shows(CAT)).tolist()


def test_a_collection_whose_every_image_is_wanted_passes_them():
    world = World(40, codebook=False, everywhere=CAT)
    assert (world.confidences([CAT], "text") > 0.5).all()
    assert (world.confidences([CAT], "boxes", [(key, True) for key in range(5, 10)]) > 0.5).mean() > 0.9


def test_a_picture_without_feedback_leaves_its_confidence_to_verification(world):
    assert world.confidences([DOG], "boxes") is None
    assert world.confidences([DOG, CAT], "whole", unwanted_texts=[CAR]) is None


def test_the_ridge_regression_agrees_with_the_normal_equations():
    random = np.random.default_rng(0)
    inputs, targets = random.normal(0, 0.2, (60, 25)).astype(np.float32), random.random(60, np.float32)
    weights, centre = random.random(60, np.float32), random.standard_normal(25, np.float32)
    centred = inputs - weights @ inputs / weights.sum()
    exact = np.linalg.solve(centred.T * weights @ centred + np.eye(25), centred.T * weights @ targets + centre)
    assert ridge(inputs, targets, weights, 1.0, centre, 0 * centre) == pytest.approx(exact, abs=1e-3)
