"""Compiling the kernels of a profile's searches ahead of time, by searching a small made-up collection.

numba compiles a kernel at its first call, which would make a new process's first searches take many seconds.
"""

from dataclasses import replace

import numpy as np
from PIL import Image

from regionseek_core.codebook import learning
from regionseek_core.codebook.codebook import Codebook
from regionseek_core.features import GLOBAL, REGIONS, Embedding, Features, FeatureTable
from regionseek_core.filters import Condition
from regionseek_core.index.lookalikes import plan_as_given, plan_by_votes
from regionseek_core.index.ordering import first_rows
from regionseek_core.index.shard import Change, Eligible, Shard
from regionseek_core.index.summaries import count_values
from regionseek_core.index.vector_finder import Effort
from regionseek_core.keypoints.extraction import extract
from regionseek_core.keypoints.stored import KEYPOINTS
from regionseek_core.metadata import ID, Metadata
from regionseek_core.methods.method import Context, Retrieval, TermFrequencies
from regionseek_core.methods.query import Judgement, Query, Source, parts_of
from regionseek_core.methods.registry import method_for
from regionseek_core.models.options import ModelOptions
from regionseek_core.profiles.loaded import LoadedProfile
from regionseek_core.profiles.profile import Profile
from regionseek_core.vectors import unit
from regionseek_core.verification.evidence import Candidates, Thing

_IMAGES, _REGIONS, _CLUSTERS = 64, 4, 4
_EVERY_INDEX = Effort(exact_below=0, depth=0.01)


def textured_picture() -> Image.Image:
    blobs = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
    return Image.fromarray(blobs).resize((256, 192), Image.Resampling.BICUBIC)


def warm_up(profile: Profile, options: ModelOptions) -> None:
    """It loads no model."""
    embeddings = _made_up(profile, options)
    sample = FeatureTable.of([*map(profile.features, embeddings)])
    codebooks = [Codebook(profile.shapes)]
    if profile.is_deep:
        codebooks.append(learning.learn(profile.shapes, sample, _IMAGES, "kmeans", _CLUSTERS, lambda _: None))
        _verify(embeddings[0])
    for codebook in codebooks:
        shard = Shard(profile, codebook, effort=_EVERY_INDEX)
        shard.apply([Change(key, key, _metadata(key), embedding) for key, embedding in enumerate(embeddings)])
        _read_metadata(shard)
        table = codebook.projection.project_table(sample)
        negatives = table.as_int16() if codebook.fields else table
        context = Context(codebook.projection, negatives, TermFrequencies(_IMAGES, shard.term_holders))
        for query in _queries(table):
            _search(profile, shard, query, context, Thing.of(embeddings[0], None))


def _made_up(profile: Profile, options: ModelOptions) -> list[Embedding]:
    if not profile.is_deep:
        return [LoadedProfile.load(profile, options).analyse(textured_picture()).as_image().embedding] * _IMAGES
    random, areas = np.random.default_rng(0), np.full(_REGIONS, 1 / _REGIONS, np.float32)
    others = {KEYPOINTS: extract(textured_picture())._asdict()} if KEYPOINTS in profile.field_names else {}

    def embedding() -> Embedding:
        widths = {name: shape.width for name, shape in profile.shapes.items() if shape}
        vectors = {name: unit(random.standard_normal((_REGIONS, width), np.float32)) for name, width in widths.items()}
        return Embedding({name: {GLOBAL: each[0], REGIONS: each} for name, each in vectors.items()} | others, areas)

    return [embedding() for _ in range(_IMAGES)]


def _verify(embedding: Embedding) -> None:
    """Against candidates of each type that the catalog stores."""
    for kind in (np.float16, np.int8):
        vectors = {
            field: arrays | {name: (100 * arrays[name]).astype(kind) for name in (GLOBAL, REGIONS) if name in arrays}
            for field, arrays in embedding.fields.items()
        }
        stored = embedding._replace(fields=vectors)
        Candidates.of([stored]).evidence(Thing.of(embedding, None))
        stored.features([next(iter(vectors))])


def _metadata(key: int) -> Metadata:
    return {ID: str(key), "number": key, "text": "a"}


def _read_metadata(shard: Shard) -> None:
    where, attributes = Condition("number"), shard.labels.attributes
    shard.passing(where)
    shard.relabel([Change(0, 0, _metadata(0), None)])
    chosen = shard.labels.records_of(shard.passing(where))
    for field in ("number", "text"):
        count_values(attributes, chosen, field, 1)
        first_rows(attributes, chosen, field, False, None, 1)


def _queries(table: FeatureTable) -> list[Query]:
    first = table.row(0)
    whole = parts_of(Source.PICTURE, first)
    boxes = parts_of(Source.BOX, Features(first.global_embedding, first.regions[:2], first.areas[:2]))
    judged = [[Judgement(table.row(1), True), Judgement(table.row(2), False)]]
    return [Query(whole), Query(boxes), Query(whole, judged)]


def _search(profile: Profile, shard: Shard, query: Query, context: Context, thing: Thing) -> None:
    method, everything = method_for(profile, ""), Eligible()
    found = {name: shard.neighbours(each, everything) for name, each in method.preliminaries(query, context).items()}
    plans = [method.plan(query, replace(context, neighbours={name: each for name, each in found.items() if each}))]
    if thing.keypoints is not None:
        plans += [as_given := plan_as_given(query.wanted), plan_by_votes(as_given, thing.keypoints)]
    for plan in plans:
        shard.rank(Retrieval(plan, 2), everything)
