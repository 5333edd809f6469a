"""Collections, their images, and where those come from."""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, SmallInteger, Table, Text

from regionseek_core.catalog.schema.columns import Name, Serial, partial, required, tables

# A pending image waits to be embedded, or first for its URL to be fetched.
QUEUED = "state = 'pending' AND substr(location, 1, 4) <> 'url:'"
UNFETCHED = "state = 'pending' AND substr(location, 1, 4) = 'url:'"

collections = Table(
    "collections",
    tables,
    Column("key", Name, primary_key=True),  # random, so that a reused name inherits nothing
    required("id", Name, ""),  # the first key that it had; reindexing changes the key, and keeps this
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
    required("problem", Text, ""),  # why its pending images cannot be embedded
    required("problem_at", Double, 0.0),
    required("codebook", Integer, 0),  # the active version
    required("codebook_images", BigInteger, 0),  # ready images at the last codebook job
    required("turnover", BigInteger, 0),  # pictures added, replaced or deleted since then
    required("log_version", BigInteger, 0),
    required("gps", Boolean, False),  # whether files' locations become metadata
    Index("collections_by_size", "ready"),
    Index("collections_dropped", "key", **partial("coalesce(name, succeeds) IS NULL")),
)


def _content() -> list[Column[Any]]:
    """The columns that follow a picture when its file moves. The others stay with the id."""
    return [
        required("state", Text),  # pending, ready, failed or deleted
        required("metadata", LargeBinary),  # a protobuf Struct; that of the active revision, if there is one
        required("extracted", Text),  # the fields that came from the file or its sidecars, between spaces
        required("sidecars", LargeBinary, b""),  # a protobuf Sidecars
        required("origin", Name),  # the folder or bucket that it came from
        required("fingerprint", Text),
        required("lane", Name, ""),  # the id prefix of the key that added it; each lane has its own queue
        # The newest revision.
        Column("revision", Name),
        required("location", Text),  # of its bytes: empty for an upload, which is a blob
        required("next_digest", Text, ""),  # of its bytes; empty until known
        Column("next_metadata", LargeBinary),  # takes effect when it does; null keeps the present metadata
        required("reembedding", Boolean, False),  # it was active before, and only lacks features
        required("error", Text),
        # The active revision, which is the one that is searched.
        Column("shown", Name),
        # Names what it shows. Judgements refer to this, so it stays the same for as long as the pixels do.
        Column("picture", Name),
        required("width", Integer),
        required("height", Integer),
        required("layout", LargeBinary),
        required("digest", Text),  # of its bytes
        required("pixels", Text, ""),  # a digest of the decoded picture
        Column("tags", LargeBinary),  # a Struct of the file's embedded tags; null if only `extracted` records them
    ]


images = Table(
    "images",
    tables,
    Column("key", Serial, primary_key=True),
    required("collection", Name),
    required("id", Name),
    Column("composed_id", Name),  # the id in Unicode's form NFC, where that differs
    required("slot", BigInteger),  # a hash of the id, which picks the shard and the samples
    required("change", BigInteger),
    Column("version", BigInteger),
    *_content(),
    Column("guarded", LargeBinary),  # during a replacement, what filters see: both the old and the new metadata
    required("accepted", BigInteger),  # the change that queued the newest revision
    required("accepted_at", Double),
    required("bulk", Boolean),
    required("attempts", SmallInteger),
    required("leased_until", Double),
    required("lessee", Text),
    Index("images_by_id", "collection", "id", unique=True),
    Index("images_by_composed_id", "collection", "composed_id", **partial("composed_id IS NOT NULL")),
    Index("images_by_change", "collection", "change"),
    Index("images_by_slot", "collection", "slot"),
    Index("images_by_width", "collection", "width", "id"),
    Index("images_by_height", "collection", "height", "id"),
    Index("images_by_revision", "revision"),
    Index("images_by_shown", "shown"),
    Index("images_by_picture", "picture"),
    Index("images_by_digest", "collection", "next_digest"),
    Index("images_guarded", "collection", "key", **partial("guarded IS NOT NULL")),
    Index("images_queued", "bulk", "collection", "lane", "accepted", **partial(QUEUED)),
    Index("images_unfetched", "bulk", "collection", "lane", "accepted", **partial(UNFETCHED)),
    Index("images_pending", "collection", "accepted", **partial("state = 'pending'")),
    Index("images_failed", "collection", "id", **partial("state = 'failed'")),
    sqlite_autoincrement=True,
)

absences = Table(
    "absences",  # folders' and buckets' images that have left their ids, to be recognised by their content
    tables,
    Column("key", Name, primary_key=True),
    required("collection", Name),
    required("id", Name),  # the last that it had
    required("reason", Text),  # vanished, overwritten or deleted
    required("since", Double),
    Column("expires_at", Double),  # null for a delete, which is remembered for good
    required("size", BigInteger),  # of its file
    *_content(),
    Column("features", LargeBinary),
    Index("absences_by_id", "collection", "id"),
    Index("absences_by_digest", "collection", "next_digest", "size"),
    Index("absences_by_pixels", "collection", "pixels"),
    Index("absences_by_expiry", "expires_at"),
    Index("absences_by_revision", "revision"),
    Index("absences_by_shown", "shown"),
)

folders = Table(
    "folders",
    tables,
    Column("collection", Name, primary_key=True),
    Column("origin", Name, primary_key=True),
    Column("lane", Name, primary_key=True),  # the id prefix of the key that adds it
    Index("folders_by_origin", "origin"),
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
    # Only the least and the greatest of an image's values of a field have these two.
    Column("sort_key", LargeBinary),
    Column("extreme", SmallInteger),  # the flags of sort_keys.Extreme
    Index("attributes_in_order", "collection", "field", "sort_key", **partial("sort_key IS NOT NULL")),
    Index("attributes_by_image", "image", "field"),
    Index("attributes_by_value", "collection", "field", "kind", "number", "image"),
)

sources = Table(
    "sources",
    tables,
    Column("id", Name, primary_key=True),
    required("collection", Name),
    required("data", LargeBinary),  # a protobuf Source
    Index("sources_by_collection", "collection"),
)
