"""The public call that takes a stream of uploads."""

import time
from collections.abc import Iterator

from regionseek_core import v1
from regionseek_core.errors import Overloaded
from regionseek_core.rpc import call

_BACKLOG_PAUSE = 0.25


class Streaming:
    def __init__(self, ingestion: v1.IngestionService) -> None:
        self._ingestion = ingestion

    def StreamImages(self, requests: Iterator[v1.AddImagesRequest]) -> Iterator[v1.AddImagesResponse]:
        return map(self._add_when_there_is_room, requests)

    def _add_when_there_is_room(self, request: v1.AddImagesRequest) -> v1.AddImagesResponse:
        while True:
            try:
                return self._ingestion.AddImages(request)
            except Overloaded:
                left = call.current().seconds_left()
                if left is not None and left < 2 * _BACKLOG_PAUSE:
                    raise
                time.sleep(_BACKLOG_PAUSE)
