"""Comparing a scan of a folder with what a collection has stored from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from regionseek.folder_scan import Scan, drive_of
from regionseek_core import v1
from regionseek_core.text import normalised

DELETED_BY_HAND = "deleted from the collection"


@dataclass
class FolderReport:
    """By id. A picture that cannot be decoded is among the added, and fails later: `wait()` reports those."""

    added: list[str] = field(default_factory=list)  # new, changed, returned, failed before, or still pending
    unchanged: list[str] = field(default_factory=list)
    pruned: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # and why
    failed: dict[str, str] = field(default_factory=dict)  # and why
    moved: dict[str, str] = field(default_factory=dict)  # and the id that it had

    def __repr__(self) -> str:
        return "FolderReport(" + ", ".join(f"{len(ids)} {name}" for name, ids in vars(self).items()) + ")"


class Comparison:
    """Sorts the files, and reports those that need no work. Names are paths within the folder."""

    def __init__(self, found: Scan, known: Mapping[str, v1.Fingerprint], prefix: str, again: bool | None) -> None:
        """`known` is by name."""
        self.report = FolderReport(
            skipped={prefix + name: why for name, why in (found.skipped | found.excluded).items()},
            failed={prefix + name: why for name, why in found.unreadable.items()},
        )
        self.changed: dict[str, v1.Fingerprint | None] = {}  # each with what is stored under its id
        self.settled: list[str] = []
        self.gone: list[v1.Fingerprint] = []
        self.unplugged: dict[str, list[v1.Fingerprint]] = {}  # by the folder where the drive began
        self._prefix, self._again = prefix, again
        unseen = dict(known)
        respelled = {normalised(name): name for name in known if not name.isascii()}
        for name in self._distinct_names(found, known):
            self._sort_file(
                name,
                found.pictures[name],
                unseen.pop(name if name in known else respelled.get(normalised(name), ""), None),
            )
        unknown = {normalised(name.rstrip("/")) for name in (*found.unreadable, *found.skipped)}
        for name, stored in unseen.items():
            if name in found.pictures or unknown & {
                normalised(name),
                *map(str, PurePosixPath(normalised(name)).parents),
            }:
                continue
            if (drive := drive_of(name, stored.fingerprint)) is None or drive in found.drives:
                self.gone.append(stored)
            else:
                self.unplugged.setdefault(drive, []).append(stored)

    def _distinct_names(self, found: Scan, known: Mapping[str, v1.Fingerprint]) -> list[str]:
        chosen: dict[str, str] = {}
        for name in sorted(found.pictures, key=lambda name: name not in known):
            if not is_unicode(name):
                self.report.failed[self._prefix + name] = "Its name is not valid UTF-8. Rename it."
            elif chosen.setdefault(normalised(name), name) != name:
                self.report.failed[self._prefix + name] = (
                    "Another file has this name in another Unicode form. Rename it."
                )
        return [name for name in found.pictures if chosen.get(normalised(name)) == name]

    def _sort_file(self, name: str, fingerprint: str, stored: v1.Fingerprint | None) -> None:
        image_id = self._prefix + name
        if stored is None or (stored.id, stored.fingerprint) != (image_id, fingerprint) or self._is_due_again(stored):
            self.changed[name] = stored
        else:
            self.settled.append(name)
            self.note_unchanged(image_id, stored)

    def _is_due_again(self, stored: v1.Fingerprint) -> bool:
        if stored.state == v1.IMAGE_STATE_FAILED:
            return stored.unread or self._again is not False
        return bool(self._again) and not stored.state

    def note_unchanged(self, image_id: str, stored: v1.Fingerprint | None) -> None:
        if stored and not stored.state:
            self.report.skipped[image_id] = DELETED_BY_HAND
        else:
            (self.report.added if stored and stored.state == v1.IMAGE_STATE_PENDING else self.report.unchanged).append(
                image_id
            )


def is_unicode(name: str) -> bool:
    """Python keeps a file name's undecodable bytes as lone surrogates."""
    return name.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in name)
