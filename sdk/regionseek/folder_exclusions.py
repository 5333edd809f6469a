"""The files and subfolders that a folder's scan leaves out."""

from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from regionseek_core.errors import InvalidArgument
from regionseek_core.text import normalised

_APPLE_LIBRARIES = ("*.photoslibrary", "*.photolibrary", "*.aplibrary", "*.migratedphotolibrary")
_WELL_KNOWN = {
    "recycle bin": (
        "#recycle",
        "@recycle",
        "@recycle.bin",
        "$recycle.bin",
        "recycler",
        "network trash folder",
        "files_trashbin",
        "lost+found",
    ),
    "snapshots": (
        "#snapshot",
        "@recently-snapshot",
        "@sharesnap",
        "@gmt-*",
        "~snapshot",
        "~snapshots",
        "files_versions",
        "backups.backupdb",
    ),
    "another program's previews": (
        "@eadir",
        "@__thumb",
        "@transcode",
        "*.lrdata",
        "*.lrcat-data",
        "captureone/cache",
        "*.cocatalog/cache",
        "ipod photo cache",
        "appdata_*/preview",
        *(
            f"{library}/{part}"
            for library in _APPLE_LIBRARIES
            for part in ("resources", "private", "thumbnails", "previews")
        ),
    ),
    "system folder": ("__macosx", "system volume information", "@tmp"),
}


class Exclusions:
    """A pattern is a name or the end of a path, with *, ? and [], in any case. A leading slash ties it to the root."""

    def __init__(self, root: Path, patterns: Iterable[str]) -> None:
        self._root, self._patterns = root, [_tidied(root, pattern) for pattern in patterns]

    def reason(self, name: str, is_folder: bool) -> str | None:
        """Why the entry with this path within the folder is left out, if it is."""
        if self._patterns:
            path = PurePosixPath("/", _folded(name))
            if any(path.name == pattern or path.match(pattern) for pattern in self._patterns):
                return "excluded"
        if not is_folder:
            return None
        path = PurePosixPath(_folded(f"{self._root.name}/{name}"))  # the root may itself be a library
        return next((reason for reason, patterns in _WELL_KNOWN.items() if any(map(path.match, patterns))), None)


def is_marked_as_cache(folder_name: str, names: Collection[str]) -> bool:
    """By the Cache Directory Tagging Specification, or as Immich marks its thumbnails."""
    return "CACHEDIR.TAG" in names or (folder_name == "thumbs" and ".immich" in names)


def _tidied(root: Path, pattern: object) -> str:
    text = pattern.as_posix() if isinstance(pattern, Path) else pattern
    if not isinstance(text, str) or not text.strip("/."):
        raise InvalidArgument(f"{pattern!r:.80} is no pattern to exclude. Give one such as 'drafts' or '*.tif'.")
    for start in (f"{root.as_posix()}/", "./"):
        if text.startswith(start):
            text = "/" + text.removeprefix(start)
    return _folded(text.rstrip("/").removeprefix("**/").removesuffix("/**"))


def _folded(text: str) -> str:
    return normalised(text).casefold()
