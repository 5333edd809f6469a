"""RegionSeek's index beside Qdrant's engine, on the same vectors and cores. The last line is JSON with the speed-ups.

    python benchmarks/index.py voc.tar logos.tar [--plot recall.png]

The images are made from the archives' (see made_images.py), and the queries are real ones that were held out. Each
engine is asked for the 20 best by its own scoring function, one query at a time, and its recall is against its own
exhaustive ranking. Each is taken at its quickest setting that reaches recall 0.95. `expanded` and `feedback` are the
query plans that the default method makes after query expansion and after feedback. Qdrant has no counterpart.
"""

import json
import shutil
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
import real_images
from labelled_sets import CACHE, command_line
from made_images import Maker

from regionseek_core.codebook import learning
from regionseek_core.codebook.codebook import Codebook
from regionseek_core.features import Embedding, FeatureTable
from regionseek_core.imaging.decode import decode
from regionseek_core.index.column import Column
from regionseek_core.index.shard import Change, Eligible, Shard
from regionseek_core.index.vector_finder import Effort
from regionseek_core.methods.method import Context, QueryPlan, Retrieval
from regionseek_core.methods.query import Judgement, Query, Source, parts_of
from regionseek_core.methods.registry import METHODS
from regionseek_core.profiles.profile import Profile
from regionseek_core.profiles.registry import profile_named

METHOD = METHODS["adaptive"]
LIMIT, RECALL = 20, 0.95
BATCH, SAMPLE, NEGATIVES = 2_000, 8_000, 256  # images
DEPTHS = (0.25, 0.35, 0.5, 0.7, 1.0, 2.0)
PEER = CACHE / "index"
Curve = list[dict[str, float]]


class Planner(NamedTuple):
    """Plans as the matching service does, on one shard. Without random negatives, boxes are not expanded."""

    shard: Shard
    context: Context

    def plan(self, query: Query) -> QueryPlan:
        searches = METHOD.preliminaries(query, self.context)
        found = {name: self.shard.neighbours(retrieval, Eligible()) for name, retrieval in searches.items()}
        return METHOD.plan(query, replace(self.context, neighbours=found))


def top_keys(shard: Shard, plan: QueryPlan, **eligible: object) -> list[int]:
    return shard.rank(Retrieval(plan, LIMIT), Eligible(**eligible)).keys.tolist()


def table_of(profile: Profile, embeddings: Sequence[Embedding]) -> FeatureTable:
    return FeatureTable.of([profile.features(embedding) for embedding in embeddings])


def build(profile: Profile, embeddings: Sequence[Embedding]) -> tuple[Shard, Codebook]:
    """As a collection does: learn a codebook from a sample, then project and index every image."""
    sample = table_of(profile, embeddings[:SAMPLE])
    codebook = learning.learn(profile.shapes, sample, len(embeddings), "mga", 0, lambda _: None)
    shard = Shard(profile, codebook)
    for first in range(0, len(embeddings), BATCH):
        shard.apply([Change(key, 0, {}, each) for key, each in enumerate(embeddings[first : first + BATCH], first)])
    return shard, codebook


def embed_queries(real: real_images.RealImages, profile: Profile, codebook: Codebook) -> dict[str, list[Query]]:
    encoders = real_images.encoders_of(profile)
    queries: dict[str, list[Query]] = {"one_box": [], "two_boxes": [], "whole": []}
    for photo in real.singles + real.pairs:
        analysis, boxes = encoders.analyse(decode(photo.path.read_bytes()).image), np.float32(photo.boxes)
        kinds = {"one_box": boxes, "whole": boxes[:0]} if len(boxes) == 1 else {"two_boxes": boxes}
        for kind, chosen in kinds.items():
            features = codebook.projection.project(profile.features(analysis.as_query(chosen).embedding))
            queries[kind].append(Query(parts_of(Source.BOX if len(chosen) else Source.PICTURE, features)))
    return queries


def after_feedback(planner: Planner, query: Query, is_wanted: Callable[[int], bool]) -> QueryPlan:
    """The plan after two pages have been judged. An image's key is also its row in the shard."""
    judged: list[int] = []
    for _ in range(2):
        page = top_keys(planner.shard, planner.plan(query), excluded=judged)
        judgements = [Judgement(planner.shard.rows.table.row(key), is_wanted(key)) for key in page]
        query, judged = Query(query.parts, [*query.rounds, judgements]), judged + page
    return planner.plan(query)


def recall_and_time(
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


def our_curves(
    profile: Profile, shard: Shard, codebook: Codebook, plans: dict[str, list[QueryPlan]]
) -> dict[str, Curve]:
    saved, curves = {name: Column(array) for name, array in shard.arrays().items()}, {kind: [] for kind in plans}
    truths = {kind: [set(top_keys(shard, each, exhaustive=True)) for each in some] for kind, some in plans.items()}
    for depth in DEPTHS:
        tuned = Shard(profile, codebook, saved, Effort(depth=depth))
        for kind, some in plans.items():
            measured = recall_and_time(lambda plan, tuned=tuned: top_keys(tuned, plan), some, truths[kind])
            curves[kind].append({"depth": depth} | measured)
    return curves


def peer_curves(table: FeatureTable, queries: dict[str, list[Query]], rebuild: bool) -> tuple[dict[str, Curve], float]:
    """The peer's index is kept for as long as the vectors stay the same, with the time that it took to build."""
    from qdrant_peer import EFS, QdrantIndex

    folder, record = PEER / "shard", PEER / f"{zlib.crc32(table.regions)}.json"
    if rebuild or not record.exists():
        shutil.rmtree(PEER, ignore_errors=True)
        folder.mkdir(parents=True)
        with closing(QdrantIndex.built(folder, ((table.row(row).regions, None) for row in range(table.rows)))) as peer:
            record.write_text(json.dumps(peer.build_seconds))
    curves = {kind: [] for kind in queries}
    with closing(QdrantIndex.loaded(folder)) as peer:
        for kind, some in queries.items():
            truths = [set(peer.search(peer.request(query.features.regions, LIMIT))) for query in some]
            for quantized in (True, False):
                for ef in EFS:
                    requests = [peer.request(query.features.regions, LIMIT, ef, quantized) for query in some]
                    curves[kind].append(
                        {"ef": ef, "quantized": quantized} | recall_and_time(peer.search, requests, truths)
                    )
                    if curves[kind][-1]["recall"] >= RECALL + 0.015:
                        break
    return curves, json.loads(record.read_text())


def at_recall(curve: Curve) -> dict[str, float]:
    """The quickest setting that reaches the recall. If none does, the one with the highest recall."""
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
    parser = command_line(__doc__, "dinov2")
    parser.add_argument("archives", nargs="+", type=Path)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--alone", action="store_true", help="leave Qdrant out")
    parser.add_argument("--rebuild", action="store_true", help="build Qdrant's index even if an earlier run left it")
    options = parser.parse_args()
    profile = profile_named(options.profile)
    real = real_images.load(options.archives, profile)
    maker, embeddings = Maker(profile, real.templates), []
    for first in range(0, options.images, BATCH):
        embeddings += [made.embedding for made in maker.make(first, min(BATCH, options.images - first))]
    began = time.perf_counter()
    shard, codebook = build(profile, embeddings)
    build_seconds, queries = time.perf_counter() - began, embed_queries(real, profile, codebook)
    negatives = codebook.projection.project_table(table_of(profile, embeddings[:NEGATIVES]))
    plain, expanding = (Planner(shard, Context(codebook.projection, each)) for each in (None, negatives))
    del embeddings

    plans = {}
    for kind, some in queries.items():
        for name, planner in ((kind, plain), (f"{kind}_expanded", expanding)):
            plans[name] = [planner.plan(query) for query in some]
    plans["feedback"] = [
        after_feedback(expanding, query, lambda key, photo=photo: photo.label in real.labels[maker.template_of(key)])
        for query, photo in zip(queries["whole"], real.singles, strict=True)
    ]
    ours = our_curves(profile, shard, codebook, plans)
    print(json.dumps({"regionseek": ours, "build_seconds": round(build_seconds, 1)}), flush=True)
    if options.alone:
        return
    theirs, peer_seconds = peer_curves(shard.rows.table, queries, options.rebuild)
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
