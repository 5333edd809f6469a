"""Format version 2: the secret that signs pictures' URLs, and keys that expire."""

import secrets

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("installation", sa.Column("url_secret", sa.Text, nullable=False, server_default=""))
    op.execute(sa.text("UPDATE installation SET url_secret = :secret").bindparams(secret=secrets.token_hex(32)))
    op.add_column("keys", sa.Column("expires_at", sa.Double))
    op.create_index("keys_by_expiry", "keys", ["expires_at"])
