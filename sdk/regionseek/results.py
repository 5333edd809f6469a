"""What calls return."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, overload

from regionseek_core import v1
from regionseek_core.metadata import Metadata, from_struct

_STEPS = 1e6  # to which a box is rounded, since it travels as float32


class Box(NamedTuple):
    """Fractions of the upright image, from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, box: v1.Box) -> Box:
        left, top = round(box.left * _STEPS) / _STEPS, round(box.top * _STEPS) / _STEPS
        return cls(left, top, round(box.right * _STEPS) / _STEPS, round(box.bottom * _STEPS) / _STEPS)


class Region(NamedTuple):
    box: Box
    area: float  # its share of the image
    weight: float  # for a part of a query, how much it has come to matter

    @classmethod
    def all_of(cls, regions: Iterable[v1.Region]) -> list[Region]:
        return [cls(Box.of(region.box), region.area, region.weight) for region in regions]


class Match(NamedTuple):
    box: Box
    score: float
    part: int  # which part of the query it answers: a box or a region of the picture, or after those a text
    region: int  # which of the hit image's regions it is


class Hit:
    def __init__(self, message: v1.Hit) -> None:
        self.message, self.id, self.score = message, message.id, message.score

    @property
    def confidence(self) -> float | None:
        """The chance that this is what the query asks for, comparable across searches. None under a classic profile."""
        return self.message.confidence if self.message.HasField("confidence") else None

    @property
    def verified(self) -> bool:
        """Whether geometry has shown that it holds the very thing in the query."""
        return self.message.verified

    @property
    def width(self) -> int:
        return self.message.width

    @property
    def height(self) -> int:
        return self.message.height

    @property
    def thumbnail_url(self) -> str:
        """Signed and expiring, for a plain <img>."""
        return self.message.thumbnail_url

    @property
    def preview_url(self) -> str:
        return self.message.preview_url

    @cached_property
    def metadata(self) -> Metadata:
        return from_struct(self.message.metadata)

    @cached_property
    def matches(self) -> list[Match]:
        return [Match(Box.of(match.box), match.score, match.part, match.region) for match in self.message.matches]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and self._without_urls() == other._without_urls()

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f})"

    def _without_urls(self) -> v1.Hit:
        """URLs depend on the time and the key, so they play no part in equality."""
        message = v1.Hit()
        message.CopyFrom(self.message)
        message.thumbnail_url = message.preview_url = ""
        return message


class Hits(list[Hit]):
    """Best first."""

    def __init__(self, hits: Iterable[v1.Hit], regions: Iterable[v1.Region]) -> None:
        super().__init__(map(Hit, hits))
        self._regions = regions

    @property
    def regions(self) -> list[Region]:
        """The parts of the query that matches refer to."""
        return Region.all_of(self._regions)


class Vectors(NamedTuple):
    """One model's embeddings of an image."""

    global_embedding: list[float]
    regions: list[list[float]]  # one for each of the image's regions

    @classmethod
    def of(cls, field: v1.FieldVectors) -> Vectors:
        return cls(list(field.global_embedding), [list(region.values) for region in field.regions])


@dataclass(frozen=True)
class Image:
    id: str
    state: str  # "pending", "ready" or "failed"
    error: str | None
    metadata: Metadata
    width: int
    height: int
    regions: list[Region]
    version: int | None
    vectors: dict[str, Vectors] | None = None  # by the profile's field, if they were asked for
    # Signed and expiring, for a plain <img>. None until the image has been ready.
    thumbnail_url: str | None = field(default=None, compare=False, repr=False, kw_only=True)
    preview_url: str | None = field(default=None, compare=False, repr=False, kw_only=True)

    @classmethod
    def of(cls, image: v1.Image) -> Image:
        return cls(
            image.id,
            v1.ImageState.Name(image.state).removeprefix("IMAGE_STATE_").lower(),
            image.error or None,
            from_struct(image.metadata),
            image.width,
            image.height,
            Region.all_of(image.regions),
            image.version if image.HasField("version") else None,
            vectors={field.field: Vectors.of(field) for field in image.vectors} or None,
            thumbnail_url=image.thumbnail_url or None,
            preview_url=image.preview_url or None,
        )


@dataclass(frozen=True)
class WaitReport:
    """The collection's counts when the wait ended."""

    ready: int
    pending: int
    failed: int
    failures: list[Image]  # the first 1,000


class Listing(Sequence[Image]):
    """Images in order. Further pages are fetched as they are read."""

    def __init__(self, fetch: Callable[[str], v1.ListImagesResponse], page_token: str, one_page: bool) -> None:
        self._fetch, self._one_page = fetch, one_page
        self._first = fetch(page_token)
        self.next_page_token: str | None = self._first.next_page_token or None

    def __iter__(self) -> Iterator[Image]:
        if "_all" in vars(self):  # list() asks for the length before it reads
            yield from self._all
            return
        page = self._first
        yield from map(Image.of, page.images)
        while page.next_page_token and not self._one_page:
            page = self._fetch(page.next_page_token)
            yield from map(Image.of, page.images)

    @cached_property
    def _all(self) -> list[Image]:
        return list(iter(self))

    def __len__(self) -> int:
        return len(self._all)

    @overload
    def __getitem__(self, place: int) -> Image: ...
    @overload
    def __getitem__(self, place: slice) -> list[Image]: ...
    def __getitem__(self, place: Any) -> Any:
        return self._all[place]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._all == list(other)
