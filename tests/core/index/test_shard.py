"""A shard against a brute-force reading of the same changes."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regionseek_core import filters
from regionseek_core.codebook import learning
from regionseek_core.codebook.codebook import Codebook
from regionseek_core.features import GLOBAL, REGIONS, Embedding, Features, FeatureTable
from regionseek_core.index.column import Column
from regionseek_core.index.ranking import merge
from regionseek_core.index.shard import Change, Eligible, Shard, is_bulk
from regionseek_core.index.vector_finder import Effort
from regionseek_core.metadata import to_struct
from regionseek_core.methods.adaptive.relevance import RelevanceModel
from regionseek_core.methods.adaptive.scorer import Scorer, Term
from regionseek_core.methods.method import Retrieval
from regionseek_core.profiles.registry import PROFILES
from regionseek_core.storage.folder_blobs import FolderBlobs
from regionseek_core.storage.mapped_column import MappedColumn, SharedColumn
from regionseek_core.vectors import unit
from regionseek_services.indexing import lending, snapshot_parts
from tests.core.planning import plan_for, query_of

INDEXED = Effort(exact_below=0)
DEEP, COUNT = PROFILES["dinov2"], 6_000
THINGS = unit(np.random.default_rng(0).normal(size=(60, 24)) @ np.random.default_rng(1).normal(size=(24, 384)))


def image(seed):
    """A few things, each a noisy copy of one of sixty."""
    random = np.random.default_rng([seed, 7])
    chosen = THINGS[random.integers(len(THINGS), size=random.integers(2, 7))]
    regions = unit(chosen + random.normal(size=(len(chosen), 60)) @ THINGS / 14).astype(np.float32)
    return Features(unit(regions.mean(axis=0)), regions, np.full(len(regions), 1 / len(regions), np.float32))


def embedding(seed):
    features = image(seed)
    return Embedding({"dinov2": {GLOBAL: features.global_embedding, REGIONS: features.regions}}, features.areas)


def search(shard, wanted, limit, where=filters.EVERYTHING, excluded=(), exhaustive=False):
    return shard.rank(Retrieval(wanted, limit), Eligible(where, excluded, exhaustive))


class Unexpanded:
    def __init__(self, projection):
        self.projection = projection

    def negatives(self):
        return None

    def nearest(self, plan, limit):
        return None


def plan(codebook, seed, parts=1):
    query = codebook.projection.project(image(COUNT + seed))
    if parts:
        query = Features(query.global_embedding, query.regions[:parts], query.areas[:parts])
    return plan_for("adaptive", query_of(query, "boxes" if parts else "whole"), Unexpanded(codebook.projection))


def where(condition):
    return filters.parse(to_struct(condition))


@pytest.fixture(scope="module")
def changes():
    return [Change(key, key, {"n": key}, embedding(key)) for key in range(COUNT)]


@pytest.fixture(scope="module")
def codebook(changes):
    return learning.learn(
        DEEP.shapes,
        FeatureTable.of([DEEP.features(each.embedding) for each in changes[:2000]]),
        COUNT,
        "kmeans",
        0,
        lambda _: None,
    )


@pytest.fixture(scope="module")
def shard(codebook, changes):
    built = Shard(DEEP, codebook, effort=INDEXED)
    for start in range(0, COUNT, 777):
        built.apply(changes[start : start + 777])
    return built


def test_projected_vectors_take_one_byte_a_dimension(shard):
    table = shard.rows.table
    assert (table.regions.dtype, table.global_embeddings.dtype) == (np.int8, np.int8)


@pytest.mark.parametrize("parts", [1, 2, 0], ids=["one box", "two boxes", "whole"])
@pytest.mark.parametrize("condition", [{}, {"n": {"$gte": COUNT // 2}}], ids=["all", "half"])
def test_the_index_finds_nearly_what_a_scan_does(shard, codebook, parts, condition):
    shared = 0
    for seed in range(20):
        found, exact = (
            search(shard, plan(codebook, seed, parts), 20, where(condition), exhaustive=e) for e in (False, True)
        )
        shared += len(set(found.keys) & set(exact.keys))
    assert shared >= 0.95 * 400


def test_a_parts_neighbours_are_also_sought_away_from_the_other_parts(shard, codebook):
    shared = {True: 0, False: 0}
    for seed in range(20):
        regions = codebook.projection.project(image(COUNT + seed)).regions
        terms = [Term(RelevanceModel(regions[n], 0 * regions[n]), share) for n, share in enumerate((1, -0.75))]
        contrasted = Scorer.of(terms, linear=True).plan(np.ones(1, np.float32))
        exact = set(search(shard, contrasted, 20, exhaustive=True).keys)
        for away, wanted in ((True, contrasted), (False, replace(contrasted, contrast_probes=None))):
            shared[away] += len(exact & set(search(shard, wanted, 20).keys))
    assert shared[True] > shared[False]


@pytest.mark.parametrize("passing", [1, 7, 60, 600, 5999])
def test_a_filter_never_shortens_the_page(shard, codebook, passing):
    keys = search(shard, plan(codebook, 0), 50, where({"n": {"$lt": passing}}), excluded=[0])
    assert len(keys.keys) == min(50, passing - 1)
    assert all(0 < key < passing for key in keys.keys)


def test_a_page_is_full_when_all_the_nearest_are_deleted(codebook, changes):
    shard, wanted = Shard(DEEP, codebook, effort=INDEXED), plan(codebook, 1)
    shard.apply(changes)
    ranked = search(shard, wanted, COUNT, exhaustive=True).keys.tolist()
    shard.apply([Change(key, COUNT + key, {}, None) for key in ranked[:2000]])
    found = search(shard, wanted, 20).keys.tolist()
    assert (len(found), set(found) & set(ranked[:2000])) == (20, set())


def test_a_snapshot_restores_the_shard_even_through_a_file(shard, codebook, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot_parts, "_PART_BYTES", 100_000)
    blobs = FolderBlobs(tmp_path)
    checksums = snapshot_parts.write(blobs, "token", shard.arrays())
    restored = Shard(
        DEEP,
        codebook,
        snapshot_parts.read(
            blobs, "token", checksums, lambda name: MappedColumn(tmp_path, 1_000) if is_bulk(name) else Column()
        ),
        INDEXED,
    )
    for parts in range(3):
        asked = (plan(codebook, 2, parts), 30, where({"n": {"$gt": 100}}))
        np.testing.assert_equal(search(restored, *asked), search(shard, *asked))
    restored.apply([Change(-1, COUNT, {}, embedding(COUNT + 2))])
    assert search(restored, plan(codebook, 2, 0), 1).keys == [-1]


def test_a_lent_shard_shares_its_mapped_vectors_and_then_each_takes_its_own_changes(codebook, changes, tmp_path):
    def mapped():
        return MappedColumn(tmp_path, 1_000)

    def built(*runs):
        shard = Shard(DEEP, codebook, effort=INDEXED, new_column=mapped)
        for run in runs:
            shard.apply(run)
        return shard

    first, (ours, theirs) = (changes[:100], changes[100:400]), multiprocessing.Pipe()
    lender = built(*first)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(lending.send, lender.arrays(), 400, ours)
        loan = lending.receive(theirs, tmp_path)
    assert (loan.change, type(loan.columns["rows/regions"])) == (400, SharedColumn)
    borrower = Shard(DEEP, codebook, loan.columns, INDEXED, mapped)
    # The first run fits in the shared file's spare room, and the second does not.
    later = {borrower: (changes[400:450], changes[450:2000]), lender: (changes[3000:3050], changes[3050:4000])}
    for step in range(2):
        for shard, runs in later.items():
            shard.apply(runs[step])
        for shard, runs in later.items():
            expected = built(*first, *runs[: step + 1])
            np.testing.assert_equal(shard.rows.table, expected.rows.table)
            np.testing.assert_equal(search(shard, plan(codebook, 1), 20), search(expected, plan(codebook, 1), 20))


def test_new_metadata_takes_effect_without_a_new_row(codebook, changes):
    shard, wanted, moved = Shard(DEEP, codebook, effort=INDEXED), plan(codebook, 3), where({"n": -1})
    shard.apply(changes[:500])
    [first, second], before = search(shard, wanted, 2).keys.tolist(), shard.arrays()
    assert search(shard, wanted, 2, moved).size == 0
    shard.relabel([Change(first, COUNT, {"n": -1}, None)])
    found = search(shard, wanted, 2, moved)
    assert (found.keys.tolist(), found.changes.tolist(), len(shard.rows.keys)) == ([first], [COUNT], 500)
    assert search(shard, wanted, 1, where({"n": {"$gte": 0}})).keys.tolist() == [second]
    earlier = Shard(DEEP, codebook, {name: Column(array) for name, array in before.items()}, INDEXED)
    assert (search(earlier, wanted, 1).changes.tolist(), search(earlier, wanted, 1, moved).size) == ([first], 0)


def test_changes_can_be_applied_again_after_their_storage_failed(codebook, changes):
    class Failing(Column):
        def extend(self, more):
            if not next(room):
                raise OSError("The disk is full.")
            super().extend(more)

    room = iter([True, True, True, False, True, True])
    shard, whole = Shard(DEEP, codebook, new_column=Failing), Shard(DEEP, codebook)
    shard.apply(changes[:5])
    with pytest.raises(OSError, match="full"):
        shard.apply(changes[5:9])
    shard.apply(changes[7:12])
    whole.apply(changes[:5] + changes[7:12])
    np.testing.assert_equal(search(shard, plan(codebook, 0), 10), search(whole, plan(codebook, 0), 10))


@settings(max_examples=40)
@given(
    st.lists(st.dictionaries(st.integers(0, 11), st.none() | st.integers(0, 30), max_size=6), max_size=6),
    st.integers(1, 3),
)
def test_any_changes_leave_shards_that_together_rank_what_remains(batches, count):
    shards, state, wanted = (
        [Shard(DEEP, Codebook(DEEP.shapes)) for _ in range(count)],
        {},
        plan(Codebook(DEEP.shapes), 0),
    )
    even = where({"even": True})
    for number, batch in enumerate(batches):
        state |= batch
        for place, shard in enumerate(shards):
            own = {key: seed for key, seed in batch.items() if key % count == place}
            shard.apply(
                [
                    Change(key, number, {"even": seed and not seed % 2}, (seed and embedding(seed)) or None)
                    for key, seed in own.items()
                ]
            )
        scores = {
            key: (image(seed).regions @ wanted.probes[0]).max() for key, seed in state.items() if seed and not seed % 2
        }
        ranking = merge([search(shard, wanted, 5, even) for shard in shards], 5).between(1, 5)
        assert list(ranking.keys) == sorted(scores, key=lambda key: (-round(scores[key], 5), key))[1:5]
