"""RegionSeek's index beside Qdrant's engine, on the same vectors and cores. The last line is JSON with the speed-ups.

    python benchmarks/index.py voc.tar logos.tar corel1k.tar corel5k.tar [--plot recall.png]

The images are made from the archives' (see made_images.py), and the queries are real ones that were held out. Each
engine is asked for the 20 best by its own scoring function, one query at a time, and its recall is against its own
exhaustive ranking. Each is taken at its quickest setting that reaches recall 0.95. `expanded` and `feedback` are the
targets that RegionSeek's default method goes on to search for, which have no counterpart in Qdrant.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median

import numpy as np
import real_images
from made_images import Maker

from regionseek_core.codebook import learning
from regionseek_core.codebook.codebook import Codebook
from regionseek_core.features import Features, FeatureTable
from regionseek_core.imaging.decode import decode
from regionseek_core.index.column import Column
from regionseek_core.index.ranking import neighbours
from regionseek_core.index.shard import Change, Shard
from regionseek_core.index.vector_finder import Effort
from regionseek_core.methods.method import Neighbours, QueryPlan
from regionseek_core.methods.query import Query, Judgement, Source
from regionseek_core.methods.registry import METHODS
from regionseek_core.models.options import ModelOptions
from regionseek_core.profiles.registry import PROFILES
from regionseek_services.settings import Settings

PROFILE, METHOD = PROFILES["dinov2"], METHODS["adaptive"]
LIMIT, RECALL, BATCH = 20, 0.95, 2_000
DEPTHS = (0.25, 0.35, 0.5, 0.7, 1.0, 2.0)
Curve = list[dict[str, float]]


class ShardCorpus:
    """With no background, a method searches for the query as it was given."""

    def __init__(self, shard: Shard, codebook: Codebook, negatives: FeatureTable | None) -> None:
        self.shard, self.projection, self._background = shard, codebook.projection, negatives

    def negatives(self) -> FeatureTable | None:
        return self._background

    def nearest(self, plan: QueryPlan, limit: int) -> Neighbours:
        return neighbours(self.shard.search(plan, limit, with_features=True))


def build(batches: Sequence[FeatureTable]) -> tuple[Shard, Codebook]:
    """As a collection does: learn a codebook from a sample, then project and index every image."""
    sample = FeatureTable.of([batch.row(row) for batch in batches[:4] for row in range(batch.rows)])
    codebook = learning.learn(PROFILE, sample, sum(batch.rows for batch in batches), "mga", 0, lambda _: None)
    shard = Shard(PROFILE, codebook)
    for number, batch in enumerate(batches):
        shard.apply([Change(number * BATCH + row, 0, {}, batch.row(row)) for row in range(batch.rows)])
    return shard, codebook


def describe(real: real_images.RealImages, codebook: Codebook) -> dict[str, list[Features]]:
    settings = Settings.load()
    encoder = PROFILE.load(ModelOptions(settings.cache, settings.model_folder))
    queries: dict[str, list[Features]] = {"one_box": [], "two_boxes": [], "whole": []}
    for query in real.singles + real.pairs:
        analysis, boxes = encoder.analyse(decode(query.path.read_bytes()).image), np.float32(query.boxes)
        for kind, chosen in (
            {"one_box": boxes, "whole": boxes[:0]}.items() if len(boxes) == 1 else [("two_boxes", boxes)]
        ):
            queries[kind].append(codebook.projection.project(analysis.query(chosen).features))
    return queries


def after_feedback(corpus: ShardCorpus, query: Features, is_wanted: Callable[[int], bool]) -> QueryPlan:
    rounds, judged = [], []
    for _ in range(2):
        page = corpus.shard.search(METHOD.plan(Query(query, "whole", None, rounds), corpus), LIMIT, excluded=judged)
        rounds.append([Judgement(corpus.shard.rows.table.row(key), is_wanted(key)) for key in page["keys"]])
        judged += page["keys"].tolist()
    return METHOD.plan(Query(query, "whole", None, rounds), corpus)


def point(
    search: Callable[[object], Sequence[int]], requests: Sequence[object], truths: Sequence[set[int]]
) -> dict[str, float]:
    """Recall, and the median time of a second pass."""
    recall = fmean(
        len(truth.intersection(search(request))) / LIMIT for request, truth in zip(requests, truths, strict=True)
    )
    times = []
    for request in requests:
        began = time.perf_counter()
        search(request)
        times.append(time.perf_counter() - began)
    return {"recall": round(recall, 3), "ms": round(1000 * median(times), 3)}


def our_curves(shard: Shard, codebook: Codebook, plans: dict[str, list[QueryPlan]]) -> dict[str, Curve]:
    saved, curves = {name: Column(array) for name, array in shard.arrays().items()}, {kind: [] for kind in plans}
    truths = {
        kind: [set(shard.search(each, LIMIT, exhaustive=True)["keys"]) for each in some] for kind, some in plans.items()
    }
    for depth in DEPTHS:
        tuned = Shard(PROFILE, codebook, saved, Effort(depth=depth))
        for kind, some in plans.items():
            measured = point(lambda plan, tuned=tuned: tuned.search(plan, LIMIT)["keys"].tolist(), some, truths[kind])
            curves[kind].append({"depth": depth} | measured)
    return curves


def peer_curves(table: FeatureTable, queries: dict[str, list[Features]]) -> tuple[dict[str, Curve], float]:
    from qdrant_peer import EFS, QdrantIndex

    with tempfile.TemporaryDirectory() as folder:
        peer, curves = QdrantIndex(Path(folder), table), {kind: [] for kind in queries}
        for kind, some in queries.items():
            truths = [set(peer.search(peer.request(query.regions, LIMIT))) for query in some]
            for quantized in (True, False):
                for ef in EFS:
                    requests = [peer.request(query.regions, LIMIT, ef, quantized) for query in some]
                    curves[kind].append({"ef": ef, "quantized": quantized} | point(peer.search, requests, truths))
                    if curves[kind][-1]["recall"] >= RECALL + 0.015:
                        break
        peer.close()
    return curves, peer.build_seconds


def at_recall(curve: Curve) -> dict[str, float]:
    """The quickest setting that reaches the recall; failing that the best, which flatters the engine."""
    reaching = [each for each in curve if each["recall"] >= RECALL]
    return min(reaching, key=lambda each: each["ms"]) if reaching else max(curve, key=lambda each: each["recall"])


def plot(ours: dict[str, Curve], theirs: dict[str, Curve], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3), layout="constrained")
    for axes, kind in zip(figure.subplots(1, len(theirs), sharey=True), theirs, strict=True):
        lines = {"RegionSeek": ours[kind]}
        lines |= {
            f"Qdrant, {name}": [each for each in theirs[kind] if each["quantized"] == (name == "int8")]
            for name in ("int8", "float32")
        }
        for name, curve in lines.items():
            axes.plot([each["ms"] for each in curve], [each["recall"] for each in curve], marker=".", label=name)
        axes.axhline(RECALL, color="grey", linewidth=0.8, linestyle=":")
        axes.set(xscale="log", title=kind.replace("_", " "), xlabel="median time (ms)", ylim=(0.5, 1.01))
    figure.axes[0].set_ylabel(f"recall of the top {LIMIT}")
    figure.axes[-1].legend(loc="lower right")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("archives", nargs="+", type=Path)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--alone", action="store_true", help="leave Qdrant out")
    options = parser.parse_args()
    real = real_images.load(options.archives)
    maker = Maker(real.table)
    batches = [maker.make(first, min(BATCH, options.images - first)) for first in range(0, options.images, BATCH)]
    began = time.perf_counter()
    shard, codebook = build(batches)
    build_seconds, queries = time.perf_counter() - began, describe(real, codebook)
    plain = ShardCorpus(shard, codebook, None)
    whole = ShardCorpus(shard, codebook, codebook.projection.project_table(batches[0].take(np.arange(256))))
    del batches

    plans = {}
    for kind, some in queries.items():
        for name, corpus in ((kind, plain), (f"{kind}_expanded", whole)):
            plans[name] = [METHOD.plan(Query(query, "whole" if kind == "whole" else "boxes"), corpus) for query in some]
    plans["feedback"] = [
        after_feedback(whole, query, lambda key, asked=asked: asked.label in real.labels[maker.templates(key, 1)[0]])
        for query, asked in zip(queries["whole"], real.singles, strict=True)
    ]
    ours = our_curves(shard, codebook, plans)
    print(json.dumps({"regionseek": ours, "build_seconds": round(build_seconds, 1)}), flush=True)
    if options.alone:
        return
    theirs, peer_seconds = peer_curves(shard.rows.table, queries)
    print(json.dumps({"qdrant": theirs, "build_seconds": round(peer_seconds, 1)}))
    print(
        json.dumps({kind: {"regionseek": at_recall(ours[kind]), "qdrant": at_recall(theirs[kind])} for kind in theirs})
    )
    if options.plot:
        plot(ours, theirs, options.plot)
    ratios = {kind: at_recall(theirs[kind])["ms"] / at_recall(ours[kind])["ms"] for kind in theirs}
    print(
        json.dumps(
            {name: round(ratio, 1) for name, ratio in (ratios | {"build": peer_seconds / build_seconds}).items()}
        )
    )


if __name__ == "__main__":
    main()
