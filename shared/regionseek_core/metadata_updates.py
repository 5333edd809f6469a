"""Changing metadata by the names that filters use, where a dot leads into an object. Every function is pure."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from regionseek_core import limits
from regionseek_core.errors import InvalidArgument
from regionseek_core.metadata import Metadata, comparable, to_bytes
from regionseek_core.text import normalised


@dataclass(frozen=True)
class Update:
    """`add` and `discard` give, for each field, a value or a list of values to put into its list or take out."""

    set: Metadata = field(default_factory=dict)
    remove: Sequence[str] = ()
    add: Metadata = field(default_factory=dict)
    discard: Metadata = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*self.set, *self.remove, *self.add, *self.discard]

    def check(self) -> None:
        """Refuse an update that fits no image, or whose outcome would depend on the order of its parts."""
        limits.check_count(self.names, 2 * limits.MAX_METADATA_VALUES, "fields in one update")
        written = {normalised(name) for name in (*self.set, *self.add)}
        for name in self.names:
            limits.check_count(name.encode(), limits.MAX_FIELD_BYTES, "bytes in a field's name")
            if parent := next((parent for parent in _parents(normalised(name)) if parent in written), None):
                raise InvalidArgument(f"{name!r} lies within {parent!r}, which is set as well: choose one.")
        for values in (self.set, self.add, self.discard):
            to_bytes(values)
        uses = {"set": self.set, "removed": self.remove, "added to or discarded from": [*self.add, *self.discard]}
        forms = {use: {*map(normalised, names)} for use, names in uses.items()}
        for name, count in Counter(name for names in forms.values() for name in names).items():
            if count > 1:
                first, second, *_ = (use for use, names in forms.items() if name in names)
                raise InvalidArgument(f"{name!r} is both {first} and {second}: choose one.")
        for name in self.add.keys() & self.discard.keys():
            if _by_identity(self.add[name]).keys() & _by_identity(self.discard[name]).keys():
                raise InvalidArgument(f"A value is both added to {name!r} and discarded from it: choose one.")

    def applied_to(self, values: Metadata) -> Metadata:
        return added(discarded(updated(values, self.set, self.remove), self.discard), self.add)


def updated(values: Metadata, changed: Metadata, removed: Sequence[str]) -> Metadata:
    result = deepcopy(values)
    for name in removed:
        for holder, key in list(_holders(result, normalised(name))):
            del holder[key]
    for name, value in changed.items():
        for holder, key in list(_holders(result, normalised(name))) or [_make_room(result, name)]:
            holder[key] = deepcopy(value)
    return result


def added(values: Metadata, additions: Metadata) -> Metadata:
    """Append to each field's list the values that it lacks. An absent field or a single value becomes a list."""
    result = deepcopy(values) if additions else values
    for name, wanted in additions.items():
        for holder, key in list(_holders(result, normalised(name))) or [_make_room(result, name)]:
            if isinstance(present := holder.get(key), dict):
                raise InvalidArgument(f"Nothing can be added to {name!r}, because it is an object and no list.")
            elements = [] if present is None else _as_list(present)
            known = _by_identity(elements)
            holder[key] = elements + [deepcopy(new) for form, new in _by_identity(wanted).items() if form not in known]
    return result


def discarded(values: Metadata, unwanted: Metadata) -> Metadata:
    """Take these values out of each field's list. A field that loses its last value is removed."""
    result = deepcopy(values) if unwanted else values
    for name, given in unwanted.items():
        forms = _by_identity(given)
        for holder, key in list(_holders(result, normalised(name))):
            elements = _as_list(holder[key])
            kept = [element for element in elements if _identity(element) not in forms]
            if len(kept) < len(elements):
                holder[key] = kept
                if not kept:
                    del holder[key]
    return result


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _by_identity(values: Any) -> dict[Hashable, Any]:
    """A value or a list of them, without repeats."""
    found: dict[Hashable, Any] = {}
    for value in _as_list(values):
        found.setdefault(_identity(value), value)
    return found


def _identity(value: Any) -> Hashable:
    """Equal for values that filters hold equal: "é" in either Unicode form, but not true and 1."""
    if isinstance(value, dict):
        return frozenset((normalised(name), _identity(inner)) for name, inner in value.items())
    return ("list", *map(_identity, value)) if isinstance(value, list) else comparable(value)


def _parents(name: str) -> Iterator[str]:
    return (name[:place] for place, letter in enumerate(name) if letter == ".")


def _holders(value: Any, name: str) -> Iterator[tuple[Metadata, str]]:
    """Every place where a filter finds the field. A stored key may itself have a dot, and a list may hold objects."""
    if isinstance(value, list):
        for element in value:
            yield from _holders(element, name)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if (form := normalised(key)) == name:
                yield value, key
            elif name.startswith(form + "."):
                yield from _holders(inner, name[len(form) + 1 :])


def _make_room(values: Metadata, name: str) -> tuple[Metadata, str]:
    *parents, last = steps = name.split(".")
    if any(not step or step != step.strip() for step in steps):  # an abbreviation, as in "No." or "approx. weight"
        return values, name
    for parent in parents:
        spelling = next((key for key in values if normalised(key) == normalised(parent)), parent)
        values = values.setdefault(spelling, {})
        if not isinstance(values, dict):
            raise InvalidArgument(f"{name!r} cannot be set, because {parent!r} is no object. Set or remove {parent!r}.")
    return values, last
