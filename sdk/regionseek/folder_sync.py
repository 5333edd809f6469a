"""Bringing a collection up to date with a folder."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from regionseek import arguments, folder_moves
from regionseek.adding import AddResult, send_all
from regionseek.folder_comparison import DELETED_BY_HAND, Comparison, FolderReport, is_unicode
from regionseek.folder_scan import scan
from regionseek_core import v1
from regionseek_core.errors import Error, InvalidArgument
from regionseek_core.file_identity import FolderOrigin, Stamp, digest_of_file
from regionseek_core.imaging import sidecars
from regionseek_core.imaging.fields import permitted

_BATCH = 256


def origin_of(folder: Path, prefix: str) -> FolderOrigin:
    root = str(folder.expanduser().resolve())
    if not is_unicode(root + prefix):
        raise InvalidArgument(f"The path {root!r} or its prefix is not valid UTF-8. Rename it.")
    return FolderOrigin(root, prefix)


class FolderSync:
    """One run. `Collection.add_folder` explains the arguments."""

    def __init__(
        self,
        stub: v1.GatewayService,
        collection: v1.Collection,
        origin: FolderOrigin,
        in_place: bool,
        metadata: Mapping[str, Any] | None,
        exclude: Iterable[str],
        again: bool | None,
    ) -> None:
        self._stub, self._in_place, self._again = stub, in_place, again
        self._root, self._prefix, self._gps = Path(origin.root), origin.prefix, collection.gps
        self._place = {"collection": collection.name, "collection_id": collection.id, "origin": str(origin)}
        self._metadata = arguments.message(v1.NewImage, metadata=metadata).metadata
        self._found = scan(self._root, exclude)
        listing = stub.ListFolders(v1.ListFoldersRequest(collection=collection.name))
        origins = [each.origin for each in listing.folders]
        self._is_first, self._is_new = not origins, not self._recognise_folder(origins)
        known = {each.id.removeprefix(self._prefix): each for page in self._pages(str(origin)) for each in page}
        self._compared = Comparison(self._found, known, self._prefix, again)
        self._report = self._compared.report

    def run(self, prune: bool, progress: Callable[[int, int], None] | None) -> FolderReport:
        if self._is_new:
            self._match([], [])  # which records the folder
        template = arguments.message(v1.AddImagesRequest, bulk=True, **self._place)
        # An unplugged drive leaves an empty folder behind.
        files = self._to_send(prune and bool(self._found.pictures), progress or (lambda *_: None))
        for result in send_all(self._stub, template, map(self._with_content, files)):
            if result.error:
                self._report.failed[result.id] = str(result.error)
            else:
                self._report.added.append(result.id)
        self._report.added.sort()
        self._report.unchanged.sort()
        return self._report

    def _recognise_folder(self, origins: list[str]) -> bool:
        """Whether the collection has had this folder before, at this path or at one that it has left."""
        if self._place["origin"] in origins:
            return True
        for origin in origins:
            root, prefix = FolderOrigin.parse(origin)
            if prefix == self._prefix and folder_moves.is_former_self(
                Path(root), next(self._pages(origin)), prefix, self._root, self._found.pictures
            ):
                moving = self._place | {"origin": origin, "new_origin": self._place["origin"]}
                self._stub.MoveFolder(arguments.message(v1.MoveFolderRequest, **moving))
                return True
        return False

    def _pages(self, origin: str) -> Iterator[Sequence[v1.Fingerprint]]:
        request = v1.ListFingerprintsRequest(collection=self._place["collection"], origin=origin)
        while True:
            page = self._stub.ListFingerprints(request)
            yield page.fingerprints[:]
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _to_send(self, prune: bool, progress: Callable[[int, int], None]) -> Iterator[v1.NewImage]:
        """The files whose content is new. Those that may be part of a move are matched first, all together."""
        compared, done = self._compared, 0
        absent = [*compared.gone, *(each for files in compared.unplugged.values() for each in files)]
        sizes = {_size(each) for each in (*absent, *filter(None, compared.changed.values()))}
        involved = {
            name
            for name, stored in compared.changed.items()
            if stored or Stamp.of(self._found.pictures[name]).size in sizes
        }
        others = [name for name in compared.changed if name not in involved]

        def described(names: Iterable[str], hashed: bool) -> Iterator[v1.NewImage]:
            nonlocal done
            for name in names:
                yield from self._described(name, hashed)
                progress(done := done + 1, len(compared.changed))

        yield from self._settle_moves(list(described(sorted(involved), hashed=True)), absent, prune)
        if self._is_first and not involved:  # nothing is stored that its files could match
            yield from described(others, hashed=False)
            return
        for start in range(0, len(others), _BATCH):
            yield from self._match([], list(described(others[start : start + _BATCH], hashed=True)))

    def _settle_moves(self, files: list[v1.NewImage], absent: list[v1.Fingerprint], prune: bool) -> list[v1.NewImage]:
        compared = self._compared
        before = [(file, stored) for file in files if (stored := compared.changed[self._name(file.id)])]
        touched = [stored for file, stored in before if folder_moves.has_content_of(file, stored)]
        displaced = [stored for file, stored in before if not folder_moves.has_content_of(file, stored)]
        touched_ids = {each.id for each in touched}
        # An unplugged drive's file has moved only if the drive is mounted elsewhere, where its files keep their times.
        stamps = {Stamp.of(file.fingerprint) for file in files}
        remounted = [
            each for drive in compared.unplugged.values() for each in drive if Stamp.of(each.fingerprint) in stamps
        ]
        moved = folder_moves.moved(
            compared.gone + remounted + displaced, [file for file in files if file.id not in touched_ids]
        )
        left = {each.id: each for each in (*moved, *(compared.gone if prune else ()))}
        surviving = [*compared.settled, *(self._name(each.id) for each in touched + moved)]
        swept = folder_moves.swept_folders(surviving, (self._name(each.id) for each in compared.gone + displaced))
        for file, _ in before:
            file.maybe_unrelated = not swept.isdisjoint(PurePosixPath(self._name(file.id)).parents)
        # By size, so that the two ends of a move fall into one request and the image is never missing.
        steps: list[v1.Fingerprint | v1.NewImage] = [*left.values(), *files]
        steps.sort(key=_size)
        unknown = []
        for batch in (steps[start : start + _BATCH] for start in range(0, len(steps), _BATCH)):
            leaving = [each for each in batch if isinstance(each, v1.Fingerprint)]
            unknown += self._match(leaving, [each for each in batch if isinstance(each, v1.NewImage)])
        followed = set(self._report.moved.values())
        self._report.pruned = [each.id for each in absent if each.id in left and each.state and each.id not in followed]
        for drive, stored_files in compared.unplugged.items():
            if prune and any(each.state and each.id not in left for each in stored_files):
                self._report.skipped[self._prefix + (drive or "./")] = "unplugged drive, whose images are kept"
        return unknown

    def _match(self, left: list[v1.Fingerprint], files: list[v1.NewImage]) -> list[v1.NewImage]:
        """Report the files that the store recognises, and return the others."""
        request = arguments.message(
            v1.MatchFilesRequest, left=left, files=files, restore_deleted=bool(self._again), **self._place
        )
        answers = self._stub.MatchFiles(request).files
        for each in answers:
            if each.match == v1.FILE_MATCH_UNCHANGED:
                self._compared.note_unchanged(each.id, self._compared.changed[self._name(each.id)])
            elif each.match == v1.FILE_MATCH_STORED:
                self._report.added.append(each.id)
            elif each.match == v1.FILE_MATCH_MOVED:
                self._report.moved[each.id] = each.previous_id
            elif each.match == v1.FILE_MATCH_DELETED:
                self._report.skipped[each.id] = DELETED_BY_HAND
            elif each.match == v1.FILE_MATCH_REFUSED:
                self._report.failed[each.id] = each.error
        return [file for file, each in zip(files, answers, strict=True) if each.match == v1.FILE_MATCH_UNKNOWN]

    def _described(self, name: str, hashed: bool) -> Iterator[v1.NewImage]:
        """The file without its bytes, or nothing if it cannot be read."""
        image = v1.NewImage(id=self._prefix + name, fingerprint=self._found.pictures[name], metadata=self._metadata)
        for path in self._found.sidecars.get(name, ()):
            if said := permitted(sidecars.read([path]), self._gps):
                (image.sidecars.overrides if path.suffix.lower() == ".xmp" else image.sidecars.defaults).update(said)
        if self._in_place:
            image.path = f"{self._root}/{name}"
        try:
            image.digest = digest_of_file(self._root / name) if hashed else ""
        except OSError as error:
            self._report.failed[image.id] = f"It cannot be read: {error.strerror}."
        else:
            yield image

    def _with_content(self, file: v1.NewImage) -> v1.NewImage | AddResult:
        if self._in_place:
            return file
        try:
            image = v1.NewImage(
                data=arguments.image_bytes(self._root / self._name(file.id))
            )  # a copy, to be freed once sent
        except Error as error:
            return AddResult(file.id, "refused", error)
        image.MergeFrom(file)
        return image

    def _name(self, image_id: str) -> str:
        return image_id.removeprefix(self._prefix)


def _size(file: v1.Fingerprint | v1.NewImage) -> int:
    return Stamp.of(file.fingerprint).size
