"""Setting and removing metadata fields by the names that filters use, where a dot leads into an object."""

from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import Any

from regionseek_core import limits
from regionseek_core.errors import InvalidArgument
from regionseek_core.metadata import Metadata
from regionseek_core.text import normalised


def check_update(changed: Metadata, removed: Collection[str]) -> None:
    """Refuse an update whose outcome would depend on the order of its parts."""
    limits.check_count([*changed, *removed], 2 * limits.MAX_METADATA_VALUES, "fields in one update")
    set_names = set(map(normalised, changed))
    for name in (*changed, *removed):
        limits.check_count(name.encode(), limits.MAX_FIELD_BYTES, "bytes in a field's name")
        if parent := next((parent for parent in _parents(normalised(name)) if parent in set_names), None):
            raise InvalidArgument(f"{name!r} lies within {parent!r}, which is set as well: choose one.")
    if both := sorted(set_names & set(map(normalised, removed))):
        raise InvalidArgument(f"{both[0]!r} is both set and removed: choose one.")


def updated(values: Metadata, changed: Metadata, removed: Collection[str]) -> Metadata:
    result = deepcopy(values)
    for name in removed:
        for holder, field in list(_holders(result, normalised(name))):
            del holder[field]
    for name, value in changed.items():
        for holder, field in list(_holders(result, normalised(name))) or [_make_room(result, name)]:
            holder[field] = deepcopy(value)
    return result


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
