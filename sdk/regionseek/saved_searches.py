"""Saved searches, which run against each new image."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from regionseek import arguments
from regionseek_core import v1
from regionseek_core.metadata import Metadata, from_struct


@dataclass(frozen=True)
class SavedSearch:
    id: str
    name: str
    min_confidence: float
    tag: Metadata
    judgements: int  # taken over from a session
    tagging: bool  # the images that came before it are still being tagged
    error: str | None  # why it cannot run under the collection's present profile
    search: v1.SearchRequest

    @classmethod
    def of(cls, saved: v1.SavedSearch) -> SavedSearch:
        threshold, tag = round(saved.search.min_confidence, 6), from_struct(saved.tag)
        return cls(
            saved.id, saved.name, threshold, tag, saved.judgements, saved.tagging, saved.error or None, saved.search
        )


def save(
    stub: v1.GatewayService, collection: str, name: str, tag: Mapping[str, Any] | None, **source: Any
) -> SavedSearch:
    request = arguments.message(v1.SaveSearchRequest, collection=collection, name=name, tag=tag, **source)
    return SavedSearch.of(stub.SaveSearch(request))
