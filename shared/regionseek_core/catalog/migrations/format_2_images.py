"""Format version 2: the changes to collections, images and keys."""

import sqlalchemy as sa
from alembic import op

Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("images", sa.Column("picture", Name))
    op.execute("UPDATE images SET picture = shown WHERE shown IS NOT NULL")
    op.create_index("images_by_picture", "images", ["picture"])
