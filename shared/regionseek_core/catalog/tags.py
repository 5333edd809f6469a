"""Which values in images' metadata a saved search added, so that it takes back only its own."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select, update

from regionseek_core.catalog.database import chunks, upsert
from regionseek_core.catalog.schema import tags
from regionseek_core.metadata_updates import Update
from regionseek_core.text import normalised

_A_PERSONS = ""


class Tag(NamedTuple):
    """The schema says what each column means."""

    picture: str
    field: str
    search: str
    value: str

    @classmethod
    def of(cls, picture: str, search: str, field: str, value: Any) -> Tag:
        return cls(picture, normalised(field), search, _encoded(value))

    @property
    def is_a_persons(self) -> bool:
        return self.value == _A_PERSONS


_ROWS = select(*tags.c[Tag._fields])


def on(db: Connection, pictures: Sequence[str]) -> list[Tag]:
    return [Tag._make(row) for some in chunks(pictures) for row in db.execute(_ROWS.where(tags.c.picture.in_(some)))]


def of_search(db: Connection, search: str, limit: int) -> list[str]:
    """Some of the pictures that it has tagged."""
    return list(db.scalars(select(tags.c.picture).filter_by(search=search).distinct().limit(limit)))


def record(tx: Connection, new: Sequence[Tag]) -> None:
    if new:
        tx.execute(upsert(tx, tags).on_conflict_do_nothing(), [tag._asdict() for tag in new])


def forget(tx: Connection, pictures: Sequence[str], search: str | None = None) -> None:
    for some in chunks(pictures):
        chosen = delete(tags).where(tags.c.picture.in_(some))
        tx.execute(chosen if search is None else chosen.filter_by(search=search))


def note_edits(tx: Connection, updates: Mapping[str, Update]) -> None:
    """People have updated these pictures' metadata. A tag whose field they set or removed, or whose value they added or
    discarded, is now theirs: its search neither takes it back nor adds it again."""
    for tag in on(tx, list(updates)):
        edit = updates[tag.picture]
        named = (
            _encoded(value)
            for field, values in (*edit.add.items(), *edit.discard.items())
            if normalised(field) == tag.field
            for value in (values if isinstance(values, list) else [values])
        )
        rewritten = any(f"{tag.field}.".startswith(f"{normalised(name)}.") for name in (*edit.set, *edit.remove))
        if rewritten or tag.value in named:
            tx.execute(update(tags).filter_by(**tag._asdict()).values(value=_A_PERSONS))


def _encoded(value: Any) -> str:
    return json.dumps(normalised(value) if isinstance(value, str) else value)
