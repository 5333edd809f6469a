"""How clients and servers name a file's content, its state on disk, and the folder that it comes from."""

import hashlib
from pathlib import Path
from typing import NamedTuple

_DIGITS = 32
_UNDER = " under the prefix "


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_DIGITS]


def digest_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]


class Stamp(NamedTuple):
    """The start of a fingerprint, which a rename leaves as it is."""

    size: int  # -1 if the fingerprint is of a client's own making
    modified: str  # the modification time, or an object's ETag

    @classmethod
    def of(cls, fingerprint: str) -> Stamp:
        size, modified, *_ = f"{fingerprint.partition('@')[0]}:".split(":")
        return cls(int(size), modified) if size.isdecimal() and len(size) < 18 else cls(-1, fingerprint)


def base_name(image_id: str) -> str:
    return image_id.rpartition("/")[2]


def is_folder(origin: str) -> bool:
    return bool(origin) and not origin.startswith("s3://")


class FolderOrigin(NamedTuple):
    root: str
    prefix: str

    @classmethod
    def parse(cls, origin: str) -> FolderOrigin:
        root, _, prefix = origin.partition(_UNDER)
        return cls(root, prefix)

    def __str__(self) -> str:
        return f"{self.root}{_UNDER}{self.prefix}" if self.prefix else self.root
