"""Integrated matching and the baselines' distances: worked examples, constraints, and plain references."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regionseek_core.features import FeatureTable
from regionseek_core.methods.classic.distances import NO_LIMIT, distances_to, nearest_regions, select
from regionseek_core.methods.classic.integrated import Matcher, significance_matrix
from tests.core.classic.corpus import image

examples = settings(deadline=None, derandomize=True, database=None)


@st.composite
def images(draw):
    """Features on a coarse grid, so that distances often tie."""
    areas = draw(st.lists(st.integers(1, 100), min_size=1, max_size=10))
    point = st.tuples(st.integers(-3, 3), st.integers(-3, 3))
    return image(draw(st.lists(point, min_size=len(areas), max_size=len(areas))), np.divide(areas, sum(areas)))


def matcher_of(query, weights=None, **limits):
    weights = np.ones_like(query.areas) if weights is None else np.float32(weights)
    return Matcher(query.regions, query.areas, weights, np.ones(query.regions.shape[1], np.float32), **limits)


def distance(query, other, **options):
    return matcher_of(query, **options).distances(FeatureTable.of([other]), np.array([0]))[0]


def matrix_of(query, other, max_pairs=NO_LIMIT):
    selection = select(FeatureTable.of([other]), np.array([0]))
    distances = distances_to(query.regions, np.ones(2, np.float32), other.regions, 1.0, selection.regions)
    return significance_matrix(distances, query.areas, selection, max_pairs), selection.shares


def plain_distance(query, other, max_regions, max_pairs):
    kept = np.argsort(-other.areas, kind="stable")[:max_regions]
    supply, demand = query.areas.tolist(), (other.areas[kept] / other.areas[kept].sum()).tolist()
    pairs = [
        (np.linalg.norm(a - b), i, j) for i, a in enumerate(query.regions) for j, b in enumerate(other.regions[kept])
    ]
    made = []
    for gap, i, j in sorted(pairs):
        if (moved := min(supply[i], demand[j])) > 1e-6 and len(made) < max_pairs:
            supply[i], demand[j] = supply[i] - moved, demand[j] - moved
            made.append((gap, moved))
    return sum(gap * moved for gap, moved in made) / sum(moved for _, moved in made)


# The pairs, in order: 0↔1 at distance 1 takes 0.3; 10↔8 at 2 takes 0.4; 0↔8 at 8 takes the last 0.3.
QUERY, OTHER = image([0, 10], [0.6, 0.4]), image([1, 8], [0.3, 0.7])


def test_the_closest_pair_takes_the_smaller_significance_first():
    assert distance(QUERY, OTHER) == pytest.approx(0.3 * 1 + 0.4 * 2 + 0.3 * 8)


def test_region_weights_multiply_their_pairs():
    assert distance(QUERY, OTHER, weights=[1.5, 0.5]) == pytest.approx(1.5 * (0.3 * 1 + 0.3 * 8) + 0.5 * 0.4 * 2)


def test_a_limit_on_pairs_renormalises_those_that_were_made():
    assert distance(QUERY, OTHER, max_pairs=2) == pytest.approx((0.3 * 1 + 0.4 * 2) / 0.7)


def test_a_limit_on_regions_keeps_the_largest():
    assert distance(QUERY, OTHER, max_regions=1) == pytest.approx(0.4 * 2 + 0.6 * 8)


def test_each_query_region_is_explained_by_its_closest_pair():
    matches = matcher_of(QUERY).matches(FeatureTable.of([QUERY, OTHER]), np.array([1]))
    assert (matches.position.tolist(), matches.part.tolist(), matches.region.tolist()) == ([0, 0], [0, 1], [0, 1])
    assert matches.score == pytest.approx([1 / 2, 1 / 3])


@examples
@given(images(), images())
def test_rows_and_columns_of_the_significance_matrix_sum_to_the_areas(query, other):
    matrix, shares = matrix_of(query, other)
    assert (matrix >= 0).all()
    assert matrix.sum(axis=1) == pytest.approx(query.areas, abs=1e-5)
    assert matrix.sum(axis=0) == pytest.approx(shares, abs=1e-5)
    assert np.count_nonzero(matrix) < sum(matrix.shape)


@examples
@given(images(), images())
def test_fuzzy_matching_makes_five_pairs_at_most_whose_weights_sum_to_one(query, other):
    matrix, _ = matrix_of(query, other, max_pairs=5)
    assert np.count_nonzero(matrix) <= 5
    assert matrix.sum() == pytest.approx(1, abs=1e-5)


@examples
@given(images())
def test_an_image_is_at_no_distance_from_itself(query):
    assert distance(query, query) == pytest.approx(0, abs=1e-5)


@examples
@given(images(), st.lists(images(), min_size=1, max_size=4), st.integers(1, 12), st.sampled_from([1, 5, NO_LIMIT]))
def test_the_compiled_matcher_agrees_with_a_plain_one(query, others, max_regions, max_pairs):
    matcher = matcher_of(query, max_regions=max_regions, max_pairs=max_pairs)
    expected = [plain_distance(query, other, max_regions, max_pairs) for other in others]
    assert matcher.distances(FeatureTable.of(others), np.arange(len(others))) == pytest.approx(expected, abs=1e-4)


def test_nearest_regions_agree_with_numpy_under_a_sparse_metric_on_int8():
    random = np.random.default_rng(0)
    stored = random.integers(-127, 128, (300, 5, 7), np.int8)
    areas = random.random(1500, np.float32)
    table = FeatureTable(stored[:, 0], stored.reshape(-1, 7), areas, np.arange(301) * 5, 0.01)
    parts, metric, rows = (
        random.random((3, 7), np.float32),
        np.float32([1, 0, 2, 0, 0, 0.5, 1]),
        random.permutation(300),
    )
    expected = np.sqrt((parts[None, :, None] - 0.01 * stored[rows, None]) ** 2 @ metric)
    least, nearest = nearest_regions(parts, metric, table, rows)
    np.testing.assert_allclose(least, expected.min(axis=2), rtol=1e-5)
    assert np.array_equal(nearest, expected.argmin(axis=2))
