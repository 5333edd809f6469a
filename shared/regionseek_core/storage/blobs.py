"""Where originals, previews, masks, patch tokens and snapshots are kept.

A blob's key is `<two characters>/<token>.<kind>`. A token is a revision or a snapshot; its blobs go together.
"""

import uuid
from collections.abc import Collection, Iterator
from typing import NamedTuple, Protocol

ORIGINAL, PREVIEW, THUMBNAIL = "original", "preview.jpg", "thumbnail.jpg"
SNAPSHOT, PARTIAL = "snapshot", "partial"  # they end the kinds of a snapshot's parts, and of unfinished writes


class Listed(NamedTuple):
    token: str
    kind: str
    written_at: float

    @classmethod
    def named(cls, name: str, written_at: float) -> Listed:
        token, _, kind = name.partition(".")
        return cls(token, kind, written_at)


class Blobs(Protocol):
    """Every call raises Unavailable when the storage fails."""

    def put(self, token: str, kind: str, data: bytes) -> None:
        """Durable, and whole or absent, once it returns."""

    def get(self, token: str, kind: str) -> bytes:
        """Raises NotFound."""

    def remove(self, tokens: Collection[str]) -> None:
        """Every blob of these tokens, if any. It is quickest when they share a folder."""

    def listing(self) -> Iterator[Listed]: ...


def new_token() -> str:
    return uuid.uuid4().hex


def masks(profile: str, version: str) -> str:
    """Reindexing keeps a revision's other blobs, and draws new masks."""
    return f"masks.{profile}.{version}.png"


def tokens(profile: str, version: str) -> str:
    """An image's patch tokens, for boxes on it. One that an earlier release embedded has none."""
    return f"tokens.{profile}.{version}"


def folder_of(token: str) -> str:
    return token[:2]


def key_of(token: str, kind: str) -> str:
    return f"{folder_of(token)}/{token}.{kind}"
