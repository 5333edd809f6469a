import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from benchmarks.edits import EDITS, letter, post, receipt, watermarked
from regionseek_core import v1
from regionseek_core.duplicate_groups import DuplicateGroups
from regionseek_core.keypoints.extraction import extract
from regionseek_core.keypoints.matching import match
from regionseek_core.verification.copies import are_duplicates, may_be_duplicates
from regionseek_core.verification.marks import is_document, may_be_document
from tests.scenes import part, pasted, recompressed
from tools.sample_photos import photo

PHOTOS = st.sampled_from(["astronaut", "chelsea", "coffee"]).map(photo)
CROPS = st.tuples(*[st.floats(0, 0.08)] * 4).map(lambda cut: (cut[0], cut[1], 1 - cut[2], 1 - cut[3]))
DOCUMENTS = {
    "one digit": lambda: (receipt("133"), receipt("138")),
    "dark mode": lambda: (receipt(dark=True), receipt("120.60", dark=True)),
    "a blank form": lambda: (receipt(), receipt("")),
    "a red stamp": lambda: (receipt(), watermarked(receipt(), 255, colour=(255, 0, 0))),
    "small print": lambda: (letter(), letter("1,330")),
    "one more line": lambda: (letter(), letter(lines=39)),
    "a count under a photo": lambda: (post(photo("coffee")), post(photo("coffee"), "1,207")),
}


def stored(image, quality=80):
    image = recompressed(image, quality).convert("RGB")
    image.thumbnail((960, 960))
    return image


def copies(first, second):
    one, other = extract(first), extract(second)
    found = match(one, other)
    return may_be_duplicates(one.sketch, other.sketch, found) and are_duplicates(first, second, found)


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_photo_is_a_copy_in_either_order(edit):
    original, edited = photo("chelsea"), stored(EDITS[edit](photo("chelsea")))
    assert copies(original, edited)
    assert copies(edited, original)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(PHOTOS, CROPS, CROPS, st.floats(0.4, 1.4), st.integers(40, 95))
def test_two_light_crops_are_copies_whatever_their_size_and_quality(image, one, other, scale, quality):
    second = part(image, other)
    assert copies(part(image, one), stored(second.resize([round(side * scale) for side in second.size]), quality))


@pytest.mark.parametrize("name", DOCUMENTS)
def test_documents_that_share_a_layout_are_not_copies_but_their_own_copies_are(name):
    first, second = DOCUMENTS[name]()
    assert not copies(stored(first), stored(second))
    assert not copies(stored(second.reduce(2)), stored(first))
    assert copies(stored(first), stored(first.reduce(3), 60))
    assert copies(stored(first), stored(first.rotate(90, expand=True)))


def test_two_views_of_one_long_page_are_not_copies():
    assert not copies(stored(part(letter(), (0, 0, 1, 0.7))), stored(part(letter(), (0, 0.2, 1, 0.9))))


def test_documents_are_told_from_photos():
    for document in map(stored, (receipt(), receipt(dark=True), letter())):
        assert is_document(document)
        assert may_be_document(extract(document).sketch)
    assert not any(is_document(photo(name)) for name in ("astronaut", "chelsea", "coffee"))


def test_a_small_part_is_no_duplicate():
    assert not copies(photo("astronaut"), part(photo("astronaut"), (0.2, 0.1, 0.7, 0.6)))


def test_one_changed_thing_makes_another_picture():
    assert not copies(photo("coffee"), pasted(photo("chelsea"), photo("coffee"), (0.8, 0.05, 0.95, 0.2)))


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
