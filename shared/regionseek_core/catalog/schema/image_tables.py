"""Collections, their images, and where those come from."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, SmallInteger, Table, Text

from regionseek_core.catalog.schema.columns import Name, Serial, partial, required, tables

collections = Table(
    "collections",
    tables,
    Column("key", Name, primary_key=True),  # random, so that a reused name inherits nothing
    Column("name", Name, unique=True),  # null while it is being built as a successor, and once dropped
    Column("succeeds", Name, unique=True),  # the collection that it will replace
    required("copied", BigInteger, 0),  # how many of that one's changes it has taken over
    required("profile", Text),
    required("profile_version", Text),
    required("change", BigInteger, 0),  # the newest number; its row lock puts them in commit order
    required("retractions", BigInteger, 0),  # changes that may take a hit back
    required("pending", BigInteger, 0),
    required("ready", BigInteger, 0),
    required("failed", BigInteger, 0),
    required("problem", Text, ""),  # why its pending images cannot be described
    required("problem_at", Double, 0.0),
    required("codebook", Integer, 0),  # the active version
    required("codebook_images", BigInteger, 0),  # ready images at the last codebook job
    required("turnover", BigInteger, 0),  # pictures added, replaced or deleted since then
    required("log_version", BigInteger, 0),
)

images = Table(
    "images",
    tables,
    Column("key", Serial, primary_key=True),
    required("collection", Name),
    required("id", Name),
    required("slot", BigInteger),  # a hash of the id, which picks the shard and the samples
    required("state", Text),  # pending, ready, failed or deleted
    required("change", BigInteger),
    Column("version", BigInteger),
    required("metadata", LargeBinary),  # a protobuf Struct
    required("extracted", Text),  # the fields that were read from the file, between spaces
    required("origin", Name),  # the folder or bucket that it came from
    required("fingerprint", Text),
    # The newest revision.
    Column("revision", Name),
    required("location", Text),  # of its bytes: empty for an upload, which is a blob
    required("error", Text),
    required("accepted", BigInteger),  # the change that queued it
    required("accepted_at", Double),
    required("bulk", Boolean),
    required("attempts", SmallInteger),
    required("leased_until", Double),
    required("lessee", Text),
    # The revision that is searched.
    Column("shown", Name),
    # Names what it shows. Judgements refer to this, so it stays the same for as long as the pixels do.
    Column("picture", Name),
    required("width", Integer),
    required("height", Integer),
    required("layout", LargeBinary),
    required("digest", Text),  # of its bytes, if they are read in place
    Index("images_by_id", "collection", "id", unique=True),
    Index("images_by_change", "collection", "change"),
    Index("images_by_slot", "collection", "slot"),
    Index("images_by_revision", "revision"),
    Index("images_by_shown", "shown"),
    Index("images_by_picture", "picture"),
    Index("images_queued", "bulk", "accepted_at", **partial("state = 'pending'")),
    Index("images_pending", "collection", "accepted", **partial("state = 'pending'")),
    Index("images_failed", "collection", "id", **partial("state = 'failed'")),
    sqlite_autoincrement=True,
)

features = Table(
    "features",
    tables,
    Column("image", Serial, primary_key=True, autoincrement=False),
    required("data", LargeBinary),
)

attributes = Table(
    "attributes",
    tables,
    required("image", BigInteger),
    required("collection", Name),
    required("field", Name),
    required("kind", SmallInteger),
    required("number", Double),  # for text, its checksum: long text does not fit in an index
    Column("text", Name),
    Index("attributes_by_image", "image", "field"),
    Index("attributes_by_value", "collection", "field", "kind", "number", "image"),
)

sources = Table(
    "sources",
    tables,
    Column("id", Name, primary_key=True),
    required("collection", Name),
    required("data", LargeBinary),  # a protobuf Source
)
