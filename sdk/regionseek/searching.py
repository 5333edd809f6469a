"""A collection's calls that search it, and those that manage what it learns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypedDict, Unpack

from google.protobuf.message import Message

from regionseek import arguments, duplicates
from regionseek.arguments import ImageData, Where, box, image_bytes, message
from regionseek.results import Hits
from regionseek.saved_searches import SavedSearch, save
from regionseek.session import Session
from regionseek_core import v1
from regionseek_core.errors import InvalidArgument

_BATCH_SEARCHES, _BATCH_BYTES = 100, 16 * 2**20


class SearchOptions(TypedDict, total=False):
    image_id: str | None
    text: str | Iterable[str] | None
    boxes: Iterable[Sequence[float]] | None
    unwanted: str | Iterable[str | Sequence[float]] | None
    where: Where
    limit: int
    offset: int
    method: str | None
    exhaustive: bool
    min_confidence: float | None
    group_by: str | None
    per_group: int | None


class Searchable:
    def __init__(self, stub: v1.GatewayService, name: str) -> None:
        self._stub, self.name = stub, name

    def search(self, image: ImageData | None = None, **options: Unpack[SearchOptions]) -> Hits:
        """Search by a picture or a stored `image_id`, by `boxes` on it, by `text`, or by several: all are wanted."""
        answer = self._stub.Search(_search_request(self.name, image, **options))
        return Hits(answer.hits, answer.regions)

    def search_many(self, searches: Iterable[Mapping[str, Any]]) -> list[Hits]:
        """Run several searches side by side. Each is a dict of `search`'s arguments."""
        results: list[Hits] = []
        batch, size = self._request(v1.SearchManyRequest), 0
        for search in searches:
            if not isinstance(search, Mapping):
                raise InvalidArgument(f'A search is a dict such as {{"text": "a bus"}}, not {search!r:.80}.')
            request = _search_request(self.name, **search)
            if batch.searches and (len(batch.searches) == _BATCH_SEARCHES or size + request.ByteSize() > _BATCH_BYTES):
                results += self._search_batch(batch)
                batch, size = self._request(v1.SearchManyRequest), 0
            batch.searches.append(request)
            size += request.ByteSize()
        return results + self._search_batch(batch)

    def find_copies(self, image: ImageData | None = None, **options: Unpack[SearchOptions]) -> Hits:
        """The images that hold this picture or are part of it, each with the box where it lies. May be empty."""
        answer = self._stub.Search(_search_request(self.name, image, copies=True, **options))
        return Hits(answer.hits, answer.regions)

    def start_session(self, image: ImageData | None = None, **options: Unpack[SearchOptions]) -> Session:
        """A search that takes feedback."""
        return Session(self._stub, self.name, self._stub.StartSession(_search_request(self.name, image, **options)))

    def get_session(self, id: str) -> Session:
        return Session(self._stub, self.name, self._stub.GetSession(self._request(v1.GetSessionRequest, session_id=id)))

    def save_search(
        self,
        name: str,
        image: ImageData | None = None,
        *,
        tag: Mapping[str, Any] | None = None,
        **options: Unpack[SearchOptions],
    ) -> SavedSearch:
        """Run this search against each new image, and emit `search.matched` from `min_confidence` on (0.5).

        With `tag`, matching images, past and future, also get each value added to that field's list.
        """
        return save(self._stub, self.name, name, tag, search=_search_request(self.name, image, **options))

    def list_saved_searches(self) -> list[SavedSearch]:
        return [*map(SavedSearch.of, self._stub.ListSavedSearches(self._request(v1.CollectionRequest)).searches)]

    def delete_saved_search(self, name: str, untag: bool = False) -> int:
        """With `untag`, take back the tags that it alone added, and return from how many images."""
        return self._stub.DeleteSavedSearch(self._request(v1.DeleteSavedSearchRequest, name=name, untag=untag)).count

    def find_duplicates(
        self, where: Where = None, *, progress: Callable[[int, int], None] | None = None
    ) -> duplicates.Groups:
        """Groups of copies of one picture. In each, the one with most pixels is first."""
        return duplicates.gather(self._stub, self._request(v1.FindDuplicatesRequest, where=where), progress)

    def clear_log(self) -> None:
        """Forget what finished sessions have taught."""
        self._stub.ClearLog(self._request(v1.CollectionRequest))

    def learn_codebook(self, optimiser: str = "mga", clusters: int = 0) -> v1.CodebookJob:
        """Start a job now, instead of when one is due. `wait()` covers it, and `status()` shows its progress."""
        return self._stub.LearnCodebook(self._request(v1.LearnCodebookRequest, optimiser=optimiser, clusters=clusters))

    def reindex(self, profile: str, drop_log: bool = False) -> None:
        """Embed the images again in the background, while searches go on, and then switch over at once.

        `wait()` waits for it. Sessions and the feedback log carry over. If version 0.1 logged sessions without their
        judgements, it refuses until `drop_log` allows dropping those.
        """
        self._stub.ReindexCollection(self._request(v1.ReindexCollectionRequest, profile=profile, drop_log=drop_log))

    def _search_batch(self, batch: v1.SearchManyRequest) -> list[Hits]:
        return [Hits(answer.hits, answer.regions) for answer in self._stub.SearchMany(batch).results]

    def _request[Request: Message](self, kind: type[Request], /, **fields: Any) -> Request:
        return arguments.message(kind, collection=self.name, **fields)


def _search_request(
    collection: str,
    image: ImageData | None = None,
    *,
    image_id: str | None = None,
    text: str | Iterable[str] | None = None,
    boxes: Iterable[Sequence[float]] | None = None,
    unwanted: str | Iterable[str | Sequence[float]] | None = None,
    **options: Any,
) -> v1.SearchRequest:
    if image is not None and image_id is not None:
        raise InvalidArgument("Give either an image or an image_id, not both.")
    if options.get("per_group") == 0:
        raise InvalidArgument("per_group must be 1 or more.")
    refused = [] if unwanted is None else arguments.several(unwanted)
    several_texts = isinstance(text, Iterable) and not isinstance(text, str | bytes)
    return message(
        v1.SearchRequest,
        collection=collection,
        image=None if image is None else image_bytes(image),
        image_id=image_id,
        boxes=None if boxes is None else [box(sides) for sides in boxes],
        unwanted=[box(sides) for sides in refused if not isinstance(sides, str)] or None,
        unwanted_texts=[words for words in refused if isinstance(words, str)] or None,
        **{"texts" if several_texts else "text": text},
        **options,
    )
