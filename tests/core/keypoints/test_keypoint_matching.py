import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from regionseek_core.keypoints.extraction import POINTS, extract
from regionseek_core.keypoints.matching import match
from tests.scenes import part, pasted, recompressed, scene

BOX = (0.5, 0.2, 0.9, 0.6)
EDITS = {
    "plain": lambda image: image,
    "mirrored": ImageOps.mirror,
    "flipped": ImageOps.flip,
    "turned": lambda image: image.rotate(90, expand=True),
    "enlarged": lambda image: image.resize((image.width * 3, image.height * 3)),
    "darkened": lambda image: ImageEnhance.Brightness(image).enhance(0.6),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_crop_is_placed_in_its_source(edit):
    found = match(extract(recompressed(EDITS[edit](part(scene(1), BOX)))), extract(scene(1)))
    assert found.weight > 12
    assert found.brightness > 0.9
    assert found.box == pytest.approx(BOX, abs=0.02)


def test_a_picture_is_placed_in_a_collage():
    box = (0.1, 0.55, 0.45, 0.9)
    found = match(extract(scene(2)), extract(recompressed(pasted(scene(2), scene(3, (800, 600)), box))))
    assert found.weight > 12
    assert found.brightness > 0.9
    assert found.box == pytest.approx(box, abs=0.02)


def test_a_box_is_placed_by_its_own_keypoints():
    assert match(extract(scene(4), np.array(BOX)), extract(scene(4))).box == pytest.approx(BOX, abs=0.01)


def test_a_slanted_view_matches():
    slanted = scene(5).transform((400, 300), Image.Transform.AFFINE, (1.2, 0.2, -60, 0, 0.95, 0), Image.BICUBIC)
    assert match(extract(slanted), extract(scene(5))).weight > 30


def test_unrelated_pictures_do_not_match():
    first, *others = (extract(scene(seed)) for seed in range(10, 30))
    assert max(match(first, other).weight for other in others) < 4


def test_a_shared_stamp_matches_in_keypoints_but_not_in_sketches():
    first, second = (extract(pasted(scene(6), scene(seed), BOX)) for seed in (7, 8))
    found = match(first, second)
    assert found.weight > 12
    assert found.brightness < 0.5


@pytest.mark.parametrize("size", [(1, 1), (5, 900), (960, 2), (16, 16), (960, 40), (300, 300)])
def test_a_flat_picture_of_any_shape_has_no_keypoints_and_matches_nothing(size):
    flat, other = extract(Image.new("RGB", size, "red")), extract(scene(9))
    assert len(flat.codes) == 0
    assert [match(*pair).weight for pair in ((flat, other), (other, flat), (flat, flat))] == [0, 0, 0]


@pytest.mark.parametrize("box", [(1, 1, 1, 1), (0, 0, 1e-9, 1e-9), (0.5, 0, 0.5001, 1)])
def test_a_box_thinner_than_a_pixel_has_no_keypoints(box):
    assert len(extract(scene(9), np.array(box)).codes) == 0


def test_a_busy_picture_stays_within_its_bytes():
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(60, 90, 3), dtype=np.uint8)).resize((450, 300))
    keypoints = extract(noise)
    assert len(keypoints.codes) == POINTS
    assert sum(array.nbytes for array in keypoints) < 23_000
