"""Format version 2: filters compare normalised text, and compare dates as times."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

from regionseek_core.catalog import attributes

_BATCH = 1_000
_IMAGES_AFTER = sa.text(
    "SELECT key, collection, coalesce(guarded, metadata) FROM images WHERE key > :key ORDER BY key LIMIT :batch"
)


def upgrade() -> None:
    """Derive the attributes again from each image's metadata, which stays as it is."""
    tx, last = op.get_bind(), -1
    while rows := tx.execute(_IMAGES_AFTER, {"key": last, "batch": _BATCH}).all():
        by_collection: dict[str, dict[int, bytes]] = defaultdict(dict)
        for key, collection, stored in rows:
            by_collection[collection][key] = stored
        for collection, images in by_collection.items():
            attributes.replace(tx, collection, images)
        last = rows[-1].key
    # Snapshots hold the old attributes. A shard that has none rebuilds itself from the catalog.
    op.execute("INSERT INTO garbage (token) SELECT token FROM snapshots")
    op.execute("DELETE FROM snapshots")
