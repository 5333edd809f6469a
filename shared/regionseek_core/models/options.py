"""Where models are found and run."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ModelOptions:
    cache: Path  # where built graphs are kept
    folder: Path | None = None  # weights for offline use; the hub is then never asked
    device: str = "auto"  # "auto", "cpu" or "cuda"
