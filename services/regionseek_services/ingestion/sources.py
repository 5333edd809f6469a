"""Registering a bucket for a collection to follow."""

import secrets
from typing import TYPE_CHECKING

from regionseek_core import limits, metadata, v1
from regionseek_core.catalog import collections, sources
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.errors import AlreadyExists, FailedPrecondition, InvalidArgument

if TYPE_CHECKING:
    from regionseek_core.storage.s3 import S3


def create_source(
    catalog: Database, s3: S3 | None, own_bucket: str, collection: CollectionRow, request: v1.CreateSourceRequest
) -> v1.Source:
    if s3 is None:
        raise FailedPrecondition("Following a bucket needs REGIONSEEK_S3_ENDPOINT and its credentials.")
    if request.bucket == own_bucket:
        raise InvalidArgument(f"{request.bucket!r} holds RegionSeek's own blobs. Name a bucket of images.")
    metadata.to_bytes(metadata.from_struct(request.metadata))
    source = v1.Source(id=secrets.token_hex(6), bucket=request.bucket, prefix=request.prefix, metadata=request.metadata)
    limits.check_id(sources.origin_of(source), "A bucket and prefix")
    try:
        next(s3.objects(request.bucket, request.prefix), None)
    except ValueError as error:
        raise InvalidArgument(f"{request.bucket[:80]!r} is no bucket name.") from error
    with catalog.write() as tx:
        collections.keyed(tx, collection.key, lock=True)
        if any(sources.origin_of(other) == sources.origin_of(source) for other in sources.of(tx, collection.key)):
            raise AlreadyExists(f"{collection.name!r} follows {sources.origin_of(source)} already.")
        sources.create(tx, collection.key, source)
    return source
