"""What the sender of a write may touch. Nothing outside its key's filter changes any answer that it gets."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from regionseek_core import metadata
from regionseek_core.catalog import images
from regionseek_core.catalog.absences import TAKEN_DOWN, Absence
from regionseek_core.catalog.image_metadata import on_both
from regionseek_core.catalog.images import DELETED, ImageRow
from regionseek_core.errors import PermissionDenied
from regionseek_core.filter_forms import positive_conditions
from regionseek_core.filters import EVERYTHING, Filter
from regionseek_core.index.attributes import passes
from regionseek_core.metadata import Metadata
from regionseek_core.text import normalised


@dataclass(frozen=True)
class Writer:
    mandatory: Filter = EVERYTHING
    id_prefix: str = ""

    @property
    def scope(self) -> Filter:
        """The filter for stored images."""
        return on_both(self.mandatory)

    def owns(self, image_id: str) -> bool:
        return image_id.startswith(self.id_prefix) and normalised(image_id).startswith(self.id_prefix)

    def rows(self, db: Connection, collection: str, ids: Sequence[str]) -> tuple[dict[str, ImageRow], set[str]]:
        """The rows within reach, by the id that was asked for, and the ids whose rows are out of reach.

        A deleted image has no metadata, so its id decides.
        """
        stored = images.by_ids(db, collection, ids)
        if self.mandatory == EVERYTHING:
            return stored, set()
        passing = {row.key for row in images.by_ids(db, collection, ids, self.scope).values()}
        hidden = {
            asked
            for asked, row in stored.items()
            if not (self.owns(row.id) if row.state == DELETED else row.key in passing)
        }
        return {asked: row for asked, row in stored.items() if asked not in hidden}, hidden

    def reaches(self, absence: Absence) -> bool:
        if absence.reason == TAKEN_DOWN:
            return self.owns(absence.id)
        stored = (absence.content[name] for name in ("metadata", "next_metadata"))
        return all(satisfies(self.mandatory, metadata.from_bytes(each)) for each in stored if each is not None)

    def check_new_id(self, image_id: str, hidden: bool) -> None:
        if not self.owns(image_id):
            raise PermissionDenied(
                f"This key can only create ids that start with {self.id_prefix!r}. Use {self.id_prefix + image_id!r}."
            )
        if hidden:
            raise PermissionDenied(f"The id {image_id!r} was given to an image outside this key's mandatory filter.")

    def check_metadata(self, values: Metadata, before: Metadata) -> None:
        """The metadata must pass the filter, and no new value of a field that the filter asks for may lie outside it.

        Otherwise a key for {"tenant": "a"} could show an image to another tenant with {"tenant": ["a", "b"]}.
        """
        if self.mandatory == EVERYTHING:
            return
        if not satisfies(self.mandatory, values):
            raise PermissionDenied("The image's metadata must satisfy this key's mandatory filter.")
        conditions, flat, known = list(positive_conditions(self.mandatory)), _by_field(values), _by_field(before)
        for field, found in flat.items():
            asking = [condition for condition in conditions if condition.field == field]
            for value in (value for value in found if asking and value not in known.get(field, ())):
                met = [condition for condition in asking if satisfies(condition, {field: value})]
                is_named = any(each.operator == "$in" for condition in met for each in condition.comparisons)
                # A range has two conditions, which two values outside it could meet between them.
                if not (is_named or (met and satisfies(self.mandatory, flat | {field: value}))):
                    raise PermissionDenied(f"{value!r:.80} in {field!r} is outside this key's mandatory filter.")


def satisfies(where: Filter, values: Metadata) -> bool:
    return where == EVERYTHING or passes(where, [values])[0]


def _by_field(values: Metadata) -> dict[str, list[object]]:
    """Each field's single values, under the name that a filter gives it."""
    found: dict[str, list[object]] = {}
    for field, value in metadata.flattened(values):
        found.setdefault(normalised(field), []).append({} if isinstance(value, dict) else value)
    return found
