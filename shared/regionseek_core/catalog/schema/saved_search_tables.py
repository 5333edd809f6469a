"""Saved searches, how far each collection's have got, and the tags that they added."""

from sqlalchemy import BigInteger, Boolean, Column, Index, LargeBinary, Table, Text

from regionseek_core.catalog.schema.columns import Name, required, tables

saved_searches = Table(
    "saved_searches",
    tables,
    Column("id", Name, primary_key=True),
    required("collection", Name),
    required("scope", Name),  # a digest of the mandatory filter of the key that saved it
    required("name", Name),
    required("summary", LargeBinary),  # a protobuf SavedSearch
    required("data", LargeBinary),  # a protobuf StoredSession
    required("picture", LargeBinary),  # the preview of its query, to embed again after reindexing
    required("since", BigInteger),  # the position in the event feed at which it was saved
    required("tagging", Boolean),  # it has yet to tag the images that were there before
    required("error", Text),
    Index("saved_searches_by_name", "collection", "scope", "name", unique=True),
)

watches = Table(
    "watches",  # a row for each collection that has saved searches
    tables,
    Column("collection", Name, primary_key=True),
    required("position", BigInteger),  # in the event feed, up to which images have been checked
    required("change", BigInteger),  # the collection's, when nothing was left to check; -1 asks for a look
    required("edits", BigInteger),  # changes whenever a search is saved or deleted
)

tags = Table(
    "tags",  # values that are in an image's metadata only because a saved search put them there
    tables,
    Column("picture", Name, primary_key=True),
    Column("field", Name, primary_key=True),
    Column("search", Name, primary_key=True),
    required("value", Text),  # as JSON; empty once a person has edited the field, which is then theirs
    Index("tags_by_search", "search"),
)
