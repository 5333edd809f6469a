"""Format version 2: what sorted listings of images and sessions need, and a collection's choice to read GPS."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    """It runs before the steps that derive the attributes again, which fill the sort keys in."""
    op.execute("DELETE FROM attributes")
    op.add_column("attributes", sa.Column("sort_key", sa.LargeBinary))
    op.add_column("attributes", sa.Column("extreme", sa.SmallInteger))
    sorts = sa.text("sort_key IS NOT NULL")
    columns = ["collection", "field", "sort_key"]
    op.create_index("attributes_in_order", "attributes", columns, sqlite_where=sorts, postgresql_where=sorts)
    for side in ("width", "height"):
        op.create_index(f"images_by_{side}", "images", ["collection", side, "id"])
    op.add_column("collections", sa.Column("gps", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("sessions", sa.Column("started_at", sa.Double, nullable=False, server_default="0"))
    op.execute("UPDATE sessions SET started_at = touched_at")
    op.create_index("sessions_by_start", "sessions", ["collection", "owner", "started_at", "id"])
