"""The papers' image steps, against worked examples and other implementations."""

import numpy as np
import pytest
from skimage import color, feature, measure

from regionseek_core.fields.classic import dictionary, drm_basis, drm_regions, firm_regions, lohr, wavseg
from regionseek_core.fields.classic.components import large_components


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_block_holds_its_mean_luv_and_the_deviations_of_daubechies_details(random):
    pixels = random.integers(60, 256, (16, 16, 3), np.uint8)
    luv = color.rgb2luv(pixels)
    low = np.array([1 + 3**0.5, 3 + 3**0.5, 3 - 3**0.5, 1 - 3**0.5]) / (4 * 2**0.5)
    high = low[::-1] * [1, -1, 1, -1]
    bands = [
        np.std([down @ luv[y : y + 4, x : x + 4, 0] @ across for y in (2, 4) for x in (6, 8)])
        for down, across in ((high, low), (low, high), (high, high))
    ]
    expected = [*luv[4:8, 8:12].mean(axis=(0, 1)), *bands]
    assert drm_regions.block_features(pixels)[1, 2] == pytest.approx(expected, abs=0.1)


def test_the_number_of_regions_stops_at_the_number_of_groups(random):
    blocks = random.normal(size=(900, 6)) + np.repeat(20 * np.eye(6)[:3], 300, axis=0)
    partition = drm_regions.choose_partition(blocks.astype(np.float32))
    assert sorted(np.bincount(partition.labels)) == [300, 300, 300]


def test_circularity_of_a_square_and_of_a_bar():
    masks = np.zeros((2, 4, 4), bool)
    masks[0, :2, :2] = masks[1, 2] = True
    assert drm_regions.circularity(masks) == pytest.approx([4 * np.pi * 4 / 8**2, 4 * np.pi * 4 / 10**2])


def test_centre_scatter_of_one_block():
    # Four pixels lie √0.5 from the centre, eight √2.5 and four √4.5.
    assert drm_regions.centre_scatter(np.array([[False, True]])) == pytest.approx(1.49768, abs=1e-5)


def test_hsi_of_known_colours():
    pixels = np.array([[[255, 0, 0], [0, 255, 0], [51, 51, 153], [102, 102, 102]]], np.uint8)
    expected = [[0, 1, 1 / 3], [1 / 3, 1, 1 / 3], [2 / 3, 0.4, 1 / 3], [0, 0, 0.4]]
    np.testing.assert_allclose(drm_basis.hsi(pixels)[:, 0].T, expected, atol=1e-6)


def test_the_histogram_is_smoothed_and_then_accumulated():
    assert drm_basis.cumulative_histogram(np.array([[4.0, 0, 4, 0]]))[0] == pytest.approx([3 / 8, 5 / 8, 7 / 8, 1])


def test_the_basis_of_a_region_agrees_with_a_plain_computation(random):
    pixels = random.integers(0, 256, (16, 24, 3), np.uint8)
    masks = np.ones((2, 4, 6), bool)
    masks[1, :, 3:] = False
    whole, left = drm_basis.Basis(pixels).under(masks) * drm_basis.UNITS
    planes = drm_basis.hsi(pixels).astype(float)

    counts = np.histogram(planes[2, :, :12], 64, (0, 1))[0]
    assert left[:64] == pytest.approx(drm_basis.cumulative_histogram(counts[None])[0], abs=1e-6)

    colours = [(x.mean(), x.std(), np.cbrt(((x - x.mean()) ** 3).mean())) for x in planes[:, :, :12]]
    assert left[64:73] == pytest.approx(np.ravel(colours), abs=1e-5)

    levels = (planes[2] * 16).astype(np.uint8)
    matrices = feature.graycomatrix(levels, [1], np.arange(4) * np.pi / 4, 16, symmetric=True, normed=True)
    statistics = np.array([feature.graycoprops(matrices, x)[0] for x in ("ASM", "contrast", "entropy", "correlation")])
    assert whole[73:81] == pytest.approx([*statistics.mean(axis=1), *statistics.std(axis=1)], abs=1e-5)

    hue = np.pad(planes[0], 1, mode="reflect")
    ring = [
        hue[y : y + 16, x : x + 12] for y, x in zip([0, 0, 0, 1, 2, 2, 2, 1], [0, 1, 2, 2, 2, 1, 0, 0], strict=True)
    ]
    waves = np.fft.rfft(ring, axis=0)
    responses = np.abs([waves[0], waves[4], *(part(waves[k]) for k in (1, 2, 3) for part in (np.real, np.imag))])
    assert left[81:] == pytest.approx([*responses.mean(axis=(1, 2)), *responses.std(axis=(1, 2))], abs=1e-5)


def test_the_wavelet_approximation_is_each_block_s_mean(random):
    lab = random.normal(size=(8, 12, 3)).astype(np.float32)
    np.testing.assert_allclose(wavseg.approximation(lab), lab.reshape(2, 4, 3, 4, 3).mean(axis=(1, 3)), atol=1e-6)


def test_spcpe_separates_two_slopes_that_no_threshold_can():
    y, x = np.indices((20, 20))
    right = x >= 10
    values = np.where(right, 25 + 2 * y, 2 * y).astype(np.float32)
    first = (values > values.mean()).astype(int) & (x >= 6)
    assert (first != right).any()
    assert np.array_equal(wavseg.spcpe(values[..., None], first), right)


def test_block_texture_agrees_with_an_eigendecomposition(random):
    across, down = random.normal(0.3, 1, (2, 12, 16)).astype(np.float32)
    gradients, weights = np.stack([across[4:12, 8:16].ravel(), down[4:12, 8:16].ravel()]), firm_regions.WINDOW.ravel()
    (small, large), directions = np.linalg.eigh(gradients * weights @ gradients.T)
    along = directions[:, 1] @ gradients * weights
    positive, negative = along[along > 0].sum(), -along[along < 0].sum()
    expected = [2 * (small + large) ** 0.5, 1 - small / large, abs(positive - negative) / (positive + negative)]
    assert firm_regions.block_texture(across, down, firm_regions.WINDOW)[1, 2] == pytest.approx(expected, abs=1e-5)


def test_shape_of_a_rectangle():
    masks = np.zeros((1, 10, 6), bool)
    masks[0, 2:7, 1:4] = True  # axes of 5 and 3
    assert firm_regions.shape_features(masks)[0] == pytest.approx([(15 / 60) ** 0.5, 4 / 5])


def test_large_components_agree_with_scikit_image(random):
    classes = random.integers(0, 4, (30, 40), np.uint8)
    labels = measure.label(classes + 1, connectivity=2)
    expected = {frozenset(np.flatnonzero(labels == n)) for n in np.unique(labels) if (labels == n).sum() >= 12}
    numbers, owners, sizes = large_components(classes, 0.01)
    assert {frozenset(np.flatnonzero(numbers == n)) for n in range(len(owners))} == expected
    assert [(classes[numbers == n] == owner).sum() for n, owner in enumerate(owners)] == sorted(sizes, reverse=True)


def test_without_a_large_component_the_commonest_class_stands_in():
    numbers, owners, sizes = large_components(np.array([[2, 0, 2, 1, 2]], np.uint8), 0.5)
    assert (numbers.tolist(), owners.tolist(), sizes.tolist()) == ([[0, -1, 0, -1, 0]], [2], [3])


def test_lohr_has_fifteen_colours(random):
    patches = random.integers(0, 256, (40, 40, 3), np.uint8).repeat(3, axis=0).repeat(3, axis=1)
    assert np.unique(lohr.quantise(patches)).tolist() == list(range(15))


def test_lohr_counts_patches_of_like_colour_and_size_as_one_term_and_drops_specks():
    pixels = np.zeros((128, 192, 3), np.uint8)
    pixels[10:35, 10:35] = pixels[10:38, 60:88] = pixels[60:120, 10:70] = pixels[100:104, 150:154] = 255
    features = lohr.IrurfAnalysis(pixels).segment().features
    whites = features.regions[features.regions[:, 0] == 2]
    assert whites[:, 1].tolist() == [3, 1, 1]  # 13.7%, 2.8% and 2.2% of the picture, once blurred
    assert features.global_embedding[dictionary.terms_of(whites)].tolist() == [1, 2, 2]
