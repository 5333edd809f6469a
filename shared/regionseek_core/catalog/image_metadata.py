"""An image's metadata in its three parts: what users set, what its file says, and what a replacement will bring."""

from collections.abc import Collection, Mapping
from typing import Any

from regionseek_core import metadata, v1
from regionseek_core.errors import InvalidArgument
from regionseek_core.filter_forms import nested_under
from regionseek_core.filters import EVERYTHING, Combination, Condition, Filter
from regionseek_core.metadata import Metadata

NEXT = "$next"
"""The reserved field under which filters see a replacement's metadata. No user's field can start with $."""
WITHHELD = "$withheld"
"""Marks a picture whose own metadata is unknown, because format 1 overwrote it when a replacement arrived."""


def own(stored: bytes, extracted: str) -> Metadata:
    """The fields that users set."""
    return without(metadata.from_bytes(stored), extracted.split())


def from_file(stored: bytes, extracted: str) -> Metadata:
    values = metadata.from_bytes(stored)
    return {name: values[name] for name in extracted.split() if name in values}


def combined(own_fields: Metadata, tags: Metadata, sidecars: bytes) -> dict[str, Any]:
    """The columns for this metadata. What a file and its sidecars say never replaces what a user set."""
    beside = v1.Sidecars.FromString(sidecars)
    said = metadata.from_struct(beside.defaults) | tags | metadata.from_struct(beside.overrides)
    taken = without(said, own_fields)
    columns = {"tags": metadata.to_struct(tags).SerializeToString(deterministic=True), "sidecars": sidecars}
    try:
        return columns | {"metadata": metadata.to_bytes(own_fields | taken), "extracted": " ".join(taken)}
    except InvalidArgument:  # the user's own metadata leaves no room
        return columns | {"metadata": metadata.to_bytes(own_fields), "extracted": ""}


def tags_of(columns: Mapping[str, Any]) -> Metadata:
    """The tags that are embedded in the active revision's file."""
    if columns["tags"] is None:
        return from_file(columns["metadata"], columns["extracted"])
    return metadata.from_bytes(columns["tags"])


def guarded(stored: bytes, extracted: str, next_metadata: bytes, withheld: bool) -> bytes | None:
    """What filters see during a replacement, or None if it brings the same metadata.

    The new file's tags are unknown until it is decoded, so the old file's stand in for them.
    """
    present = metadata.from_bytes(stored)
    coming = from_file(stored, extracted) | metadata.from_bytes(next_metadata)
    if coming == present and not withheld:
        return None
    both = metadata.to_struct(present)
    both.get_or_create_struct(NEXT).CopyFrom(metadata.to_struct(coming))
    if withheld:
        both[WITHHELD] = True
    return both.SerializeToString(deterministic=True)


def is_withheld(guarded_metadata: bytes | None) -> bool:
    return guarded_metadata is not None and WITHHELD in v1.Struct.FromString(guarded_metadata)


def on_both(mandatory: Filter) -> Filter:
    """A key's filter, which an image that is being replaced must pass with its old and its new metadata."""
    if mandatory == EVERYTHING:
        return mandatory
    settled, known = (Combination("$not", (Condition(field),)) for field in (NEXT, WITHHELD))
    coming = Combination("$and", (known, nested_under(mandatory, NEXT)))
    return Combination("$and", (mandatory, Combination("$or", (settled, coming))))


def on_either(where: Filter) -> Filter:
    """A filter that an image which is being replaced passes with its old or its new metadata."""
    return Combination("$or", (where, Combination("$and", (Condition(NEXT), nested_under(where, NEXT)))))


def without(values: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}
