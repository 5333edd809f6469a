"""What belongs to the installation as a whole."""

from sqlalchemy import Boolean, Column, Double, Index, LargeBinary, Table, Text

from regionseek_core.catalog.schema.columns import Name, Serial, required, tables

# One row. Blobs and streams are kept under its id, so that a new catalog never sweeps away another's.
installation = Table(
    "installation",
    tables,
    Column("id", Name, primary_key=True),
    required("url_secret", Text),  # signs pictures' URLs; in hexadecimal
)

keys = Table(
    "keys",
    tables,
    Column("id", Name, primary_key=True),
    Column("digest", Name, nullable=False, unique=True),
    required("data", LargeBinary),  # a protobuf Key, without its secret
    required("id_prefix", Name, ""),
    Column("expires_at", Double),  # seconds since 1970
    Index("keys_by_id_prefix", "id_prefix"),
    Index("keys_by_expiry", "expires_at"),
)

grants = Table(
    "grants",  # the collections that a key is limited to
    tables,
    Column("key", Name, primary_key=True),
    Column("name", Name, primary_key=True),
    required("lapsed", Boolean, False),  # the collection was deleted
    Index("grants_by_name", "name"),
)

garbage = Table(
    "garbage",
    tables,
    Column("key", Serial, primary_key=True),
    required("token", Name),  # a revision or snapshot whose blobs may no longer be referenced
)

leader_leases = Table(
    "duties",
    tables,
    Column("name", Name, primary_key=True),
    required("holder", Text),
    required("held_until", Double),
)
