"""Format version 2: the tables of saved searches."""

import sqlalchemy as sa
from alembic import op

Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "saved_searches",
        sa.Column("id", Name, primary_key=True),
        *(sa.Column(name, Name, nullable=False) for name in ("collection", "scope", "name")),
        *(sa.Column(name, sa.LargeBinary(), nullable=False) for name in ("summary", "data", "picture")),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("tagging", sa.Boolean(), nullable=False),
        sa.Column("error", sa.Text(), nullable=False),
    )
    op.create_index("saved_searches_by_name", "saved_searches", ["collection", "scope", "name"], unique=True)
    op.create_table(
        "watches",
        sa.Column("collection", Name, primary_key=True),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("position", "change", "edits")),
    )
    op.create_table(
        "tags",
        *(sa.Column(name, Name, primary_key=True) for name in ("picture", "field", "search")),
        sa.Column("value", sa.Text(), nullable=False),
    )
    op.create_index("tags_by_search", "tags", ["search"])
