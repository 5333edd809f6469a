"""The inference service: it embeds queries, and shows how a picture divides into regions."""

import numpy as np
from PIL.Image import Image

from regionseek_core import v1, wire
from regionseek_core.catalog import collections, images
from regionseek_core.catalog.database import Database
from regionseek_core.errors import NotFound
from regionseek_core.imaging import previews
from regionseek_core.imaging.decode import decode
from regionseek_core.methods.query import Source
from regionseek_core.models import downloads
from regionseek_core.profiles.loaded import Analysis
from regionseek_core.profiles.profile import Profile
from regionseek_core.profiles.registry import profile_named
from regionseek_core.storage.blobs import PREVIEW, Blobs, masks, tokens
from regionseek_services.inference.embedder import LocalEmbedder
from regionseek_services.runtime.caches import Caches, CollectionCache
from regionseek_services.runtime.collections import profile_of
from regionseek_services.runtime.scope import bound

_CACHED_ANALYSES = 64
_NO_BOXES = np.empty((0, 4), np.float32)


class Inference:
    def __init__(self, catalog: Database, blobs: Blobs, caches: Caches, embedder: LocalEmbedder) -> None:
        self._catalog, self._blobs, self._embedder = catalog, blobs, embedder
        self._analyses: CollectionCache[Analysis] = caches.create(_CACHED_ANALYSES)

    def LoadProfile(self, request: v1.LoadProfileRequest) -> v1.Empty:
        self._embedder.load(profile_named(request.profile))
        return v1.Empty()

    def ListDownloads(self, request: v1.Empty) -> v1.ListDownloadsResponse:
        response = v1.ListDownloadsResponse()
        for name, done, total in downloads.running():
            response.downloads.add(name=name, done_bytes=done, total_bytes=total)
        return response

    def EmbedQuery(self, request: v1.EmbedQueryRequest) -> v1.EmbedQueryResponse:
        profile, response, analysis = profile_named(request.profile), v1.EmbedQueryResponse(), None
        if request.HasField("image"):
            picture = decode(request.image).image
            analysis = self._analyse(profile, picture)
            response.preview = previews.preview(picture) if request.with_preview else b""
        elif request.revision:
            if all(part.boxes or part.text for part in request.parts):
                analysis = self._recall(profile, request.revision)
            analysis = analysis or self._analyse_stored(request.collection_key, profile, request.revision)
        with self._embedder.for_query(profile) as loaded:
            for part in request.parts:
                if part.text or analysis is None:
                    source, embedding, regions = Source.WORDS, loaded.embed_text(part.text), []
                else:
                    source = Source.BOX if part.boxes else Source.PICTURE
                    embedding, drawn = analysis.as_query(wire.box_array(part.boxes))
                    regions = wire.regions(wire.layout(drawn))
                arrays = wire.pack(wire.embedding_arrays(profile, embedding))
                response.parts.add(source=source.value, embedding=arrays, regions=regions, unwanted=part.unwanted)
        return response

    def DescribeImage(self, request: v1.DescribeImageRequest) -> v1.DescribeImageResponse:
        with self._catalog.read() as db:
            collection = collections.named(db, request.collection)
            row = images.searchable(db, collection, [request.image_id], bound())[0] if request.image_id else None
        profile = profile_of(collection)
        if row is None:
            picture = decode(request.image).image
            return _described(self._analyse(profile, picture), previews.preview(picture))
        preview = self._blobs.get(row.active_revision, PREVIEW)
        if not profile.stored_features_are_query:
            return _described(self._analyse_stored(collection.key, profile, row.active_revision), preview)
        packed = self._blobs.get(row.active_revision, masks(profile.name, profile.version))
        return _with_masks(row.layout, previews.unpack_masks(packed, len(wire.layout_rows(row.layout))), preview)

    def _analyse(self, profile: Profile, picture: Image) -> Analysis:
        with self._embedder.for_query(profile) as loaded:
            return loaded.analyse(picture, self._embedder.start_beside)

    def _recall(self, profile: Profile, revision: str) -> Analysis | None:
        """From the tokens that were kept of a stored image, if any were."""
        try:
            kept = wire.loads(self._blobs.get(revision, tokens(profile.name, profile.version)))
        except NotFound:
            return None
        with self._embedder.for_query(profile) as loaded:
            return loaded.recall(decode(self._blobs.get(revision, PREVIEW)).image, kept)

    def _analyse_stored(self, collection: str, profile: Profile, revision: str) -> Analysis:
        def analyse() -> Analysis:
            # The preview is always at hand, and is quicker to decode than the original.
            analysis = self._analyse(profile, decode(self._blobs.get(revision, PREVIEW)).image)
            for pooler in analysis.poolers:
                pooler.result()  # a failure must not be cached
            return analysis

        return self._analyses.get(collection, analyse, name=revision)


def _described(analysis: Analysis, preview: bytes) -> v1.DescribeImageResponse:
    drawn = analysis.segmenter.query(_NO_BOXES)
    return _with_masks(wire.layout(drawn), drawn.masks, preview)


def _with_masks(layout: bytes, drawn: np.ndarray, preview: bytes) -> v1.DescribeImageResponse:
    regions = wire.regions(layout)
    for region, mask in zip(regions, drawn, strict=True):
        region.mask = previews.mask_png(mask)
    return v1.DescribeImageResponse(regions=regions, preview=preview)
