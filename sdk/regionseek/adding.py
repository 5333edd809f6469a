"""Sending images in batches, at the pace that the store allows."""

import dataclasses
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any

from regionseek import arguments
from regionseek.arguments import ImageData
from regionseek_core import errors, v1
from regionseek_core.file_identity import digest_of

_BATCH_IMAGES, _BATCH_BYTES = 256, 16 * 2**20
_PAUSE_SECONDS = 0.5


@dataclass(frozen=True)
class NewImage:
    """An item for `add_many`."""

    image: ImageData | None = None
    id: str | None = None  # by default, a hash of its bytes or of its URL
    metadata: Mapping[str, Any] | None = None
    version: int | None = None
    replace: bool = True
    url: str | None = None  # in place of the image, for the server to fetch

    def message(self) -> v1.NewImage:
        fields = {"metadata": self.metadata, "version": self.version, "replace": self.replace}
        if self.url is not None:
            if self.image is not None:
                raise errors.InvalidArgument("Give either an image or a url, not both.")
            return arguments.message(v1.NewImage, url=self.url, id=self.id, **fields)
        if self.image is None:
            raise errors.InvalidArgument("Give an image, as a path or the bytes of a file, or else a url.")
        if is_url(self.image):
            raise errors.InvalidArgument("The image is a URL, not a path. For the server to fetch it, give it as url.")
        data = arguments.image_bytes(self.image)
        return arguments.message(v1.NewImage, data=data, id=digest_of(data) if self.id is None else self.id, **fields)


def is_url(image: object) -> bool:
    return isinstance(image, str) and image.lower().startswith(("http://", "https://"))


@dataclass(frozen=True)
class AddResult:
    id: str
    outcome: str  # "applied", "ignored" because a newer version is stored, or "refused"
    error: errors.Error | None = None
    identical: bool = False  # it was refused under replace=False, and the stored image has these very bytes

    @classmethod
    def of(cls, result: v1.WriteResult) -> AddResult:
        error = errors.BY_NAME.get(result.error_kind, errors.Error)(result.error) if result.error else None
        return cls(result.id, v1.Outcome.Name(result.outcome).removeprefix("OUTCOME_").lower(), error, result.identical)


Item = NewImage | Mapping[str, Any] | ImageData


def as_message(item: Item, replace: bool) -> v1.NewImage | AddResult:
    """The item ready to send, or its refusal."""
    if isinstance(item, Mapping):
        if not item.keys() & {"image", "url"} or item.keys() - {each.name for each in dataclasses.fields(NewImage)}:
            refusal = errors.InvalidArgument(
                "An item has the key image or url, and may have id, metadata, version and replace."
            )
            return AddResult(str(item.get("id", "")), "refused", refusal)
        item = NewImage(**item)
    new = item if isinstance(item, NewImage) else NewImage(item)
    try:
        return (new if replace else dataclasses.replace(new, replace=False)).message()
    except errors.Error as error:
        return AddResult(new.id or "", "refused", error)


def send_all(
    stub: v1.GatewayService, template: v1.AddImagesRequest, items: Iterable[v1.NewImage | AddResult]
) -> list[AddResult]:
    """A result for each item. Whatever has gathered is sent as soon as the last batch is in, so a slow source's
    images are not held back."""
    batcher = _Batcher(lambda images: _send(stub, template, images, batcher.cancelled))
    with ThreadPoolExecutor(1, "regionseek-upload") as thread:
        sending = thread.submit(copy_context().run, batcher.send_until_closed)
        try:
            for item in items:
                if not batcher.offer(item):
                    break
        except KeyboardInterrupt:
            batcher.cancelled.set()
            raise
        finally:
            batcher.close()
        try:
            return sending.result()
        finally:
            batcher.cancelled.set()


def _send(
    stub: v1.GatewayService, template: v1.AddImagesRequest, images: list[v1.NewImage], cancelled: threading.Event
) -> Iterable[v1.WriteResult]:
    request = v1.AddImagesRequest(images=images)
    request.MergeFrom(template)
    while True:
        try:
            return stub.AddImages(request).results
        except errors.Overloaded:
            if cancelled.is_set():
                raise
            time.sleep(_PAUSE_SECONDS)


class _Batcher:
    def __init__(self, send: Callable[[list[v1.NewImage]], Iterable[v1.WriteResult]]) -> None:
        self._send, self.cancelled = send, threading.Event()
        self._changed = threading.Condition()
        self._waiting: list[v1.NewImage | AddResult] = []
        self._bytes, self._closed = 0, False

    def offer(self, item: v1.NewImage | AddResult) -> bool:
        """Waits for room. False if sending has failed."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._closed or (len(self._waiting) < _BATCH_IMAGES and self._bytes < _BATCH_BYTES)
            )
            self._waiting.append(item)
            self._bytes += item.ByteSize() if isinstance(item, v1.NewImage) else 0
            self._changed.notify_all()
            return not self._closed

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def send_until_closed(self) -> list[AddResult]:
        results: list[AddResult] = []
        try:
            while batch := self._take():
                sent = iter(self._send([item for item in batch if isinstance(item, v1.NewImage)]))
                results += [item if isinstance(item, AddResult) else AddResult.of(next(sent)) for item in batch]
        finally:
            self.close()
        return results

    def _take(self) -> list[v1.NewImage | AddResult]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            batch, self._waiting, self._bytes = self._waiting, [], 0
            self._changed.notify_all()
            return batch
