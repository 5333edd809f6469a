import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regionseek_core.methods.adaptive import scorer
from regionseek_core.methods.adaptive.matching import best_products
from tests.core.adaptive.world import CAT, DOG, RARE, TREE, World, image


def test_a_box_finds_its_thing_and_points_at_it(world):
    hits = world.best([DOG], "boxes", limit=50)
    found = scorer.explain(world.plan([DOG], "boxes").arrays, world.stored, hits)
    assert world.things[hits[found.position], found.region].tolist() == [DOG] * 50


def test_two_boxes_find_images_with_both_and_say_which_is_which(world):
    hits = world.best([DOG, CAT], "boxes")
    found = scorer.explain(world.plan([DOG, CAT], "boxes").arrays, world.stored, hits)
    assert found.part.tolist() == [0, 1] * 10
    assert world.things[hits[found.position], found.region].tolist() == [DOG, CAT] * 10


def test_an_unwanted_thing_keeps_its_images_out(world):
    assert world.shows(CAT, world.best([DOG], "boxes", limit=50)).any()
    hits = world.best([DOG], "boxes", unwanted=[CAT], limit=50)
    assert world.shows(DOG, hits).all()
    assert not world.shows(CAT, hits[10:]).any()


def test_a_rare_thing_is_not_crowded_out_by_a_common_one_like_it(world):
    assert set(world.best([RARE], "boxes", limit=3)) == {0, 1, 2}


def test_a_copy_of_the_query_comes_first(world):
    assert [world.best(world.images[key], "whole")[0] for key in range(40)] == list(range(40))


@pytest.mark.parametrize(("things", "kind"), [([DOG], "boxes"), ([DOG, CAT, TREE], "whole")])
def test_the_probes_lead_to_the_best_images(world, things, kind):
    plan, table, reached = world.plan(things, kind), world.table, set()
    owners = np.repeat(np.arange(table.rows), np.diff(table.starts))
    for probes, vectors, keys in (
        (plan.probes, table.regions, owners),
        (plan.global_probes, table.global_embeddings, None),
    ):
        for probe in () if probes is None else probes:
            places = np.argsort(-(vectors @ probe))[:40]
            reached |= set(places if keys is None else keys[places])
    assert set(world.nearest(plan, 10).keys) <= reached


@given(st.lists(st.integers(0, 599), min_size=1, max_size=30), st.sampled_from(["whole", "boxes"]))
@settings(deadline=None, max_examples=25)
def test_a_score_depends_on_its_row_alone(world, rows, kind):
    arrays = world.plan([DOG, CAT], kind, unwanted=[TREE]).arrays
    every = scorer.score(arrays, world.stored, np.arange(600))
    assert scorer.score(arrays, world.stored, np.array(rows)).tolist() == every[rows].tolist()


def test_the_kernel_agrees_with_plain_numpy(world):
    vectors, rows = world.table.regions[:5], np.array([7, 0, 599])
    plain = [(vectors @ world.stored.row(row).regions.T).max(axis=1) for row in rows]
    assert best_products(vectors, world.stored, rows) == pytest.approx(np.stack(plain, axis=1), abs=1e-4)


@pytest.mark.parametrize("size", [1, 2, 50])
def test_a_tiny_collection_is_searched_as_asked(size):
    world = World(size, codebook=False)
    assert world.best(image(world.things[-1]), "whole")[0] == size - 1
    assert world.shows(RARE, world.best([RARE], "boxes")[0])
