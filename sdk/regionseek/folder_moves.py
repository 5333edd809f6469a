"""Telling which of a folder's stored files have moved, and whether the folder itself has."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from regionseek_core import v1
from regionseek_core.file_identity import Stamp, base_name, digest_of_file

_SAMPLE = 40
_TRIES = 3  # files of the right size that are read, for each stored file of the sample


def has_content_of(file: v1.NewImage, stored: v1.Fingerprint) -> bool:
    """A stored file that was never hashed is known by its size and time."""
    return file.digest == stored.digest if stored.digest else Stamp.of(file.fingerprint) == Stamp.of(stored.fingerprint)


def moved(departed: Iterable[v1.Fingerprint], arrived: Collection[v1.NewImage]) -> list[v1.Fingerprint]:
    """Those of the files that are no longer at their paths whose content is at another."""
    digests, stamps = {file.digest for file in arrived}, {Stamp.of(file.fingerprint) for file in arrived}
    namesakes = {(Stamp.of(file.fingerprint).size, base_name(file.id)) for file in arrived}
    ids = {file.id for file in arrived}

    def has_moved(stored: v1.Fingerprint) -> bool:
        if stored.digest:
            return stored.digest in digests
        stamp = Stamp.of(stored.fingerprint)
        return stamp in stamps or (stored.id not in ids and (stamp.size, base_name(stored.id)) in namesakes)

    return list(filter(has_moved, departed))


def swept_folders(surviving: Iterable[str], lost: Iterable[str]) -> set[PurePosixPath]:
    """The folders that had several files, of which none has survived. Another drive may be mounted there."""
    counts = Counter(folder for name in lost for folder in PurePosixPath(name).parents)
    if swept := {folder for folder, count in counts.items() if count > 1}:
        for parent in {name.rpartition("/")[0] for name in surviving}:
            swept -= {PurePosixPath(parent), *PurePosixPath(parent).parents}
    return swept


def is_former_self(
    old_root: Path, stored: Sequence[v1.Fingerprint], prefix: str, root: Path, found: Mapping[str, str]
) -> bool:
    """Whether a stored folder has left its path, and at least half of a sample of its files are in this one.

    `found` gives the fingerprints of this folder's files by name.
    """
    sample = stored[:: max(1, len(stored) // _SAMPLE)]
    with suppress(OSError):
        if old_root.resolve() != root and any(
            _has_size_of(old_root / each.id.removeprefix(prefix), each) for each in sample
        ):
            return False
    by_size = defaultdict(list)
    for name, fingerprint in found.items():
        by_size[Stamp.of(fingerprint).size].append(name)

    def is_here(each: v1.Fingerprint) -> bool:
        stamp, own_name = Stamp.of(each.fingerprint), each.id.removeprefix(prefix)
        names = sorted(by_size[stamp.size], key=lambda name: (name != own_name, Stamp.of(found[name]) != stamp))
        if not each.digest:
            return any(name == own_name or Stamp.of(found[name]) == stamp for name in names[:1])
        with suppress(OSError):
            return any(digest_of_file(root / name) == each.digest for name in names[:_TRIES])
        return False

    return bool(sample) and 2 * sum(map(is_here, sample)) >= len(sample)


def _has_size_of(path: Path, stored: v1.Fingerprint) -> bool:
    return path.is_file() and path.stat().st_size == Stamp.of(stored.fingerprint).size
