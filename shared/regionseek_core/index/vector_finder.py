"""Candidates for deep features, from each field's vector indexes of regions and of global embeddings."""

import math
from typing import NamedTuple

import numpy as np

from regionseek_core.codebook.codebook import Codebook
from regionseek_core.features import Arrays, FeatureTable, Floats, Ints, grouped, within
from regionseek_core.index import bitmaps
from regionseek_core.index.bitmaps import Bitmap
from regionseek_core.index.column import Columns
from regionseek_core.index.merging import distinct, near_all
from regionseek_core.index.vectors import VectorIndex
from regionseek_core.methods.method import QueryPlan

_LEAST_DEPTH, _DEPTH_PER_HIT = 120, 4
_CROWDED, _CROWDING = 100_000, 0.3  # past so many images, near neighbours crowd in, and depth grows by this power
_CONTRAST_CROWDING, _JOINT_CROWDING = 0.7, 0.4  # added to that power where no single probe says which are best
_LEAST_JOINT_EFFORT = 1.5
_MIXED_DEPTH = 3  # times as deep when regions and global embeddings both count, since neither list then decides alone
_JOINT_DEPTH = 11.0  # times the root of the images: showing several things, the best are far down each one's list
_LEAST_CLUSTERS = 8
_LEAST_SHARE = 0.25  # of a probe's length; a field with less has little say in which images come first
_SCANNED_PER_FOUND = 8
_PRESENCE, _JOINT_PRESENCE = 0.05, 0.2  # of squared distance: what being in a list at all is worth


class Effort(NamedTuple):
    exact_below: int = 4_000  # with fewer images to choose from, scanning them costs about as much as the index
    depth: float = 1.0  # scales how far down each list a search goes


class _FieldIndex(NamedTuple):
    """One field's two vector indexes."""

    columns: slice  # of a joined vector
    regions: VectorIndex
    wholes: VectorIndex  # of global embeddings

    def probes(self, joined: Floats | None) -> Floats | None:
        """This field's part of those probes that it has a fair share of."""
        if joined is None:
            return None
        own = joined[:, self.columns]
        own = own[np.linalg.norm(own, axis=1) >= _LEAST_SHARE * np.linalg.norm(joined, axis=1)]
        return own if len(own) else None


class VectorFinder:
    def __init__(self, codebook: Codebook, saved: Columns, effort: Effort) -> None:
        def index(field: str, level: str) -> VectorIndex:
            if saved:
                return VectorIndex.from_array(saved[f"{field}/{level}"].values)
            return VectorIndex.empty(within(codebook.fields[field].quantizers, level))

        self._effort = effort
        self._fields = {
            name: _FieldIndex(at.projected, index(name, "region"), index(name, "global"))
            for name, at in codebook.projection.columns.items()
        }

    def add(self, table: FeatureTable, rows: Ints) -> None:
        for field in self._fields.values():
            own = table.columns(field.columns)
            field.regions.add(own.regions, np.repeat(rows, np.diff(table.starts)))
            field.wholes.add(own.global_embeddings, rows)

    def find(self, plan: QueryPlan, wanted: int, allowed: Bitmap | None, rows: int) -> Ints | None:
        fields = list(self._fields.values())
        if plan.peers is not None:
            return distinct(fields[0].regions.cluster_mates(plan.peers[:, fields[0].columns]))
        regions, contrast = plan.probes, plan.contrast_probes
        if regions is not None and contrast is not None:
            regions = np.vstack([regions, contrast])
        regions, wholes = _comparable(regions, plan.global_probes)
        lists = [
            (index, probes)
            for field in fields
            for index, joined in ((field.regions, regions), (field.wholes, wholes))
            if (probes := field.probes(joined)) is not None
        ]
        passing = rows if allowed is None else bitmaps.size(allowed)
        crowd = max(1, passing / _CROWDED)
        effort = self._effort.depth * (1 if contrast is None else crowd**_CONTRAST_CROWDING)
        effort *= 1 if plan.joint_probes is None else max(_LEAST_JOINT_EFFORT, crowd**_JOINT_CROWDING)
        depth = math.ceil(effort * crowd**_CROWDING * (_LEAST_DEPTH + _DEPTH_PER_HIT * wanted))
        depth *= _MIXED_DEPTH if len(lists) > 1 else 1
        listed = depth * sum(len(probes) for _, probes in lists) if plan.joint_probes is None else 4 * depth
        if not listed or passing < max(self._effort.exact_below, listed):
            return None
        share = passing / rows
        if plan.joint_probes is None:
            found = [self._search(index, probes, depth, allowed, share) for index, probes in lists]
            if len(lists) == 1:
                return distinct(found[0][1].T.ravel())
            distances, near = (np.concatenate(arrays) for arrays in zip(*found, strict=True))
            lengths = np.concatenate([np.linalg.norm(probes, axis=1) for _, probes in lists])
            return near_all(distances, near, lengths, _PRESENCE, listed)
        joint_depth = max(listed, math.ceil(effort * _JOINT_DEPTH * math.sqrt(passing * wanted / 20)))
        apart = [(field.regions, probes) for field in fields if (probes := field.probes(plan.joint_probes)) is not None]
        found = [self._search(index, probes, joint_depth, allowed, share) for index, probes in lists + apart]
        heads = [near[:, :wanted].ravel() for _, near in found[: len(lists)]]
        distances, near = (np.concatenate(arrays) for arrays in zip(*found, strict=True))
        together = near_all(distances, near, np.ones(len(near), np.float32), _JOINT_PRESENCE, 2 * listed)
        return distinct(np.concatenate([*heads, together]))

    def arrays(self) -> Arrays:
        own = {name: {"region": at.regions.array(), "global": at.wholes.array()} for name, at in self._fields.items()}
        return grouped(**own)

    def _search(
        self, index: VectorIndex, probes: Floats, depth: int, allowed: Bitmap | None, share: float
    ) -> tuple[Floats, Ints]:
        """`share` of the rows pass the filter. They may lie far from the probe, so the search widens to find them."""
        clusters = math.ceil(_SCANNED_PER_FOUND * depth * index.clusters / (share * index.size))
        clusters = max(clusters, math.ceil(_LEAST_CLUSTERS * min(1, self._effort.depth)))
        while (found := index.search(probes, depth, clusters, allowed))[1][
            :, -1
        ].min() < 0 and clusters < index.clusters:
            clusters *= 4
        return found


def _comparable(regions: Floats | None, wholes: Floats | None) -> tuple[Floats | None, Floats | None]:
    """Probes whose lengths say how much each counts. The nth of both kinds are parts of one score, of length 1."""
    kinds = [each for each in (regions, wholes) if each is not None]
    squares = np.full(max(map(len, kinds), default=0), 1e-24, np.float32)
    for probes in kinds:
        squares[: len(probes)] += np.square(probes).sum(axis=1)
    scaled = (
        each if each is None else np.divide(each, np.sqrt(squares[: len(each), None])) for each in (regions, wholes)
    )
    return next(scaled), next(scaled)
