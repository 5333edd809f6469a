"""Copying one catalog's rows into another, of either database."""

from collections.abc import Collection

from sqlalchemy import Connection, func, insert, select, text, tuple_

from regionseek_core.catalog import schema

_BATCH = 500
# Shards are rebuilt rather than copied, and the rest belongs to the installation.
_LEFT_BEHIND = (
    schema.installation,
    schema.snapshots,
    schema.garbage,
    schema.leader_leases,
    schema.attributes,
)


def is_empty(db: Connection) -> bool:
    return not any(db.execute(select(table).limit(1)).first() for table in (schema.collections, schema.keys))


def count_shown(db: Connection, tokens: Collection[str] | None = None) -> int:
    """The revisions that images show: all, or those among these tokens."""
    shown = schema.images.c.shown
    query = select(func.count(shown.distinct()))
    return db.execute(query if tokens is None else query.where(shown.in_(tokens))).scalar_one()


def copy_rows(source: Connection, tx: Connection) -> int:
    """Returns the number of images."""
    for table in schema.tables.sorted_tables:
        if table in _LEFT_BEHIND:
            continue
        key, query = tuple_(*table.primary_key), select(table).order_by(*table.primary_key).limit(_BATCH)
        rows = source.execute(query).all()
        while rows:
            tx.execute(insert(table), [row._asdict() for row in rows])
            if table is schema.images:
                its_attributes = select(schema.attributes).where(
                    schema.attributes.c.image.in_([row.key for row in rows])
                )
                if found := source.execute(its_attributes).all():
                    tx.execute(insert(schema.attributes), [row._asdict() for row in found])
            last = tuple(getattr(rows[-1], column.name) for column in table.primary_key)
            rows = source.execute(query.where(key > last)).all()
    if tx.dialect.name == "postgresql":
        tx.execute(text("SELECT setval(pg_get_serial_sequence('images', 'key'), max(key)) FROM images"))
    counts = schema.collections.c
    return (
        tx.scalar(select(func.sum(counts.ready + counts.pending + counts.failed)).where(counts.name.is_not(None))) or 0
    )
