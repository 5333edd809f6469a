"""What the tables are built from."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Integer,
    MetaData,
    Row,
    Text,
    text,
)

AnyRow = Row[*tuple[Any, ...]]
tables = MetaData()

Name = Text().with_variant(Text(collation="C"), "postgresql")  # ordered by code point, as in SQLite
Serial = BigInteger().with_variant(Integer(), "sqlite")


def required(name: str, kind: Any, default: object = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def partial(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}
