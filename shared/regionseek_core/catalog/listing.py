"""Pages of images in any order. Each page starts from the last one's final position in an index."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, exists, select, tuple_

from regionseek_core import sort_keys
from regionseek_core.catalog.attributes import passing
from regionseek_core.catalog.images import COLUMNS, ROWS, ImageRow, in_state
from regionseek_core.catalog.schema import attributes, images
from regionseek_core.filters import Filter, field_named
from regionseek_core.metadata import HEIGHT, ID, WIDTH, Attribute, Kind
from regionseek_core.sort_keys import Extreme

_SIDES = {WIDTH: images.c.width, HEIGHT: images.c.height}
_SORTED = attributes.alias("sorted")  # a filter's subqueries use the table's own name


class Order(NamedTuple):
    field: str
    descending: bool

    @classmethod
    def parse(cls, order_by: str) -> Order:
        return cls(field_named(order_by.removeprefix("-") if order_by else ID, "order_by"), order_by.startswith("-"))


class Position(NamedTuple):
    """An image's place in an order."""

    id: str
    side: int = 0  # its width or height, in an order by that
    sort_key: bytes = b""  # in an order by metadata; empty if the image lacks the field

    def key_in(self, order: Order) -> bytes:
        """As `sort_key`, whatever the order."""
        if order.field in _SIDES:
            return sort_keys.sort_key(Attribute(order.field, Kind.NUMBER, self.side), self.id)
        return b"" if order.field == ID else self.sort_key


class Listing(NamedTuple):
    collection: str
    state: str
    where: Filter
    order: Order
    among: Sequence[int] | None = None  # a few keys, if it is known that they hold the page

    def page(self, db: Connection, after: Position | None, limit: int) -> list[tuple[ImageRow, Position]]:
        field, descending = self.order
        if field == ID:
            rows = self._read(db, self._images(), [images.c.id], after and [after.id], descending, limit)
            return [(row, Position(row.id)) for row, _ in rows]
        if field in _SIDES:
            columns, start = [_SIDES[field], images.c.id], after and [after.side, after.id]
            rows = self._read(db, self._images(), columns, start, descending, limit)
            return [(row, Position(row.id, side=side)) for row, side in rows]
        if after and not after.sort_key:
            return self._without_field(db, after, limit)
        found = self._with_field(db, after, limit)
        return found + self._without_field(db, None, limit - len(found)) if len(found) < limit else found

    def _with_field(self, db: Connection, after: Position | None, limit: int) -> list[tuple[ImageRow, Position]]:
        query = ROWS.join(_SORTED, self._sorts_image())
        if self.among is None:
            query = query.where(_SORTED.c.collection == self.collection)
        start = after and [after.sort_key]
        rows = self._read(db, query, [_SORTED.c.sort_key], start, self.order.descending, limit)
        return [(row, Position(row.id, sort_key=key)) for row, key in rows]

    def _without_field(self, db: Connection, after: Position | None, limit: int) -> list[tuple[ImageRow, Position]]:
        query = self._images().where(~exists().where(self._sorts_image()))
        rows = self._read(db, query, [images.c.id], after and [after.id], False, limit)
        return [(row, Position(row.id)) for row, _ in rows]

    def _sorts_image(self) -> ColumnElement[bool]:
        extreme = Extreme.GREATEST if self.order.descending else Extreme.LEAST
        of_field = (_SORTED.c.image == images.c.key) & (_SORTED.c.field == self.order.field)
        return of_field & _SORTED.c.sort_key.is_not(None) & (_SORTED.c.extreme.bitwise_and(extreme.value) > 0)

    def _images(self) -> Select[Any]:
        """With known keys the collection is left out, or the database might walk its index instead of theirs."""
        return ROWS.where(images.c.collection == self.collection) if self.among is None else ROWS

    def _read(
        self,
        db: Connection,
        query: Select[Any],
        columns: Sequence[ColumnElement[Any]],
        start: Sequence[Any] | None,
        descending: bool,
        limit: int,
    ) -> list[tuple[ImageRow, Any]]:
        """The next rows in the order of these columns, each with its value of the first."""
        query = query.where(in_state(self.state), passing(self.collection, self.where, by_image=True))
        if self.among is not None:
            query = query.where(images.c.key.in_(self.among))
        if start:
            query = query.where(tuple_(*columns) < tuple(start) if descending else tuple_(*columns) > tuple(start))
        query = query.order_by(*(column.desc() if descending else column for column in columns))
        rows = db.execute(query.add_columns(columns[0].label("position")).limit(limit))
        return [(ImageRow(*row[: len(COLUMNS)]), row[-1]) for row in rows]


def changed_since(db: Connection, keys: Sequence[int], change: int) -> bool:
    changes = db.scalars(select(images.c.change).where(images.c.key.in_(keys))).all()
    return len(changes) < len(keys) or max(changes) > change
