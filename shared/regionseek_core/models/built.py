"""The files that are built from a model's weights once, and kept. A file's name changes whenever its content does."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from regionseek_core import disk
from regionseek_core.errors import ModelUnavailable
from regionseek_core.features import Arrays


def built(cache: Path, name: str, build: Callable[[], bytes]) -> Path:
    """Of several processes that find the file missing, one builds it."""
    path = cache / name
    if path.exists():
        return path
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                _write(path, build())
    except OSError as error:
        if disk.is_full(error):
            raise ModelUnavailable(disk.explain(cache, error)) from error
        raise ModelUnavailable(f"The model cache {cache} must be a writable folder: {error}") from error
    return path


def built_arrays(cache: Path, name: str, build: Callable[[], Arrays]) -> Arrays:
    def serialized() -> bytes:
        return save({key: np.ascontiguousarray(array) for key, array in build().items()})

    path = built(cache, f"{name}.safetensors", serialized)
    try:
        return load_file(path)
    except SafetensorError as error:
        raise damaged(path, error) from error


def damaged(path: Path, error: Exception) -> ModelUnavailable:
    return ModelUnavailable(f"{path} does not load; delete it to have it built again: {error}")


def _write(path: Path, content: bytes) -> None:
    partial = path.with_suffix(".partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
