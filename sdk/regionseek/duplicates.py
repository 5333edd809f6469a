"""Going through a collection for its duplicates, a page at a time."""

from collections.abc import Callable
from typing import NamedTuple

from regionseek_core import v1
from regionseek_core.duplicate_groups import DuplicateGroups


class _Facts(NamedTuple):
    id: str
    width: int
    height: int


class Duplicate(_Facts):
    """A tuple of id, width and height. Its URLs expire, so they are no part of the tuple."""

    thumbnail_url = preview_url = ""

    @classmethod
    def of(cls, message: v1.Duplicate) -> Duplicate:
        duplicate = cls(message.id, message.width, message.height)
        duplicate.thumbnail_url, duplicate.preview_url = message.thumbnail_url, message.preview_url
        return duplicate


Groups = list[list[Duplicate]]


def gather(
    stub: v1.GatewayService, request: v1.FindDuplicatesRequest, progress: Callable[[int, int], None] | None
) -> Groups:
    counting = v1.CountImagesRequest(collection=request.collection, where=request.where)
    groups, examined, total = DuplicateGroups(), 0, stub.CountImages(counting).count if progress else 0
    while True:
        page = stub.FindDuplicates(request)
        for group in page.groups:
            groups.join(group.images)
        examined += page.examined
        if progress:
            progress(examined, max(total, examined))
        if not page.next_page_token:
            return [[*map(Duplicate.of, group.images)] for group in groups.all()]
        request.page_token = page.next_page_token
