"""The catalog's tables. A change to one needs a migration."""

from regionseek_core.catalog.schema.columns import AnyRow, tables
from regionseek_core.catalog.schema.event_tables import events, feeds, webhooks
from regionseek_core.catalog.schema.image_tables import (
    absences,
    attributes,
    collections,
    features,
    folders,
    images,
    sources,
)
from regionseek_core.catalog.schema.installation_tables import garbage, grants, installation, keys, leader_leases
from regionseek_core.catalog.schema.learning_tables import (
    codebooks,
    jobs,
    log,
    mentions,
    negatives,
    sessions,
    snapshots,
)
from regionseek_core.catalog.schema.saved_search_tables import saved_searches, tags, watches

__all__ = [
    "AnyRow",
    "absences",
    "attributes",
    "codebooks",
    "collections",
    "events",
    "features",
    "feeds",
    "folders",
    "garbage",
    "grants",
    "images",
    "installation",
    "jobs",
    "keys",
    "leader_leases",
    "log",
    "mentions",
    "negatives",
    "saved_searches",
    "sessions",
    "snapshots",
    "sources",
    "tables",
    "tags",
    "watches",
    "webhooks",
]
