from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from regionseek_core.imaging.copies import MOST_DIFFERENCE, Sketch, difference

from regionseek_core import v1
from regionseek_core.duplicate_groups import DuplicateGroups
from tools.sample_photos import photo

PHOTOS = st.sampled_from(["astronaut", "chelsea", "coffee", "rocket"]).map(photo)
CROPS = st.tuples(*[st.floats(0, 0.12)] * 4)


def copies(first, second):
    return difference(Sketch(first), Sketch(second)) <= MOST_DIFFERENCE


def altered(image, crop=(0, 0, 0, 0), size=(200, 160), quality=90):
    left, top, right, bottom = (share * side for share, side in zip(crop, image.size * 2, strict=True))
    output = BytesIO()
    image.resize(size, box=(left, top, image.width - right, image.height - bottom)).save(
        output, "JPEG", quality=quality
    )
    return Image.open(output)


@given(PHOTOS, CROPS, CROPS, st.tuples(st.integers(150, 400), st.integers(150, 400)), st.integers(40, 95))
def test_two_light_crops_are_copies_whatever_their_size_and_quality(image, one, other, size, quality):
    assert copies(altered(image, one), altered(image, other, size, quality))


@given(PHOTOS, CROPS)
def test_the_order_of_the_two_does_not_matter(image, crop):
    first, second = Sketch(image), Sketch(altered(image, crop))
    assert difference(first, second) == pytest.approx(difference(second, first), abs=0.01)


def test_a_frame_that_was_cropped_away_does_not_count():
    assert copies(ImageOps.expand(photo("rocket"), 12, "white"), photo("rocket"))


def test_one_changed_thing_makes_another_picture():
    changed = photo("coffee").copy()
    changed.paste(photo("chelsea").resize((90, 60)), (480, 20))
    assert not copies(photo("coffee"), changed)


def test_another_colour_makes_another_picture():
    assert not copies(photo("coffee"), Image.merge("RGB", photo("coffee").split()[::-1]))


def test_flat_pictures_are_copies_only_in_one_colour():
    assert copies(Image.new("RGB", (1, 1), "red"), Image.new("RGB", (300, 2), "red"))
    assert not copies(Image.new("RGB", (9, 9), "red"), Image.new("RGB", (9, 9), "green"))


@given(st.lists(st.sets(st.integers(0, 15), min_size=2, max_size=3)))
def test_groups_that_share_an_image_become_one(links):
    groups, expected = DuplicateGroups(), []
    for link in links:
        groups.join(v1.Duplicate(id=f"{number:02}") for number in link)
        expected = [each for each in expected if not each & link] + [link.union(*(e for e in expected if e & link))]
    assert [[int(image.id) for image in group.images] for group in groups.all()] == sorted(map(sorted, expected))
