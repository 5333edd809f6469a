"""When a collection needs a new codebook."""

from collections.abc import Sequence

from sqlalchemy import Connection

from regionseek_core.catalog import collections
from regionseek_core.catalog.collections import CollectionRow
from regionseek_services.runtime.collections import profile_of

LEAST_IMAGES = 100
_TURNOVER = 0.1  # a kind of image that the projection has not seen ranks worse, so it is soon given the chance
_BUSY_GROWTH, _BUSY_LEAST_IMAGES = 10, 5_000


def possibly_due(db: Connection) -> Sequence[CollectionRow]:
    """The few collections for which `is_due` may hold, found without reading them all."""
    return collections.with_turnover(db, LEAST_IMAGES, _TURNOVER)


def is_due(collection: CollectionRow) -> bool:
    """Once a tenth as many pictures have come, gone or changed as there were at the last job.

    While a backlog drains, a codebook would soon be outgrown, so it takes tenfold growth.
    """
    if collection.ready < LEAST_IMAGES or profile_of(collection).terms:
        return False
    if collection.pending >= LEAST_IMAGES or (collection.pending and not collection.codebook):
        return collection.turnover >= max(_BUSY_GROWTH * collection.codebook_images, _BUSY_LEAST_IMAGES)
    return collection.turnover >= collection.codebook_images * _TURNOVER
