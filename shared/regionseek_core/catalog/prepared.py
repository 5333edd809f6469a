"""The few statements that every search runs, compiled once. SQLAlchemy would spend longer on each than SQLite does."""

import sqlite3
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Dialect, Select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.compiler import SQLCompiler

_COMPILED = 512  # a statement has a text for each length of its lists
_LONGEST_LIST = 128  # with a longer one, compiling takes little of the time


def rows(db: Connection, statement: Select[*tuple[Any, ...]], **given: Any) -> Sequence[Sequence[Any]]:
    """Run a statement that is a constant, and whose values need no conversion. SQLite gives booleans as 0 and 1.

    Its parameters are given by name. One of them may be a list, for an expanding parameter.
    """
    values, lengths = dict(given), tuple((name, len(each)) for name, each in given.items() if isinstance(each, list))
    if not all(0 < length <= _LONGEST_LIST for _, length in lengths):
        return db.execute(statement, given).all()
    text, constants, expanded, order = _compiled(statement, db.dialect, tuple(given), lengths)
    for name, names in expanded.items():
        values.update(zip(names, values.pop(name), strict=True))
    values = constants | values
    bound = values if order is None else tuple(map(values.__getitem__, order))
    if db.dialect.name != "sqlite":  # SQLAlchemy must see a server's errors, to tell a broken connection
        return db.exec_driver_sql(text, bound).all()
    try:
        return db.connection.cursor().execute(text, bound).fetchall()
    except sqlite3.Error as error:
        raise DBAPIError.instance(text, None, error, sqlite3.Error) from error


@lru_cache(_COMPILED)
def _compiled(
    statement: Select[*tuple[Any, ...]], dialect: Dialect, names: tuple[str, ...], lengths: tuple[tuple[str, int], ...]
) -> tuple[str, dict[str, Any], dict[str, list[str]], Sequence[str] | None]:
    """The text, its own parameters' values, the names that each list's elements get, and their order if it matters."""
    compiled = statement.compile(dialect=dialect)
    assert isinstance(compiled, SQLCompiler)
    state = compiled.construct_expanded_state(dict.fromkeys(names) | {name: [None] * count for name, count in lengths})
    return state.statement, dict(state.parameters), dict(state.parameter_expansion), state.positiontup
