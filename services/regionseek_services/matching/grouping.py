"""The eighth stage, for a search with `group_by`: gather hits that share a value, and page by groups."""

from typing import Any

from regionseek_core import metadata, v1
from regionseek_core.catalog.features import Card
from regionseek_core.metadata import Kind
from regionseek_core.text import normalised
from regionseek_services.matching.fetching import NONE_FOUND, Found
from regionseek_services.matching.parsing import Page

_LEAST_DEPTH, _DEPTH_PER_HIT = 100, 4
_Value = tuple[Kind, Any]  # Kind.NULL stands for an image without the field, and holds its key


class Groups:
    """The best groups so far, in the order of their best hits.

    An image without the field is a group by itself. One with several values joins a single group, and only if none of
    its values' groups is full.
    """

    def __init__(self, request: v1.SearchRequest, wanted: int) -> None:
        self._field = normalised(request.group_by)
        self._per_group, self._wanted = request.per_group or 1, wanted
        self.depth = max(_LEAST_DEPTH, _DEPTH_PER_HIT * wanted * self._per_group)  # of one pass
        self._offered = NONE_FOUND
        self._members: dict[_Value, list[int]] = {}  # positions in what was offered

    def __len__(self) -> int:
        return len(self._members)

    @property
    def keys(self) -> list[int]:
        return [self._offered.cards[position].key for members in self._members.values() for position in members]

    def add(self, found: Found) -> bool:
        """Offer further hits, best first. Returns whether another pass could find more."""
        first, self._offered = len(self._offered.cards), Found.joined([self._offered, found])
        taken = [self._take(position, card) for position, card in enumerate(found.cards, first)]
        return any(taken) and len(taken) >= self.depth

    def still_wanted(self) -> v1.Struct | None:
        """A filter for the images that could still join, or None if the groups are complete."""
        full, unfilled = ([v for v, held in self._members.items() if self._is_full(held) is s] for s in (True, False))
        conditions = [{"$not": self._any_of(full)}] if self._any_of(full) else []
        if len(self) >= self._wanted:
            if not self._any_of(unfilled):
                return None
            conditions.append(self._any_of(unfilled))
        return metadata.to_struct({"$and": conditions} if conditions else None)

    def page(self, page: Page) -> Found:
        groups = list(self._members.values())[page.offset : page.end]
        return self._offered.take([position for members in groups for position in members])

    def _take(self, position: int, card: Card) -> bool:
        stored = v1.Struct.FromString(card.metadata).fields
        own = {name: metadata.from_value(stored[name]) for name in stored if self._field.startswith(normalised(name))}
        values: list[_Value] = [
            (kind, value)
            for field, kind, value in metadata.attributes(dict(sorted(own.items())))
            if field == self._field and kind in (Kind.NUMBER, Kind.TEXT, Kind.FLAG)
        ]
        known = [self._members[value] for value in values if value in self._members]
        if any(map(self._is_full, known)) or (not known and len(self) >= self._wanted):
            return False
        group = known[0] if known else self._members.setdefault(values[0] if values else (Kind.NULL, card.key), [])
        group.append(position)
        return True

    def _is_full(self, members: list[int]) -> bool:
        return len(members) >= self._per_group

    def _any_of(self, values: list[_Value]) -> dict[str, Any]:
        plain = [bool(value) if kind is Kind.FLAG else value for kind, value in values if kind is not Kind.NULL]
        return {self._field: {"$in": plain}} if plain else {}
