"""Learning a codebook from a sample of a collection, and judging it against the current one."""

import math
from collections.abc import Iterable

import faiss
import numpy as np

from regionseek_core.codebook.budget import Progress
from regionseek_core.codebook.codebook import Codebook, FieldCodebook, Shapes
from regionseek_core.codebook.optimisers import OPTIMISERS
from regionseek_core.codebook.partition import nearest
from regionseek_core.codebook.projection import FieldProjection, Projected
from regionseek_core.codebook.quantizer import INDEXED_DIMENSIONS, leading, train_quantizer
from regionseek_core.features import FeatureTable, Floats, grouped

_SEED = 0
_POINTS_PER_CLUSTER = 64  # more barely move the centres
_LEAST_REGIONS_PER_CLUSTER = 80


def cluster_count(regions: float, deep: bool) -> int:
    """FIRM puts 82,556 regions in 1,000 clusters, and searches one per query region. Deep fields search several."""
    per_root = 0.6 if deep else 3.5
    return max(1, round(min(per_root * math.sqrt(regions), regions / _LEAST_REGIONS_PER_CLUSTER)))


def learn(
    shapes: Shapes, sample: FeatureTable, images: int, optimiser: str, clusters: int, progress: Progress
) -> Codebook:
    """The sample is in random order, and stands for `images` images. With `clusters` 0, their number is chosen."""
    faiss.omp_set_num_threads(1)
    fields: dict[str, FieldCodebook] = {}

    def report(share: float) -> None:
        progress((len(fields) + share) / len(shapes))

    for name, own in _by_field(Codebook(shapes), sample, shapes).items():
        fields[name] = _learn_field(shapes[name], own, images, optimiser, clusters, report)
    return Codebook(shapes, fields)


def _learn_field(
    shape: Projected | None, sample: FeatureTable, images: int, optimiser: str, clusters: int, progress: Progress
) -> FieldCodebook:
    projection = FieldProjection.fit(sample, shape) if shape else FieldProjection()
    regions = _clustered(projection, sample.regions)
    count = min(clusters or cluster_count(len(regions) * images / sample.rows, bool(shape)), len(regions))
    centres = OPTIMISERS[optimiser](_some(regions, count), count, _SEED, progress)
    if not shape:
        return FieldCodebook(projection, centres, {})
    wholes = leading(projection.project(sample.global_embeddings, "global"))
    count = min(cluster_count(images, True), sample.rows)
    whole_centres = OPTIMISERS["kmeans"](_some(wholes, count), count, _SEED, lambda _: progress(1.0))
    quantizers = {"region": train_quantizer(regions, centres), "global": train_quantizer(wholes, whole_centres)}
    return FieldCodebook(projection, centres, grouped(**quantizers))


def held_back_error(codebook: Codebook, sample: FeatureTable, held_back: FeatureTable) -> float:
    """The mean distance from a held-back region to the mean of the sample's regions in its cluster, over all fields.

    Distances are between unprojected embeddings, so that codebooks with different projections can be compared.
    """
    known, unseen = (_by_field(codebook, table, codebook.fields) for table in (sample, held_back))
    errors = [_field_error(field, known[name].regions, unseen[name].regions) for name, field in codebook.fields.items()]
    return sum(errors) if errors else math.inf


def _field_error(field: FieldCodebook, regions: Floats, held_back: Floats) -> float:
    known = nearest(_clustered(field.projection, regions, field.centres.shape[1]), field.centres)
    sums = np.stack([np.bincount(known, column, len(field.centres)) for column in regions.T], axis=1)
    sizes = np.bincount(known, minlength=len(field.centres))
    used = sizes > 0
    chosen = nearest(_clustered(field.projection, held_back, field.centres.shape[1]), field.centres[used])
    return float(np.linalg.norm(held_back - (sums[used] / sizes[used, None])[chosen], axis=1).mean())


def _clustered(projection: FieldProjection, regions: Floats, dimensions: int = INDEXED_DIMENSIONS) -> Floats:
    """Regions as the clusters see them. A classic field's stay as they are."""
    return leading(projection.project(regions, "region"), dimensions) if projection.arrays else regions


def _by_field(codebook: Codebook, table: FeatureTable, names: Iterable[str]) -> dict[str, FeatureTable]:
    columns = codebook.projection.columns
    return {name: table.columns(columns[name].raw) if columns else table for name in names}


def _some(vectors: Floats, clusters: int) -> Floats:
    chosen = np.random.default_rng(_SEED).permutation(len(vectors))[: max(20_000, clusters * _POINTS_PER_CLUSTER)]
    return vectors[chosen]
