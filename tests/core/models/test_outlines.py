import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from regionseek_core.fields.outlines import edge_strengths, outlines
from regionseek_core.vectors import unit

SKY, BODY, WHEEL, HALO = range(4)
VECTORS = unit(np.float32([[1, 0, 0, 0], [0, 1, 0.5, 0], [0, 1, 0, 0.5], [0.3, 1, 0, 0]]))


def members_of(labels):
    return (labels == np.unique(labels)[:, None, None]).astype(np.float32)


def test_a_wheel_is_outlined_as_its_car_without_the_flat_halo_around_it():
    labels, edges = np.full((20, 20), SKY), np.full((20, 20), 0.5, np.float32)
    labels[6:16, 3:17], labels[8:14, 5:15], labels[12:14, 5:7] = HALO, BODY, WHEEL
    edges[8:14, 5:15] = 20
    masks, boxes = outlines(members_of(labels), np.zeros(4, np.float32), edges, [VECTORS])
    assert masks[WHEEL][labels == BODY].all()
    assert not masks[WHEEL][labels == SKY].any()
    assert boxes[WHEEL] == pytest.approx([0.25, 0.4, 0.75, 0.7], abs=0.02)


def test_of_two_cars_that_stand_apart_one_is_outlined():
    labels = np.full((20, 20), SKY)
    labels[8:14, 1:9] = labels[8:12, 14:18] = BODY
    _, boxes = outlines(members_of(labels), np.zeros(2, np.float32), np.ones((20, 20), np.float32), [VECTORS[:2]])
    assert boxes[BODY] == pytest.approx([0.05, 0.4, 0.45, 0.7], abs=0.02)


@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 6), st.integers(0, 99))
@settings(deadline=None, max_examples=50)
def test_every_region_gets_a_box_with_some_area_inside_the_picture(rows, columns, count, seed):
    random = np.random.default_rng(seed)
    members = members_of(random.integers(0, count, (rows, columns)))
    vectors, edges = (
        unit(random.standard_normal((len(members), 4), np.float32)),
        edge_strengths(Image.new("RGB", (3, 1)), rows, columns),
    )
    masks, boxes = outlines(members, vectors[:, 0], edges, [vectors])
    assert masks.any(axis=(1, 2)).all()
    assert ((boxes[:, :2] >= 0) & (boxes[:, :2] < boxes[:, 2:]) & (boxes[:, 2:] <= 1)).all()
