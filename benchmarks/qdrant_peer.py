"""Qdrant's engine, in this process: MaxSim over each image's region vectors, on HNSW with int8 quantization."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import qdrant_edge as qdrant
from measuring import seconds

_BATCH = 500
EFS = (20, 28, 40, 56, 80, 112, 160, 224, 320, 448, 640, 896, 1280, 1792, 2560, 3584, 5120)


class QdrantIndex:
    def __init__(self, shard: qdrant.EdgeShard) -> None:
        self._shard = shard
        self.build_seconds = 0.0  # without the making of Python lists

    @classmethod
    def built(cls, folder: Path, images: Iterable[tuple[np.ndarray, Any]], half: bool = False) -> QdrantIndex:
        """From each image's regions and payload, on every core, with Qdrant's default graph. Points count from 0."""
        first = next(images := iter(images))
        vectors = qdrant.EdgeVectorParams(
            first[0].shape[1],
            qdrant.Distance.Dot,
            multivector_config=qdrant.MultiVectorConfig(qdrant.MultiVectorComparator.MaxSim),
            datatype=qdrant.VectorStorageDatatype.Float16 if half else None,
        )
        config = qdrant.EdgeConfig(
            vectors,
            on_disk_payload=False,
            hnsw_config=qdrant.HnswIndexConfig(16, 100, 10, max_indexing_threads=os.cpu_count()),
            quantization_config=qdrant.ScalarQuantizationConfig(qdrant.ScalarType.Int8, always_ram=True),
            optimizers=qdrant.EdgeOptimizersConfig(
                default_segment_number=1, max_segment_size=10**8, indexing_threshold=1
            ),
            wal_enabled=False,
        )
        index, numbered = cls(qdrant.EdgeShard.create(str(folder), config)), enumerate(chain([first], images))
        while points := [qdrant.Point(n, regions.tolist(), own) for n, (regions, own) in islice(numbered, _BATCH)]:
            index._timed(index._shard.update, qdrant.UpdateOperation.upsert_points(points))
        index._timed(index._shard.optimize)
        return index

    @classmethod
    def loaded(cls, folder: Path) -> QdrantIndex:
        return cls(qdrant.EdgeShard.load(str(folder)))

    def _timed(self, step: Callable[..., object], *arguments: object) -> None:
        began = time.perf_counter()
        step(*arguments)
        self.build_seconds += time.perf_counter() - began

    def request(self, parts: np.ndarray, limit: int, ef: int = 0, quantized: bool = False) -> qdrant.QueryRequest:
        """With no `ef`, an exact search."""
        return qdrant.QueryRequest(limit, query=qdrant.Query.Nearest(parts.tolist()), params=_setting(ef, quantized))

    def search(self, request: qdrant.QueryRequest) -> list[int]:
        return [point.id for point in self._shard.query(request)]

    def like(self, number: int, limit: int, **setting: Any) -> list[qdrant.ScoredPoint]:
        """The points nearest to a stored one, with their payloads."""
        [stored] = self._shard.retrieve([number], with_payload=False, with_vector=True)
        nearest = qdrant.Query.Nearest(stored.vector)
        request = qdrant.QueryRequest(limit + 1, query=nearest, with_payload=True, params=_setting(**setting))
        return [point for point in self._shard.query(request) if point.id != number][:limit]

    def quickest(self, numbers: Sequence[int], limit: int, recall: float) -> dict[str, Any]:
        """The quickest setting of `like` that reaches the recall, and the recall that it has."""
        truths, reaching = [{point.id for point in self.like(number, limit)} for number in numbers], []
        for quantized, rescore in ((True, True), (True, False), (False, False)):
            for ef in EFS[:12]:
                setting = {"ef": ef, "quantized": quantized, "rescore": rescore}

                def run(setting: dict[str, Any] = setting) -> list[set[int]]:
                    return [{point.id for point in self.like(number, limit, **setting)} for number in numbers]

                reached = fmean(len(found & truth) / limit for found, truth in zip(run(), truths, strict=True))
                if reached >= recall:
                    reaching.append((seconds(run), {"setting": setting, "recall": round(reached, 3)}))
                    break
        return min(reaching, key=lambda each: each[0])[1]

    def close(self) -> None:
        self._shard.close()


def _setting(ef: int = 0, quantized: bool = False, rescore: bool = True) -> qdrant.SearchParams:
    quantization = qdrant.QuantizationSearchParams(ignore=not quantized, rescore=rescore)
    return qdrant.SearchParams(hnsw_ef=ef or None, exact=not ef, quantization=quantization)
