"""A model's files, from the Hugging Face hub at a pinned revision, or from a folder for offline use."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from regionseek_core.errors import ModelUnavailable
from regionseek_core.models import downloads

_LENGTH_BYTES = 8  # a safetensors file starts with its header's length


@dataclass(frozen=True)
class ModelFile:
    repository: str  # owner/name on the Hugging Face hub
    revision: str
    name: str
    sha256: str
    # For a safetensors file: the SHA-256 of each tower that can be downloaded alone, by its tensors' prefix.
    towers: Mapping[str, str] = field(default_factory=dict)

    def fetch(self, folder: Path | None, tower: str | None = None) -> Path:
        """A verified file that holds at least this tower. An offline folder has it as `owner/name/file`."""
        if folder is None:
            return self._from_hub(tower)
        path = folder / self.repository / self.name
        if not path.is_file():
            raise ModelUnavailable(f"{path} is missing. {self._advice(folder)}")
        return self._verified(path, self.sha256, folder)

    def _from_hub(self, tower: str | None) -> Path:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import cached_assets_path, try_to_load_from_cache

        if isinstance(whole := try_to_load_from_cache(self.repository, self.name, revision=self.revision), str):
            return self._verified(Path(whole), self.sha256, None)
        digest = self.towers[tower] if tower else self.sha256
        try:
            path = cached_assets_path("regionseek", self.repository, self.revision) / f"{tower or 'all'}.{self.name}"
            with FileLock(f"{path}.lock"):
                if not path.exists():
                    self._download(tower, digest, path)
                    return path
        except Exception as error:  # the hub client passes on its HTTP library's errors, which share no base
            raise ModelUnavailable(f"Could not download {self.repository}: {error}\n{self._advice(None)}") from error
        return self._verified(path, digest, None)

    def _download(self, tower: str | None, digest: str, path: Path) -> None:
        from huggingface_hub import hf_hub_url

        url, partial = hf_hub_url(self.repository, self.name, revision=self.revision), Path(f"{path}.partial")
        start, end, header = _tower_of(url, tower) if tower else (0, downloads.size_of(url), b"")
        downloads.download(f"{self.repository} ({tower or self.name})", url, start, end, header, partial)
        if _digest(partial) != digest:
            partial.unlink()
            raise ValueError("what arrived is damaged. Try again.")
        partial.replace(path)

    def _verified(self, path: Path, digest: str, folder: Path | None) -> Path:
        if _digest(path) != digest:
            raise ModelUnavailable(f"{path} is damaged or of another revision: delete it. {self._advice(folder)}")
        return path

    def _advice(self, folder: Path | None) -> str:
        return (
            f"On a connected machine run `hf download {self.repository} {self.name} --revision {self.revision} "
            f"--local-dir {(folder or Path('FOLDER')) / self.repository}`, "
            f"and set REGIONSEEK_MODEL_FOLDER to {folder or 'FOLDER'}."
        )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _tower_of(url: str, tower: str) -> tuple[int, int, bytes]:
    """The run of bytes that holds a tower's tensors in a safetensors file, and the header for a file of them alone."""
    data_start = _LENGTH_BYTES + int.from_bytes(b"".join(downloads.read_range(url, 0, _LENGTH_BYTES)), "little")
    tensors = json.loads(b"".join(downloads.read_range(url, _LENGTH_BYTES, data_start)))
    tensors = {name: tensor for name, tensor in tensors.items() if name.startswith(f"{tower}.")}
    offsets = [offset for tensor in tensors.values() for offset in tensor["data_offsets"]]
    for tensor in tensors.values():
        tensor["data_offsets"] = [offset - min(offsets) for offset in tensor["data_offsets"]]
    header = json.dumps(tensors, sort_keys=True).encode()
    header += b" " * (-len(header) % _LENGTH_BYTES)
    return data_start + min(offsets), data_start + max(offsets), len(header).to_bytes(_LENGTH_BYTES, "little") + header
