import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

from regionseek_core.methods.query import Judgement
from regionseek_core.models.options import ModelOptions
from regionseek_core.profiles.registry import CLASSIC_DRM, CLASSIC_FIRM, CLASSIC_IRURF
from tests.core.classic.corpus import MemoryCorpus, scores
from tests.core.planning import plan_for, query_of

NO_BOXES = np.empty((0, 4), np.float32)
RED, BLUE, GREEN = (220, 20, 20), (20, 40, 220), (20, 200, 30)
every_profile = pytest.mark.parametrize("profile", [CLASSIC_DRM, CLASSIC_FIRM, CLASSIC_IRURF], ids=lambda p: p.name)


def analyse(profile, picture):
    return profile.fields[0].load(ModelOptions(Path())).analyse(picture)


def square(colour, ground, corner=(0, 0)):
    picture = Image.new("RGB", (192, 128), ground)
    picture.paste(Image.new("RGB", (64, 64), colour), corner)
    return picture


def noise(width, height):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


def awkward_pictures():
    flat = [Image.new("RGB", (50, 40), colour) for colour in ("black", "white", (90, 140, 7))]
    return [*flat, Image.new("RGB", (1, 1), RED), noise(2, 3), noise(960, 1), noise(1, 960), noise(192, 192)]


@every_profile
def test_flat_tiny_and_noisy_pictures_are_embedded_and_searched_by_every_method(profile):
    analyses = [analyse(profile, picture) for picture in awkward_pictures()]
    corpus = MemoryCorpus([analysis.segment().features for analysis in analyses])
    judged = [Judgement(corpus.table.row(row), row % 2 == 0) for row in range(4)]
    slivers = np.array([[0.999, 0.999, 1, 1], [0, 0, 1e-4, 1]], np.float32)
    for analysis in analyses:
        for kind, found in (("whole", analysis.segment()), ("boxes", analysis.query(slivers))):
            assert len(found.features.regions) == len(found.boxes) == len(found.masks) >= 1
            assert (found.features.areas > 0).all()
            assert (found.boxes[:, :2] < found.boxes[:, 2:]).all()
            for name in profile.methods:
                plan = plan_for(name, query_of(found.features, kind, rounds=[judged]), corpus)
                assert np.isfinite(scores(plan, corpus.table)).all()


@every_profile
def test_a_square_on_a_plain_ground_is_a_region(profile):
    found = analyse(profile, square(RED, BLUE, (64, 32))).segment()
    expected = [1 / 3, 1 / 4, 2 / 3, 3 / 4]
    region = np.abs(found.boxes - expected).sum(axis=1).argmin()
    assert found.boxes[region] == pytest.approx(expected, abs=0.04)
    assert found.masks[:, 16, 24].sum() == 1


@every_profile
def test_a_box_finds_its_object_and_not_its_surroundings(profile):
    pictures = [square(GREEN, BLUE), square(RED, GREEN, (100, 50)), square("white", BLUE)]
    corpus = MemoryCorpus([analyse(profile, picture).segment().features for picture in pictures])
    query = analyse(profile, square(RED, BLUE)).query(np.array([[0, 0, 1 / 3, 1 / 2]], np.float32))
    plan = plan_for(profile.methods[0], query_of(query.features, "boxes"), corpus)
    assert corpus.ranking(plan)[0] == 1


@every_profile
def test_a_photo_finds_its_smaller_copy(profile):
    photos = [Image.fromarray(load()) for load in (data.astronaut, data.coffee, data.chelsea, data.rocket)]
    corpus = MemoryCorpus([analyse(profile, photo).segment().features for photo in photos])
    for row, photo in enumerate(photos):
        query = analyse(profile, photo.reduce(2)).query(NO_BOXES).features
        assert corpus.ranking(plan_for(profile.methods[0], query_of(query, "whole"), corpus))[0] == row


@every_profile
def test_a_picture_gets_the_same_features_on_any_thread(profile):
    photo = Image.fromarray(data.coffee())
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: analyse(profile, photo).segment().features, range(6))
    assert all(np.array_equal(first.regions, other.regions) for other in others)


def test_drm_stores_two_to_six_regions_and_cuts_a_query_into_four():
    analysis = analyse(CLASSIC_DRM, Image.fromarray(data.astronaut()))
    stored = analysis.segment()
    assert 2 <= len(stored.masks) <= 6
    assert (stored.masks.sum(axis=0) == 1).all()
    assert analysis.query(NO_BOXES).features.regions.shape == (4, 8 + 97)


def test_naming_the_profiles_loads_neither_opencv_nor_pywavelets():
    program = "import sys, regionseek_core.fields.classic.fields, regionseek_core.methods.classic.methods;"
    program += "print(sorted({'cv2', 'pywt'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
