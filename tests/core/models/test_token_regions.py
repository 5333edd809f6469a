import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from regionseek_core.fields.bounds import bounds
from regionseek_core.fields.token_regions import cluster, coverage, extents, foreground, patch_grid


@given(st.integers(1, 960), st.integers(1, 960))
def test_any_shape_of_picture_gets_a_bounded_grid(width, height):
    rows, columns = patch_grid(Image.new("L", (width, height)), 340)
    assert 220 < rows * columns < 460


def test_one_odd_patch_gets_a_region_of_its_own():
    tokens = np.random.default_rng(0).normal(0, 0.1, (200, 8)).astype(np.float32)
    tokens[:100, 0] += 1
    tokens[100:199, 1] += 1
    tokens[199, 2] += 1
    assert sorted(cluster(tokens, 3).sum(axis=1)) == [1, 99, 100]


def test_equal_tokens_make_one_region():
    assert cluster(np.ones((30, 4), np.float32), 16).tolist() == [[1] * 30]


@given(st.lists(st.floats(0, 1, width=32), min_size=4, max_size=4), st.integers(1, 30), st.integers(1, 30))
def test_coverage_adds_up_to_the_area_of_the_box(edges, rows, columns):
    (left, right), (top, bottom) = sorted(edges[:2]), sorted(edges[2:])
    covered = coverage(np.array([[left, top, right, bottom]], np.float32), rows, columns)
    assert covered.mean() == pytest.approx((right - left) * (bottom - top), abs=1e-5)


def test_background_inside_a_box_is_discounted():
    tokens = np.eye(2, dtype=np.float32)[[0, 0, 0, 0, 0, 1]]
    (shares,) = foreground(tokens, np.array([[0, 0, 0, 0, 1, 1]], np.float32))
    assert shares[5] > 20 * shares[4]


def test_a_region_grows_over_touching_regions_like_it_and_drops_its_strays():
    labels = np.array([[0, 0, 1, 2, 2, 0]])
    vectors = np.array([[1, 0, 0], [0.8, 0.6, 0], [0, 0, 1]], np.float32)
    masks = extents((labels == np.arange(3)[:, None, None]).astype(np.float32), vectors)
    assert bounds(masks) * 6 == pytest.approx(np.array([[0, 0, 3, 6], [0, 0, 3, 6], [3, 0, 5, 6]]))
