"""Each collection's feed of events, and the webhooks that deliver it."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, Table, Text

from regionseek_core.catalog.schema.columns import Name, partial, required, tables

feeds = Table(
    "feeds",
    tables,
    Column("id", Name, primary_key=True),  # the collection's id, which reindexing keeps
    Column("collection", Name, nullable=False, unique=True),  # its present key
    required("secret", LargeBinary),  # encrypts cursors
    required("head", BigInteger, 0),  # the newest position; the collection's lock puts them in commit order
    required("head_at", Double, 0.0),
    required("expired", BigInteger, 0),  # events up to this position were removed for their age
)

events = Table(
    "events",
    tables,
    Column("feed", Name, primary_key=True),
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    required("type", Text),
    required("at", Double),  # never decreases within a feed
    required("image_id", Name),
    required("picture", Name),
    required("search", Name),
    required("scope", Name),  # of a match: a digest of the mandatory filter of the key that saved the search
    required("details", LargeBinary),  # a protobuf Event with the error, or the confidence and the box
    Column("metadata", LargeBinary),  # what keys' filters saw of the image at the time; null once purged
    required("audience", Text),  # once purged: the scopes that the metadata passed, between spaces
    Index("events_by_age", "at"),
    Index("events_by_image", "feed", "image_id", "position"),
    Index("events_by_search", "feed", "search", "position", **partial("search > ''")),
    Index("events_unpurged", "at", **partial("type = 'image.deleted' AND metadata IS NOT NULL")),
)

webhooks = Table(
    "webhooks",
    tables,
    Column("id", Name, primary_key=True),
    required("feed", Name),
    required("data", LargeBinary),  # a protobuf Webhook, with its secret
    required("position", BigInteger),  # everything up to here is delivered
    required("failures", Integer, 0),
    required("error", Text, ""),
    required("missed", BigInteger, 0),  # positions that expired before it got to them
    Column("next_attempt", Double),  # the end of a sender's lease, or of the backoff; null once it has caught up
    required("lease", Text, ""),
    Index("webhooks_by_next_attempt", "next_attempt"),
    Index("webhooks_by_feed", "feed"),
)
