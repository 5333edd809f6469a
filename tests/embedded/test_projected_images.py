"""Judged images are projected once, and again only under another codebook."""

import numpy as np

from regionseek_core import wire
from regionseek_core.codebook.codebook import Codebook
from regionseek_core.codebook.projection import Projection
from regionseek_core.features import GLOBAL, REGIONS, Embedding, FeatureTable
from regionseek_core.profiles.registry import profile_named
from regionseek_core.vectors import unit
from regionseek_services.runtime.caches import Caches
from regionseek_services.runtime.codebooks import Codebooks

PROFILE = profile_named("dinov2")


def stored(seed):
    regions = unit(np.random.default_rng(seed).standard_normal((4, 384), np.float32))
    return wire.dump_embedding(PROFILE, Embedding({"dinov2": {GLOBAL: regions[0], REGIONS: regions}}, regions[:, 0]))


def test_a_new_picture_or_codebook_is_projected_anew(monkeypatch):
    images = [stored(seed) for seed in range(40)]
    features = [wire.load_features(PROFILE, image) for image in images]
    learned, codebooks = Codebook(PROFILE.shapes), Codebooks(None, Caches())
    vars(learned)["projection"] = Projection.fit(FeatureTable.of(features), PROFILE.shapes)
    monkeypatch.setattr(codebooks, "get", lambda _, profile, version: learned if version else Codebook(profile.shapes))

    first, second = codebooks.projected("c", PROFILE, 0, images[:2])
    third, again, twice = codebooks.projected("c", PROFILE, 0, [images[2], bytes(bytearray(images[0])), images[2]])
    assert again is first and twice is third
    np.testing.assert_allclose([second.regions, third.regions], [features[1].regions, features[2].regions])
    [anew] = codebooks.projected("c", PROFILE, 1, images[:1])
    np.testing.assert_allclose(anew.regions, learned.projection.project(features[0]).regions, atol=1e-6)
