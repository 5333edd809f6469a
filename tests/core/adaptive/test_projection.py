import numpy as np
import pytest

from regionseek_core.features import Features, FeatureTable
from tests.core.adaptive.world import CAT, DOG, WIDTH, World, image, words
from tests.core.planning import fitted

WORLD = World(600, codebook=True)


def test_an_image_is_projected_alike_alone_and_in_a_table():
    alone, among = WORLD.projection.project(WORLD.images[500]), WORLD.table.row(500)
    assert alone.regions == pytest.approx(among.regions, abs=1e-4)
    assert alone.global_embedding == pytest.approx(among.global_embedding, abs=1e-4)
    assert np.linalg.norm(alone.regions, axis=1) == pytest.approx(1)


def test_a_linear_function_keeps_its_values_through_the_projection():
    raw, weights = FeatureTable.of(WORLD.images), words(CAT).regions
    projected = WORLD.table.regions @ WORLD.projection.project_weights(weights, "region")[0]
    at_centre = WORLD.projection.at_centre(weights, "region")
    assert projected + at_centre == pytest.approx(raw.regions @ weights[0], abs=0.15)


def test_classic_methods_get_words_as_a_direction_whatever_their_length():
    short = words(DOG)
    long = Features(3 * short.global_embedding, 3 * short.regions, short.areas)
    project = WORLD.projection.project_words
    assert project(short).regions == pytest.approx(project(long).regions, abs=1e-5)


def test_restored_weights_project_back_to_themselves():
    weights = WORLD.table.regions[:4]
    restored = WORLD.projection.restore_weights(weights, "region")
    assert restored.shape == (4, WIDTH)
    assert WORLD.projection.project_weights(restored, "region") == pytest.approx(weights, abs=1e-5)


def test_a_sample_of_identical_images_still_gives_finite_vectors():
    projection = fitted(FeatureTable.of([image([DOG])] * 100), 32)
    for thing in (DOG, CAT):
        projected = projection.project(image([thing]))
        assert np.isfinite(projected.regions).all()
        assert np.isfinite(projected.global_embedding).all()
