"""Looking up a collection and its profile."""

from regionseek_core.catalog import collections
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.profiles.profile import Profile
from regionseek_core.profiles.registry import profile_named


def collection_named(catalog: Database, name: str) -> CollectionRow:
    with catalog.read() as db:
        return collections.named(db, name)


def profile_of(collection: CollectionRow) -> Profile:
    return profile_named(collection.profile, collection.profile_version)
