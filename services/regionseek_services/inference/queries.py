"""Describing what a search starts from."""

import numpy as np

from regionseek_core import filters, v1, wire
from regionseek_core.catalog import images
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.images import ImageRow
from regionseek_core.errors import InvalidArgument
from regionseek_core.features import Description
from regionseek_core.imaging import previews
from regionseek_core.imaging.decode import decode
from regionseek_core.profiles.profile import Analysis, Profile, TextDescriber
from regionseek_core.profiles.registry import PROFILES
from regionseek_core.storage import blobs
from regionseek_services.inference.encoders import Describers
from regionseek_services.runtime.backing import Backing, profile_of
from regionseek_services.runtime.caches import CollectionCache

_KEPT_ANALYSES = 64
_NO_BOXES = np.empty((0, 4), np.float32)


class Queries:
    def __init__(self, backing: Backing, describers: Describers) -> None:
        self._backing, self._describers = backing, describers
        self._analyses: CollectionCache[Analysis] = backing.caches.create(_KEPT_ANALYSES)

    def describe(
        self, collection: CollectionRow, request: v1.DescribeQueryRequest, scope: filters.Filter
    ) -> v1.DescribeQueryResponse:
        search, profile = request.search, profile_of(collection)
        if search.WhichOneof("query") == "text":
            return v1.DescribeQueryResponse(query=self._words(profile, search.text))
        preview = b""
        if search.image_id:
            analysis = self._stored_analysis(profile, self._row(collection, search.image_id, scope))
        else:
            analysis, preview = self._analyse(profile, search.image, request.with_preview)
        wanted = analysis.query(wire.box_array(search.boxes))
        vectors = wire.feature_arrays(wanted.features)
        if search.unwanted:
            vectors["unwanted"] = analysis.query(wire.box_array(search.unwanted)).features.regions
        kind = "boxes" if search.boxes else "whole"
        query = v1.Query(kind=kind, vectors=wire.pack(vectors), regions=wire.regions(wire.layout(wanted)))
        return v1.DescribeQueryResponse(query=query, preview=preview)

    def regions(
        self, collection: CollectionRow, request: v1.DescribeImageRequest, scope: filters.Filter
    ) -> v1.DescribeImageResponse:
        profile = profile_of(collection)
        if not request.image_id:
            analysis, preview = self._analyse(profile, request.image, with_preview=True)
            return _shown(analysis.query(_NO_BOXES), preview)
        row = self._row(collection, request.image_id, scope)
        preview = self._backing.blobs.get(row.shown, blobs.PREVIEW)
        if not profile.stored_features_are_query:
            return _shown(self._stored_analysis(profile, row).query(_NO_BOXES), preview)
        regions = wire.regions(row.layout)
        masks = previews.unpack_masks(
            self._backing.blobs.get(row.shown, blobs.masks(profile.name, profile.version)), len(regions)
        )
        return _with_masks(regions, masks, preview)

    def _row(self, collection: CollectionRow, image_id: str, scope: filters.Filter) -> ImageRow:
        with self._backing.catalog.read() as db:
            return images.searchable(db, collection, [image_id], scope)[0]

    def _analyse(self, profile: Profile, data: bytes, with_preview: bool = False) -> tuple[Analysis, bytes]:
        with self._describers.for_query(profile) as describer:
            picture = decode(data).image
            return describer.analyse(picture), previews.preview(picture) if with_preview else b""

    def _stored_analysis(self, profile: Profile, row: ImageRow) -> Analysis:
        def analyse() -> Analysis:
            # The preview is always at hand, and is quicker to decode than the original.
            return self._analyse(profile, self._backing.blobs.get(row.shown, blobs.PREVIEW))[0]

        return self._analyses.get(row.collection, analyse, name=row.id, version=row.shown)

    def _words(self, profile: Profile, text: str) -> v1.Query:
        if profile.reads_text:
            with self._describers.for_query(profile) as describer:
                if isinstance(describer, TextDescriber):
                    vectors = wire.pack(wire.feature_arrays(describer.describe_text(text)))
                    return v1.Query(kind="text", vectors=vectors)
        readers = " or ".join(repr(other.name) for other in PROFILES.values() if other.reads_text)
        raise InvalidArgument(
            f"The profile {profile.name!r} cannot search by text. Create a collection with the profile {readers}, "
            "or reindex this one into it."
        )


def _shown(description: Description, preview: bytes) -> v1.DescribeImageResponse:
    return _with_masks(wire.regions(wire.layout(description)), description.masks, preview)


def _with_masks(regions: list[v1.Region], masks: np.ndarray, preview: bytes) -> v1.DescribeImageResponse:
    for region, mask in zip(regions, masks, strict=True):
        region.mask = previews.mask_png(mask)
    return v1.DescribeImageResponse(regions=regions, preview=preview)
