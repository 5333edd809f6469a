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

negatives = Table(
    "backgrounds",  # each codebook's random negatives, kept apart from it so that a deleted one can be purged
    tables,
    Column("collection", Name, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("image", BigInteger, primary_key=True, autoincrement=False),
    required("slot", BigInteger),
    required("data", LargeBinary),
    Column("deleted_at", Double),
    Column("picture", Name),
    Index("backgrounds_by_picture", "picture"),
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
    required("edits", Integer, 0),  # counts writes, so that one which rests on an older read is refused
    required("touched_at", Double),
    required("finished", Boolean, False),
    required("started_at", Double, 0.0),
    Index("sessions_by_start", "collection", "owner", "started_at", "id"),
    Index("sessions_by_age", "touched_at"),
    Index("sessions_by_owner", "collection", "owner", "touched_at"),
)

log = Table(
    "log",
    tables,
    Column("session", Name, primary_key=True),
    required("collection", Name),
    required("method", Text),
    required("record", LargeBinary),  # what the method learned; empty if the profile can learn nothing from it
    required("uses", BigInteger),
    required("logged_at", Double),
    required("scope", Name),  # a digest of the mandatory filter of the key that finished it
    Column("data", LargeBinary),  # the StoredSession; null where format 1 kept only the record
    Column("picture", LargeBinary),  # the preview of an uploaded query
    required("stale", Boolean),  # it has yet to be learned under the collection's present profile
    Index("log_by_scope", "collection", "scope", "method", "logged_at"),
    Index("log_stale", "collection", **partial("stale")),
)

mentions = Table(
    "mentions",
    tables,
    Column("session", Name, primary_key=True),
    Column("picture", Name, primary_key=True),
    required("wanted", Boolean),  # the query, or judged relevant
    Column("deleted_at", Double),
    Index("mentions_by_picture", "picture"),
    Index("mentions_of_deleted", "deleted_at", **partial("deleted_at IS NOT NULL")),
)
