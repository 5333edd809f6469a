"""Bringing a collection up to date with a folder."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from regionseek import arguments
from regionseek.adding import AddResult, send_all
from regionseek.folder_scan import Scan, drive_of, scan
from regionseek_core import v1
from regionseek_core.errors import AlreadyExists, Error, InvalidArgument
from regionseek_core.limits import MAX_BATCH


@dataclass
class FolderReport:
    """By id. A picture that cannot be decoded is among the added, and fails later: `wait()` reports those."""

    added: list[str] = field(default_factory=list)  # new, changed, failed before, or still pending
    unchanged: list[str] = field(default_factory=list)
    pruned: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # and why
    failed: dict[str, str] = field(default_factory=dict)  # and why

    def __repr__(self) -> str:
        return "FolderReport(" + ", ".join(f"{len(ids)} {name}" for name, ids in vars(self).items()) + ")"


class FolderSync:
    def __init__(self, stub: v1.GatewayService, collection: str, folder: Path, prefix: str, in_place: bool) -> None:
        self._stub, self._collection, self._prefix, self._in_place = stub, collection, prefix, in_place
        self._root = folder.expanduser().resolve()
        if not _is_unicode(str(self._root)):
            raise InvalidArgument(f"The path {str(self._root)!r} is not valid UTF-8. Rename it.")
        self._origin = f"{self._root} under the prefix {prefix}" if prefix else str(self._root)

    def run(
        self,
        prune: bool,
        metadata: Mapping[str, Any] | None = None,
        again: bool = True,
        progress: Callable[[int, int], None] | None = None,
    ) -> FolderReport:
        """`again` also adds unchanged files whose images failed or were deleted."""
        found, known = scan(self._root), {each.id: each for each in self._fingerprints()}
        report = FolderReport(
            skipped={self._prefix + name: why for name, why in found.skipped.items()},
            failed={self._prefix + name: why for name, why in found.unreadable.items()},
        )
        changed = []
        for name, fingerprint in found.pictures.items():
            image_id = self._prefix + name
            stored = known.get(image_id)
            if not _is_unicode(image_id):
                report.failed[image_id] = "Its name is not valid UTF-8. Rename it."
            elif stored is None or stored.fingerprint != fingerprint or stored.unread:
                changed.append(name)
            elif stored.state == v1.IMAGE_STATE_PENDING:
                report.added.append(image_id)
            elif stored.state == v1.IMAGE_STATE_READY or not again:
                report.unchanged.append(image_id)
            else:
                changed.append(name)
        self._refuse_takeover([self._prefix + name for name in changed if self._prefix + name not in known], metadata)
        template = v1.AddImagesRequest(collection=self._collection, origin=self._origin, bulk=True)
        for result in send_all(self._stub, template, self._messages(changed, found, metadata, progress)):
            if result.error:
                report.failed[result.id] = str(result.error)
            else:
                report.added.append(result.id)
        if prune and found.pictures:  # an unplugged drive leaves an empty folder behind
            self._prune(found, known, report)
        return report

    def _fingerprints(self) -> Iterator[v1.Fingerprint]:
        request = arguments.message(v1.ListFingerprintsRequest, collection=self._collection, origin=self._origin)
        while True:
            page = self._stub.ListFingerprints(request)
            yield from page.fingerprints
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _refuse_takeover(self, ids: list[str], metadata: Mapping[str, Any] | None) -> None:
        shared = arguments.message(v1.NewImage, metadata=metadata).metadata
        for start in range(0, len(ids), MAX_BATCH):
            trial = v1.AddImagesRequest(collection=self._collection, origin=self._origin, validate_only=True)
            for image_id in ids[start : start + MAX_BATCH]:
                trial.images.add(id=image_id, metadata=shared)
            for result in self._stub.AddImages(trial).results:
                if result.error_kind == AlreadyExists.__name__:
                    raise AlreadyExists(f"Nothing was added from {self._root}. {result.error}")

    def _messages(
        self,
        names: list[str],
        found: Scan,
        metadata: Mapping[str, Any] | None,
        progress: Callable[[int, int], None] | None,
    ) -> Iterator[v1.NewImage | AddResult]:
        shared = arguments.message(v1.NewImage, metadata=metadata).metadata
        for done, name in enumerate(names, 1):
            image = v1.NewImage(id=self._prefix + name, fingerprint=found.pictures[name], metadata=shared)
            try:
                if self._in_place:
                    image.path = f"{self._root}/{name}"
                else:
                    image.data = arguments.image_bytes(self._root / name)
                yield image
            except Error as error:
                yield AddResult(image.id, "refused", error)
            if progress:
                progress(done, len(names))

    def _prune(self, found: Scan, known: Mapping[str, v1.Fingerprint], report: FolderReport) -> None:
        unknown, gone = {name.rstrip("/") for name in (*found.unreadable, *found.skipped)}, []
        for image_id, stored in known.items():
            name = image_id.removeprefix(self._prefix)
            if name in found.pictures or unknown & {name, *map(str, PurePosixPath(name).parents)}:
                continue
            if (drive := drive_of(name, stored.fingerprint)) is None or drive in found.drives:
                gone.append(image_id)
            elif stored.state:
                report.skipped[self._prefix + (drive or "./")] = "unplugged drive, whose images are kept"
        for start in range(0, len(gone), MAX_BATCH):
            ids = gone[start : start + MAX_BATCH]
            self._stub.DeleteImages(
                v1.DeleteImagesRequest(collection=self._collection, ids=ids, missing_ok=True, origin=self._origin)
            )
        report.pruned = [image_id for image_id in gone if known[image_id].state]


def _is_unicode(name: str) -> bool:
    """Python keeps a file name's undecodable bytes as lone surrogates."""
    return name.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in name)
