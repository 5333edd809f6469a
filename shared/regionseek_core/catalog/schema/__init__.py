"""The catalog's tables. A change to one needs a migration."""

from regionseek_core.catalog.schema.columns import AnyRow, tables
from regionseek_core.catalog.schema.image_tables import attributes, collections, features, images, sources
from regionseek_core.catalog.schema.installation_tables import garbage, installation, keys, leader_leases
from regionseek_core.catalog.schema.learning_tables import (
    codebooks,
    jobs,
    log,
    mentions,
    negatives,
    sessions,
    snapshots,
)

__all__ = [
    "AnyRow",
    "attributes",
    "codebooks",
    "collections",
    "features",
    "garbage",
    "images",
    "installation",
    "jobs",
    "keys",
    "leader_leases",
    "log",
    "mentions",
    "negatives",
    "sessions",
    "snapshots",
    "sources",
    "tables",
]
