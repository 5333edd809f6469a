"""A collection's calls that search it, and those that manage what it learns."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypedDict, TypeVar, Unpack

from google.protobuf.message import Message

from regionseek import arguments, duplicates
from regionseek.arguments import ImageData, Where, box, image_bytes, message
from regionseek.results import Hits
from regionseek.session import Session
from regionseek_core import v1
from regionseek_core.errors import InvalidArgument

Request = TypeVar("Request", bound=Message)


class SearchOptions(TypedDict, total=False):
    image_id: str | None
    text: str | None
    boxes: Iterable[Sequence[float]] | None
    unwanted: Iterable[Sequence[float]] | None
    where: Where
    limit: int
    offset: int
    method: str | None
    exhaustive: bool


class Searchable:
    def __init__(self, stub: v1.GatewayService, name: str) -> None:
        self._stub, self.name = stub, name

    def search(self, image: ImageData | None = None, **options: Unpack[SearchOptions]) -> Hits:
        """Search by a picture, a stored `image_id` or `text`. Several `boxes` mean all of those things."""
        answer = self._stub.Search(_search_request(self.name, image, **options))
        return Hits(answer.hits, answer.regions)

    def start_session(self, image: ImageData | None = None, **options: Unpack[SearchOptions]) -> Session:
        """A search that takes feedback."""
        return Session(self._stub, self.name, self._stub.StartSession(_search_request(self.name, image, **options)))

    def get_session(self, id: str) -> Session:
        return Session(self._stub, self.name, self._stub.GetSession(self._request(v1.GetSessionRequest, session_id=id)))

    def find_duplicates(
        self, where: Where = None, *, progress: Callable[[int, int], None] | None = None
    ) -> duplicates.Groups:
        """Groups of resized, recompressed and lightly cropped copies. In each, the one with most pixels is first."""
        return duplicates.gather(self._stub, self._request(v1.FindDuplicatesRequest, where=where), progress)

    def clear_log(self) -> None:
        """Forget what finished sessions have taught."""
        self._stub.ClearLog(self._request(v1.CollectionRequest))

    def learn_codebook(self, optimiser: str = "mga", clusters: int = 0) -> v1.CodebookJob:
        """Start a job now, instead of when one is due. `wait()` covers it, and `status()` shows its progress."""
        return self._stub.LearnCodebook(self._request(v1.LearnCodebookRequest, optimiser=optimiser, clusters=clusters))

    def reindex(self, profile: str) -> None:
        """Describe the images again in the background, while searches go on, and then switch over at once.

        `wait()` covers it. Sessions and the log do not carry over.
        """
        self._stub.ReindexCollection(self._request(v1.ReindexCollectionRequest, profile=profile))

    def _request(self, kind: type[Request], /, **fields: Any) -> Request:
        return arguments.message(kind, collection=self.name, **fields)


def _search_request(
    collection: str,
    image: ImageData | None = None,
    *,
    image_id: str | None = None,
    text: str | None = None,
    boxes: Iterable[Sequence[float]] | None = None,
    unwanted: Iterable[Sequence[float]] | None = None,
    **options: Any,
) -> v1.SearchRequest:
    if sum(given is not None for given in (image, image_id, text)) != 1:
        raise InvalidArgument("Say what to search for: give exactly one of image, image_id and text.")
    return message(
        v1.SearchRequest,
        collection=collection,
        image=None if image is None else image_bytes(image),
        image_id=image_id,
        text=text,
        boxes=None if boxes is None else [box(sides) for sides in boxes],
        unwanted=None if unwanted is None else [box(sides) for sides in unwanted],
        **options,
    )
