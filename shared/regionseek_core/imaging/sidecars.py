"""Finding and reading a picture's XMP and Google Takeout sidecars. Standard library only."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from regionseek_core.imaging.fields import Metadata, Said
from regionseek_core.imaging.xmp import MAX_XMP_BYTES, read_xmp

_MAX_JSON_BYTES = 1024 * 1024
_TAKEOUT_STEM = 46  # Takeout cuts a sidecar's name to this length, before any number and ".json"
_TAKEOUT_SUFFIX = ".supplemental-metadata"
_NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_EDITED = re.compile(
    "-(?:edited|effects|bearbeitet|bewerkt|editado|editat|edytowane|ha editado|modificato|modifié|redigerad|編集済み)$"
)


class Finder:
    """Matches the pictures in one folder with their sidecars, by name alone and whatever the case."""

    def __init__(self, names: Iterable[str]) -> None:
        """`names` are those of all the files in the folder."""
        self._exact = {name for name in names if name.lower().endswith((".xmp", ".json")) and name[0] != "."}
        self._by_key = {_key(name): name for name in sorted(self._exact)}

    def of(self, picture: Path) -> list[Path]:
        """The picture's XMP sidecar and then its Takeout sidecar, where it has them."""
        if not self._exact:
            return []
        # darktable and digiKam add to the name. Adobe replaces the extension, so a RAW file and its JPEG share one.
        xmp_names = (f"{picture.name}.xmp", f"{picture.stem}.xmp")
        found = (self._first(xmp_names), self._first(_takeout_names(picture)))
        return [picture.with_name(name) for name in found if name]

    def _first(self, candidates: Iterable[str]) -> str | None:
        matches = (name if name in self._exact else self._by_key.get(_key(name)) for name in candidates)
        return next(filter(None, matches), None)


def read(paths: Sequence[Path]) -> Metadata:
    """The fields from one picture's sidecars. One that is unreadable or broken counts as absent."""
    return merged({}, paths)


def merged(embedded: Metadata, paths: Sequence[Path]) -> Metadata:
    """A picture's embedded fields together with those of its sidecars.

    An editor wrote the XMP sidecar after the picture, so its fields win. Takeout's time is in UTC and not the
    camera's local time, so its fields only fill gaps.
    """
    metadata = embedded
    for path in paths:
        with suppress(OSError):
            if path.suffix.lower() == ".xmp":
                metadata = metadata | read_xmp(_head(path, MAX_XMP_BYTES)).said.metadata()
            else:
                metadata = _read_takeout(_head(path, _MAX_JSON_BYTES)) | metadata
    return metadata


def _takeout_names(picture: Path) -> Iterator[str]:
    """The names that Takeout may have given the sidecar, the most exact first.

    The second `a.jpg` in an album is `a(1).jpg`, with the sidecar `a.jpg(1).json`. An edited copy shares its
    original's sidecar.
    """
    stem = unicodedata.normalize("NFC", picture.stem)
    unnumbered, number = parts.groups("") if (parts := _NUMBERED.fullmatch(stem)) else (stem, "")
    for base, ending in dict.fromkeys([(stem, ""), (unnumbered, number), (_EDITED.sub("", unnumbered), number)]):
        name = base + picture.suffix
        for length in range(len(name + _TAKEOUT_SUFFIX), len(name) - 1, -1):
            yield f"{(name + _TAKEOUT_SUFFIX)[:length]}{ending}.json"
        yield f"{name[:_TAKEOUT_STEM]}{ending}.json"
        yield f"{base}{ending}.json"


def _read_takeout(data: bytes) -> Metadata:
    """Other programs also write JSON beside pictures, so a file counts only if it has Takeout's `photoTakenTime`."""
    try:
        record = json.loads(data)
        seconds = int(record["photoTakenTime"]["timestamp"])
        taken = datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds)
    except ValueError, LookupError, TypeError, OverflowError, RecursionError:
        return {}
    tags, people = (value if isinstance(value := record.get(name), list) else [] for name in ("tags", "people"))
    words = tags + [person.get("name") for person in people if isinstance(person, dict)]
    said = Said([taken.isoformat()] if seconds else [], [word for word in words if isinstance(word, str)])
    if isinstance(description := record.get("description"), str):
        said.captions.append(description)
    for name in ("geoData", "geoDataExif"):
        with suppress(LookupError, TypeError, ValueError, OverflowError):
            said.places.append((float(record[name]["latitude"]), float(record[name]["longitude"])))
    return said.metadata()


def _head(path: Path, size: int) -> bytes:
    if not path.is_file():  # opening a pipe would wait for ever
        return b""
    with path.open("rb") as file:
        return file.read(min(size, path.stat().st_size))


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
