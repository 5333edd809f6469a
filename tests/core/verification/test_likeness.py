"""Comparing stored views, against transforming each of them first."""

import numpy as np
import pytest

from regionseek_core import wire
from regionseek_core.features import GLOBAL, REGIONS, Embedding, Runs, gathered
from regionseek_core.profiles.registry import profile_named
from regionseek_core.vectors import unit
from regionseek_core.verification.everyday import everyday
from regionseek_core.verification.likeness import Views


@pytest.mark.parametrize("kind", [np.float32, np.float16, np.int8])
def test_views_are_compared_as_their_particular_forms_are(kind):
    random, known = np.random.default_rng(0), everyday()
    images = [(20 * random.standard_normal((count, 768)) + 200 * known.region).astype(kind) for count in (16, 1, 7)]
    queries = known.particular(np.float32(images[0][:5] + images[2][:5] / 2), known.region)
    best, sums = Views(Runs.of(images), known.region).compared(queries, 2, 0.1)
    for place, image in enumerate(images):
        views = known.particular(image.astype(np.float32), known.region)
        cosines = views @ queries.T
        np.testing.assert_allclose(best[place], cosines.max(axis=0), atol=1e-3)
        np.testing.assert_allclose(
            unit(sums[place]), unit(np.exp(cosines[:, :2].mean(axis=1) / 0.1) @ views), atol=1e-3
        )


def test_stored_embeddings_load_together_as_they_do_one_by_one():
    profile, random = profile_named("siglip2"), np.random.default_rng(0)

    def stored(regions, **more):
        vectors = unit(random.standard_normal((regions, 768), np.float32))
        own = {GLOBAL: vectors[0], REGIONS: vectors} | more
        return wire.dump_embedding(profile, Embedding({"siglip2": own}, np.ones(regions, np.float32)))

    every = [stored(3, windows=np.ones((14, 768), np.int8)), stored(16), stored(1)]
    together = wire.load_gathered(profile, every)["siglip2"]
    apart = gathered([wire.load_embedding(profile, each) for each in every])["siglip2"]
    assert together.keys() == apart.keys() == {GLOBAL, REGIONS}
    np.testing.assert_equal(together, apart)
