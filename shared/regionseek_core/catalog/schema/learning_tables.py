"""What a collection learns: codebooks, index snapshots, sessions and the feedback log."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, SmallInteger, Table, Text

from regionseek_core.catalog.schema.columns import Name, partial, required, tables

codebooks = Table(
    "codebooks",
    tables,
    Column("collection", Name, primary_key=True),
    Column("version", Integer, primary_key=True),
    required("clusters", Integer),
    required("data", LargeBinary),
)

backgrounds = Table(
    "backgrounds",  # each codebook's random sample of images, apart from it so that a deleted one can be purged
    tables,
    Column("collection", Name, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("image", BigInteger, primary_key=True, autoincrement=False),
    required("slot", BigInteger),
    required("data", LargeBinary),
    Column("deleted_at", Double),
    Index("backgrounds_by_image", "image"),
    Index("backgrounds_of_deleted", "deleted_at", **partial("deleted_at IS NOT NULL")),
)

jobs = Table(
    "jobs",
    tables,
    Column("collection", Name, primary_key=True),  # only the newest is kept
    required("version", Integer),  # of the codebook that it learns
    required("state", Text),
    required("optimiser", Text),
    required("clusters", Integer),
    required("progress", Double),
    required("attempts", SmallInteger),
    required("leased_until", Double),
    required("error", Text),
)

snapshots = Table(
    "snapshots",
    tables,
    Column("collection", Name, primary_key=True),
    Column("codebook", Integer, primary_key=True),
    Column("shards", Integer, primary_key=True),
    Column("shard", Integer, primary_key=True),
    required("token", Name),
    required("checksums", Text),  # of its parts, between spaces
    required("change", BigInteger),
    required("built_at", Double),  # when the shard last held nothing but living images
    required("retractions", BigInteger),  # the collection's, at that time
)

sessions = Table(
    "sessions",
    tables,
    Column("id", Name, primary_key=True),
    required("collection", Name),
    required("owner", Text),  # a key's id
    required("data", LargeBinary),  # a protobuf StoredSession
    required("picture", LargeBinary),  # the preview of an uploaded query
    required("edits", Integer, 0),
    required("touched_at", Double),
    required("finished", Boolean, False),
    Column("lesson", LargeBinary),  # its record, from when it finishes until the log takes it
    Index("sessions_by_age", "touched_at"),
    Index("sessions_by_owner", "collection", "owner", "touched_at"),
    Index("sessions_unlogged", "collection", **partial("lesson IS NOT NULL")),
)

log = Table(
    "log",
    tables,
    Column("session", Name, primary_key=True),
    required("collection", Name),
    required("method", Text),
    required("record", LargeBinary),
    required("uses", BigInteger),
    required("logged_at", Double),
    Index("log_by_method", "collection", "method", "logged_at"),
)

mentions = Table(
    "mentions",
    tables,
    Column("session", Name, primary_key=True),
    Column("image", BigInteger, primary_key=True, autoincrement=False),
    required("wanted", Boolean),  # the query, or judged relevant
    Column("deleted_at", Double),
    Index("mentions_by_image", "image"),
    Index("mentions_of_deleted", "deleted_at", **partial("deleted_at IS NOT NULL")),
)
