"""The first stage: check a request, so that a bad one is refused before any work is spent on it."""

from typing import NamedTuple

from sqlalchemy import Connection

from regionseek_core import filters, limits, v1
from regionseek_core.catalog import collections, images
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.errors import InvalidArgument
from regionseek_core.methods.method import Method
from regionseek_core.methods.registry import method_for
from regionseek_core.profiles.profile import Profile
from regionseek_core.profiles.registry import PROFILES
from regionseek_services.runtime.collections import profile_of
from regionseek_services.runtime.scope import bound

MAX_TEXTS = 16
MAX_PER_GROUP = 100
MAX_GROUPS = 2_000  # up to the end of the page


class Page(NamedTuple):
    offset: int
    limit: int

    @property
    def end(self) -> int:
        return self.offset + self.limit

    @classmethod
    def of(cls, search: v1.SearchRequest) -> Page:
        page = cls(search.offset, search.limit if search.HasField("limit") else limits.DEFAULT_HITS)
        limits.check_range("limit", page.limit, 1, limits.MAX_HITS)
        limits.check_range("offset", page.offset, 0, limits.MAX_OFFSET)
        if search.group_by:
            most = min(MAX_GROUPS, limits.MAX_OFFSET // max(1, search.per_group))
            limits.check_range("With this per_group, offset + limit", page.end, 1, most)
        return page


class Example(NamedTuple):
    """The stored image that a search starts from."""

    key: int
    picture: str
    revision: str
    layout: bytes
    embedding: bytes  # empty unless it was read, to serve as the query


class ParsedSearch(NamedTuple):
    request: v1.SearchRequest
    collection: CollectionRow
    profile: Profile
    method: Method
    page: Page
    example: Example | None = None

    @property
    def is_stored_whole(self) -> bool:
        """Whether the example's stored embedding can serve as the wanted picture."""
        return self.profile.stored_features_are_query and not self.request.boxes


def parse(db: Connection, request: v1.SearchRequest) -> ParsedSearch:
    search = checked(collections.named(db, request.collection), request)
    if not request.HasField("image_id"):
        return search
    [row] = images.searchable(db, search.collection, [request.image_id], bound(), search.is_stored_whole)
    return search._replace(example=Example(row.key, row.picture or "", row.active_revision, row.layout, row.data))


def checked(collection: CollectionRow, request: v1.SearchRequest) -> ParsedSearch:
    profile = profile_of(collection)
    method = method_for(profile, request.method)
    filters.parse(request.where)
    _check_parts(request, profile, method)
    _check_grouping(request)
    if request.HasField("min_confidence"):
        limits.check_range("min_confidence", request.min_confidence, 0, 1)
    for argument, asked in (("min_confidence", request.HasField("min_confidence")), ("find_copies", request.copies)):
        if asked and not profile.is_deep:
            raise unsuitable(profile, f"has no confidence, which {argument} needs", "is_deep")
    return ParsedSearch(request, collection, profile, method, Page.of(request))


def texts_of(request: v1.SearchRequest) -> list[str]:
    """The wanted ones."""
    return [*[request.text] * request.HasField("text"), *request.texts]


def unsuitable(profile: Profile, why: str, quality: str) -> InvalidArgument:
    """An error that names the profiles whose attribute `quality` holds."""
    able = " or ".join(repr(other.name) for other in PROFILES.values() if getattr(other, quality))
    return InvalidArgument(
        f"The profile {profile.name!r} {why}. Create a collection with the profile {able}, or reindex this one into it."
    )


def _check_parts(request: v1.SearchRequest, profile: Profile, method: Method) -> None:
    has_picture, texts = request.WhichOneof("query") is not None, texts_of(request)
    if not has_picture and not texts:
        raise InvalidArgument("Say what to search for: give an image or an image_id, some text, or both.")
    if request.HasField("image_id"):
        limits.check_id(request.image_id)
    for some in (texts, request.unwanted_texts):
        limits.check_count(some, MAX_TEXTS, "texts")
    for text in (*texts, *request.unwanted_texts):
        limits.check_count(text, limits.MAX_TEXT_CHARACTERS, "characters")
        if not text.strip():
            raise InvalidArgument("The text is empty. Give some words to search for.")
    for boxes in (request.boxes, request.unwanted):
        if boxes and not has_picture:
            raise InvalidArgument("Boxes need a picture: give an image or an image_id.")
        limits.check_count(boxes, limits.MAX_BOXES, "boxes")
        limits.check_boxes(boxes)
    if (texts or request.unwanted_texts) and not profile.reads_text:
        raise unsuitable(profile, "cannot search by text", "reads_text")
    if not method.reads_unwanted and (request.unwanted or request.unwanted_texts):
        raise InvalidArgument(f"The method {method.name!r} cannot use unwanted boxes or words; 'adaptive' can.")
    if not method.reads_unwanted and has_picture + len(texts) > 1:
        raise InvalidArgument(f"The method {method.name!r} cannot combine words with other parts; 'adaptive' can.")
    if request.copies and texts:
        raise InvalidArgument("Copies are found by a picture alone: leave the text out.")


def _check_grouping(request: v1.SearchRequest) -> None:
    limits.check_range("per_group", request.per_group, 0, MAX_PER_GROUP)
    if request.per_group and not request.group_by:
        raise InvalidArgument("per_group needs group_by, the metadata field to group by.")
    if request.group_by.startswith("$") or len(request.group_by.encode()) > limits.MAX_FIELD_BYTES:
        raise InvalidArgument(f"group_by takes the name of a metadata field, not {request.group_by[:80]!r}.")
