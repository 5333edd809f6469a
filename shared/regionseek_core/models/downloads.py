"""Downloads that resume after an interruption, and whose progress can be watched."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_ATTEMPTS = 4  # in a row that bring no byte
_TIMEOUT_SECONDS = 30
_PARTIAL_CONTENT = 206


class Progress(NamedTuple):
    name: str
    done: int  # bytes
    total: int


_running: dict[Path, Progress] = {}


def running() -> list[Progress]:
    """This process's downloads."""
    return list(_running.values())


def size_of(url: str) -> int:
    from huggingface_hub import get_hf_file_metadata

    return get_hf_file_metadata(url, timeout=_TIMEOUT_SECONDS).size or 0


def read_range(url: str, start: int, end: int) -> Iterator[bytes]:
    """The bytes from `start` up to `end`. The hub client's session honours its proxy and offline settings."""
    from huggingface_hub import get_session

    headers = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
    with get_session().stream("GET", url, headers=headers, timeout=_TIMEOUT_SECONDS, follow_redirects=True) as response:
        response.raise_for_status()
        # A proxy may ignore the range, and send the whole file.
        position = start if response.status_code == _PARTIAL_CONTENT else 0
        for chunk in response.iter_bytes():
            yield chunk[max(0, start - position) : end - position]
            if (position := position + len(chunk)) >= end:
                return
    raise OSError("the connection ended early")


def download(name: str, url: str, start: int, end: int, prefix: bytes, path: Path) -> None:
    """Make `path` hold the prefix and then that range of the file, keeping what an earlier attempt left there."""
    from huggingface_hub.utils.tqdm import tqdm

    total, failures = len(prefix) + end - start, 0
    with path.open("ab") as file:
        file.write(prefix[file.tell() :])
        bar = tqdm(desc=name, total=total, initial=file.tell(), unit="B", unit_scale=True, disable=None)
        try:
            while (before := file.tell()) < total:
                _running[path] = Progress(name, before, total)
                try:
                    for chunk in read_range(url, start + before - len(prefix), end):
                        bar.update(file.write(chunk))
                        _running[path] = Progress(name, file.tell(), total)
                except Exception:  # the HTTP library's errors share no base with the hub client's
                    failures = 0 if file.tell() > before else failures + 1
                    if failures == _ATTEMPTS:
                        raise
        finally:
            _running.pop(path, None)
            bar.close()
