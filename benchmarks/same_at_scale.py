"""The library of same_tasks.py, grown with made images. Prints a JSON line for each size.

    python benchmarks/same_at_scale.py DATA [--sizes 10000 100000]

It runs one shard's indexes and the verifier, without a catalog, and scores the verified candidates alone.

Made images are drawn from the everyday photos that no query wants. A made image's vectors are the mean of one photo's
32 nearest, plus a random blend of how four of those differ from that mean, so they crowd where real ones do. Each of
its 4 × 4 cells takes its keypoints from a cell of some photo, with an eighth of their bits flipped.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from same import calibration_errors, curves
from same_tasks import Answer, Query, draw, figures

from regionseek_core.codebook import learning
from regionseek_core.features import GLOBAL, Embedding, FeatureTable
from regionseek_core.imaging.decode import decode
from regionseek_core.index.ranking import NOTHING
from regionseek_core.index.shard import Change, Eligible, Shard
from regionseek_core.keypoints.stored import KEYPOINTS
from regionseek_core.methods.query import Source, parts_of
from regionseek_core.models.options import ModelOptions
from regionseek_core.profiles.hybrid import HYBRID
from regionseek_core.profiles.loaded import LoadedProfile
from regionseek_core.vectors import unit
from regionseek_core.verification.evidence import Candidates, Thing
from regionseek_core.verification.identity import confirmed, judge
from regionseek_core.verification.promotion import promoted
from regionseek_core.verification.windows import WINDOWS, pack
from regionseek_services.matching import retrieving
from regionseek_services.settings import Settings

NEIGHBOURS, BLENDED, CELLS, CELL_SIDE, BATCH = 32, 4, 4, 1440, 1000


class Maker:
    def __init__(self, stock: list[Embedding]) -> None:
        self._stock = stock = [each for each in stock if len(each.areas) == len(stock[0].areas)]
        wholes = np.stack([each.fields["siglip2"][GLOBAL] for each in stock])
        self._near = np.argsort(-wholes @ wholes.T)[:, 1 : NEIGHBOURS + 1]
        names = [(field, name) for field in HYBRID.shapes for name in stock[0].fields[field]]
        self._vectors = {(f, n): unit(np.array([each.fields[f][n] for each in stock], np.float32)) for f, n in names}
        self._means = {name: [all_[near].mean(axis=0) for near in self._near] for name, all_ in self._vectors.items()}
        self._cells = []
        for keypoints in (each.fields[KEYPOINTS] for each in stock):
            cells, frames = keypoints["frames"][:, :2] // CELL_SIDE, keypoints["frames"].copy()
            frames[:, :2] %= CELL_SIDE
            for inside in (np.flatnonzero((cells == cell).all(axis=1)) for cell in np.unique(cells, axis=0)):
                self._cells.append((keypoints["codes"][inside], frames[inside]))

    def make(self, key: int) -> Embedding:
        random = np.random.default_rng(key)
        template = key % len(self._stock)
        chosen, weights = random.choice(self._near[template], BLENDED), unit(random.standard_normal(BLENDED, "f4"))
        fields = {field: {} for field in HYBRID.shapes}
        for (field, name), vectors in self._vectors.items():
            made = (1 - weights.sum()) * self._means[field, name][template] + np.tensordot(weights, vectors[chosen], 1)
            fields[field][name] = pack(made) if name == WINDOWS else unit(made)
        cells = [self._cells[cell] for cell in random.integers(len(self._cells), size=CELLS**2)]
        codes, frames = map(np.concatenate, zip(*cells, strict=True))
        corners = np.indices((CELLS, CELLS), np.int16).reshape(2, -1).T * np.int16(CELL_SIDE)
        frames[:, :2] += np.repeat(corners, [len(some) for some, _ in cells], axis=0)
        codes ^= np.bitwise_and.reduce(random.integers(2**64, size=(3, *codes.shape), dtype=np.uint64))
        order, size = random.permutation(len(codes)), np.full(2, CELLS * CELL_SIDE, np.int16)
        own = {"codes": codes[order], "frames": frames[order], "size": size}
        fields[KEYPOINTS] = self._stock[template].fields[KEYPOINTS] | own
        return Embedding(fields, self._stock[template].areas)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with voc.tar, logos.tar and products.tar")
    parser.add_argument("--sizes", type=int, nargs="+", default=(10_000, 100_000))
    parser.add_argument("--seed", type=int, default=7)
    options = parser.parse_args()
    tasks, profile = draw(options.data, options.seed), LoadedProfile.load(HYBRID, ModelOptions(Settings().cache))
    queries = [query for query in tasks.queries if query.task != "recognise"]

    def embed(image: bytes, box: tuple[float, ...] | None = None) -> Embedding:
        return profile.analyse(decode(image).image).as_query(np.float32(box or ()).reshape(-1, 4)).embedding

    names, real = list(tasks.library), [*map(embed, tasks.library.values())]
    embedded, wanted = [embed(each.image, each.box) for each in queries], set().union(*(q.wanted for q in queries))
    maker = Maker([each for name, each in zip(names, real, strict=True) if name not in wanted])

    def image(key: int) -> Embedding:
        return real[key] if key < len(real) else maker.make(key)

    sample = np.random.default_rng(0).choice(max(options.sizes), 2_000, replace=False).tolist()
    table = FeatureTable.of([HYBRID.features(image(key)) for key in sample])
    codebook = learning.learn(HYBRID.shapes, table, max(options.sizes), "kmeans", 0, lambda _: None)
    shard, spent = Shard(HYBRID, codebook), []

    def answer(query: Query, embedding: Embedding) -> Answer:
        thing, source = Thing.of(embedding, 0 if query.box else None), Source.BOX if query.box else Source.PICTURE
        parts = parts_of(source, codebook.projection.project(HYBRID.features(embedding)))
        rankings = []
        for retrieval in retrieving.proposing(parts, [thing], copies=False, width=0):
            started = time.process_time()
            rankings.append(shard.rank(retrieval, Eligible()))
            spent.append(time.process_time() - started)
        keys = retrieving.fuse(retrieving.Candidates(NOTHING, rankings, [])).proposed.keys
        evidence = Candidates.of([*map(image, keys.tolist())]).evidence(thing)
        kept = confirmed([evidence], np.isin(keys, rankings[0].keys))
        keys, evidence = keys[kept], evidence.take(kept)
        order, confidences = promoted([evidence], judge(evidence), keys)
        found = (names[key] if key < len(names) else "made" for key in keys[order])
        return list(zip(found, confidences.tolist(), strict=True))

    for size in sorted(options.sizes):
        for start in range(shard.rows.living, size, BATCH):
            shard.apply([Change(key, key, {}, image(key)) for key in range(start, min(start + BATCH, size))])
        shard.keypoints.merge()
        spent.clear()
        answers = [*map(answer, queries, embedded, strict=True)]
        costs = dict(zip(("lookalikes_ms", "votes_ms"), np.median(np.reshape(spent, (-1, 2)), 0) * 1000, strict=True))
        errors = {"calibration_errors": calibration_errors(curves(queries, answers))}
        print(json.dumps({"images": size} | figures(queries, answers) | errors | costs), flush=True)


if __name__ == "__main__":
    main()
