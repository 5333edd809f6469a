from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from regionseek_core.codebook.budget import Budget
from regionseek_core.codebook.evolution import local_search, three_directions
from regionseek_core.codebook.merging import merge_centres
from regionseek_core.codebook.mga import CentreGenes
from regionseek_core.codebook.partition import Partition

seeded = settings(deadline=None, derandomize=True, max_examples=40)


def assert_matches_brute_force(partition):
    gaps = np.linalg.norm(partition.points[:, None] - partition.centres, axis=2)
    np.testing.assert_allclose(partition.distances, gaps.min(axis=1), atol=1e-4)
    np.testing.assert_allclose(partition.distances, gaps[np.arange(len(gaps)), partition.labels], atol=1e-4)


@seeded
@given(st.integers(0, 1000), st.floats(0, 1), st.sampled_from([2, 8, 40]))
def test_moved_and_joined_partitions_match_brute_force(seed, share, dimensions):
    random = np.random.default_rng(seed)
    points, before, others = np.split(random.random((240, dimensions), np.float32), [200, 220])
    first = Partition.around(before, points)
    assert_matches_brute_force(first.moved(np.where(random.random((20, 1)) < share, others, before)))
    assert_matches_brute_force(first.joined(Partition.around(others, points)))


def test_a_centre_without_points_moves_to_the_farthest_point():
    partition = Partition.around(np.float32([[1], [100]]), np.float32([[0], [1], [8]]))
    assert partition.means().tolist() == [[3], [8]]


def test_weiszfelds_step_weights_points_by_their_inverse_distance():
    partition = Partition.around(np.float32([[0]]), np.float32([[-1], [2], [4]]))
    np.testing.assert_allclose(partition.medians(), [[(-1 + 1 + 1) / (1 + 1 / 2 + 1 / 4)]], rtol=1e-6)


@seeded
@given(st.integers(0, 1000), st.integers(1, 14))
def test_merging_matches_plain_ward(seed, count):
    random = np.random.default_rng(seed)
    centres, sizes = random.random((14, 3), np.float32), np.float32(random.integers(1, 30, 14))
    clusters = dict(enumerate(zip(centres, sizes, strict=True)))

    def cost(pair):
        (first, first_size), (second, second_size) = map(clusters.get, pair)
        return np.sum((first - second) ** 2) / (1 / first_size + 1 / second_size)

    while len(clusters) > count:
        pair = min(combinations(clusters, 2), key=cost)
        places, weights = zip(*map(clusters.pop, pair), strict=True)
        clusters[pair[0]] = np.average(places, axis=0, weights=weights), sum(weights)
    expected = sorted(centre.tolist() for centre, _ in clusters.values())
    np.testing.assert_allclose(sorted(merge_centres(centres, sizes, count).tolist()), expected, atol=1e-5)


def test_the_third_direction_keeps_only_the_axes_on_which_the_parents_agree():
    directions = three_directions(np.float32([[1, -2, 3, 0]]), np.float32([[3, -4, -1, 5]]))
    assert np.concatenate(directions).tolist() == [[1, -2, 3, 0], [3, -4, -1, 5], [2, -3, 0, 0]]


def test_the_local_search_takes_the_best_move_until_none_improves():
    points = np.float32([[3, 0]])
    budget = Budget(points, 100, lambda share: None)
    genes = CentreGenes(budget, np.random.default_rng(0), step=1)
    directions = three_directions(np.float32([[1, 1]]), np.float32([[1, -1]]))
    found = local_search(Partition.around(np.float32([[0, 0]]), points), directions, genes, budget)
    assert found.centres.tolist() == [[3, 0]]
    assert budget.spent == 3 * 4
