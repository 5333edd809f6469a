import numpy as np
import pytest
from PIL import Image, ImageOps

from regionseek_core.keypoints import segments
from regionseek_core.keypoints.extraction import extract
from regionseek_core.keypoints.index import KeypointIndex
from regionseek_core.keypoints.segments import Segment, joined
from regionseek_core.keypoints.voting import ROW
from tests.scenes import part, pasted, recompressed, scene

IMAGES = 30


@pytest.fixture(scope="module")
def images():
    return [extract(scene(seed)) for seed in range(IMAGES)]


@pytest.fixture(scope="module")
def index(images):
    index = KeypointIndex()
    for row, image in enumerate(images):
        index.add([image], np.array([row]))
    return index


def crop_of(seed):
    return extract(recompressed(part(scene(seed), (0.3, 0.3, 0.7, 0.7))))


def only(*rows):
    return np.packbits(np.isin(np.arange(IMAGES), rows), bitorder="little")


@pytest.mark.parametrize("row", [0, 17, 29])
def test_a_crop_votes_for_its_source(index, row):
    assert index.search(crop_of(row), 5)[0][0] == row


def test_a_mirrored_collage_votes_for_what_it_holds(index):
    collage = pasted(scene(7), scene(100, (800, 600)), (0.5, 0.1, 0.9, 0.5))
    assert index.search(extract(ImageOps.mirror(collage)), 5)[0][0] == 7


def test_only_allowed_rows_are_found(index):
    assert 3 not in index.search(crop_of(3), IMAGES, only(*range(4, IMAGES)))[0]
    assert index.search(crop_of(3), IMAGES, only(3))[0].tolist() == [3]
    assert len(index.search(crop_of(3), IMAGES, np.empty(0, np.uint8))[0]) == 0


def test_a_saved_index_answers_alike_and_takes_more(index):
    restored = KeypointIndex(index.arrays())
    np.testing.assert_equal(restored.search(crop_of(5), 5), index.search(crop_of(5), 5))
    restored.add([extract(scene(200))], np.array([IMAGES]))
    assert restored.search(crop_of(200), 1)[0].tolist() == [IMAGES]
    assert IMAGES not in index.search(crop_of(200), IMAGES)[0]


def test_single_adds_leave_few_segments_and_5_kb_an_image(index):
    entries = [array for name, array in index.arrays().items() if name.startswith("entries")]
    assert len(entries) <= 3
    assert sum(array.nbytes for array in entries) <= 5120 * IMAGES


def test_nothing_is_found_without_keypoints(index, images):
    flat, empty = extract(Image.new("RGB", (50, 50))), KeypointIndex()
    empty.add([flat], np.array([0]))
    assert len(empty.search(images[0], 5)[0]) == len(index.search(flat, 5)[0]) == 0


@pytest.mark.parametrize("bits", [12, 15])
def test_a_merge_puts_every_entry_in_the_bucket_of_its_keys_first_bits(bits, monkeypatch):
    monkeypatch.setattr(segments, "_PIECE", 100)
    parts = np.split(np.random.default_rng(0).integers(2**32, size=(5_000, 5), dtype=np.uint32), [7, 3_000])
    sorted_parts = [segments.merged([Segment.unsorted(part)], 12 + n, joined) for n, part in enumerate(parts)]
    entries, starts = segments.merged(sorted_parts, bits, joined)
    assert sorted(entries.tolist()) == sorted(np.concatenate(parts).tolist())
    np.testing.assert_equal(entries[:, 0] >> 32 - bits, np.repeat(np.arange(2**bits), np.diff(starts)))


def test_adds_and_searches_go_on_during_a_merge(images, monkeypatch):
    waiting, found = [], []

    def keep(pieces):
        if waiting:
            rows = waiting.pop()
            for row in rows:
                index.add([images[row]], np.array([row]))
            index.merge()
            found.extend(index.search(crop_of(row), 1)[0][0] for row in (0, 17))
        return joined(pieces)

    monkeypatch.setattr("regionseek_core.keypoints.index._MERGED_BY_ADD", 0)
    index = KeypointIndex(keep=keep)
    for row in range(10):
        index.add([images[row]], np.array([row]))
    waiting.append(range(10, IMAGES))
    index.merge()
    rows = [sorted(set(array[:, ROW])) for name, array in index.arrays().items() if name.startswith("entries")]
    assert (found, rows) == ([0, 17], [[*range(10)], [*range(10, IMAGES)]])
