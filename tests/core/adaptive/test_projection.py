import numpy as np
import pytest

from regionseek_core.features import FeatureTable
from regionseek_core.vectors import unit
from tests.core.adaptive.world import CAT, DOG, WIDTH, World, image
from tests.core.planning import fitted

WORLD = World(600, codebook=True)


def test_an_image_is_projected_alike_alone_and_in_a_table():
    alone, among = WORLD.projection.project(WORLD.images[500]), WORLD.table.row(500)
    assert alone.regions == pytest.approx(among.regions, abs=1e-4)
    assert alone.global_embedding == pytest.approx(among.global_embedding, abs=1e-4)
    assert np.linalg.norm(alone.regions, axis=1) == pytest.approx(1)


def test_smoothing_draws_a_common_thing_together():
    arrays, dogs = WORLD.projection.fields["field"].arrays, image([DOG] * 20).regions
    unpulled = unit((dogs - arrays["region_mean"]) @ arrays["region_axes"] * arrays["region_gains"])
    pulled = WORLD.projection.project_regions(dogs)
    assert (pulled @ pulled.T).mean() > (unpulled @ unpulled.T).mean() + 0.05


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
