"""Format version 2: feeds of events, which start empty; webhooks; and a queue of images to fetch."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from regionseek_core.catalog.schema.columns import Name, partial


def upgrade() -> None:
    op.create_table(
        "feeds",
        sa.Column("id", Name, primary_key=True),
        sa.Column("collection", Name, nullable=False, unique=True),
        *_required(secret=sa.LargeBinary, head=sa.BigInteger, head_at=sa.Double, expired=sa.BigInteger),
    )
    op.create_table(
        "events",
        sa.Column("feed", Name, primary_key=True),
        sa.Column("position", sa.BigInteger, primary_key=True, autoincrement=False),
        *_required(type=sa.Text, at=sa.Double, image_id=Name, picture=Name, search=Name, scope=Name),
        *_required(details=sa.LargeBinary, audience=sa.Text),
        sa.Column("metadata", sa.LargeBinary),
    )
    op.create_index("events_by_age", "events", ["at"])
    op.create_index("events_by_image", "events", ["feed", "image_id", "position"])
    op.create_index("events_by_search", "events", ["feed", "search", "position"], **partial("search > ''"))
    op.create_index("events_unpurged", "events", ["at"], **partial("type = 'image.deleted' AND metadata IS NOT NULL"))
    op.create_table(
        "webhooks",
        sa.Column("id", Name, primary_key=True),
        *_required(feed=Name, data=sa.LargeBinary, position=sa.BigInteger, failures=sa.Integer, error=sa.Text),
        *_required(missed=sa.BigInteger, lease=sa.Text),
        sa.Column("next_attempt", sa.Double),
    )
    op.create_index("webhooks_by_next_attempt", "webhooks", ["next_attempt"])
    op.create_index("webhooks_by_feed", "webhooks", ["feed"])
    op.drop_index("images_queued", "images")
    for name, comparison in (("images_queued", "<>"), ("images_unfetched", "=")):
        condition = f"state = 'pending' AND substr(location, 1, 4) {comparison} 'url:'"
        op.create_index(name, "images", ["bulk", "collection", "lane", "accepted"], **partial(condition))


def _required(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]
