"""The benchmarks' data: a tar of images/ and labels.json, which lists each file's objects.

An object has a `label`, a `box` in fractions of the image, and `difficult`.
"""

import argparse
import hashlib
import json
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CACHE = Path(__file__).parent.parent / ".cache/benchmarks"
Objects = dict[str, list[dict[str, Any]]]


def command_line(description: str, profile: str) -> argparse.ArgumentParser:
    """A parser with `--profile`. Each benchmark names its own default, which does not follow the product's."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--profile", default=profile, help="default: %(default)s")
    return parser


def photos_in(archive: Path) -> Iterator[tuple[str, bytes, list[dict[str, Any]]]]:
    """Yield each photo's name, bytes and objects."""
    with tarfile.open(archive) as tar:
        for name, objects in json.load(tar.extractfile("labels.json")).items():
            yield name, tar.extractfile(f"images/{name}").read(), objects


def unpack(archive: Path, home: Path = CACHE, keep_names: bool = False) -> tuple[Path, Objects]:
    """Extract the images, by default under names that hide their labels. Returns the folder and each file's objects."""
    folder, objects = home / archive.stem / "images", {}
    folder.mkdir(parents=True, exist_ok=True)
    for name, data, found in photos_in(archive):
        path = folder / (name if keep_names else hashlib.sha256(name.encode()).hexdigest()[:12] + ".jpg")
        if not path.exists():
            path.write_bytes(data)
        objects[path.name] = found
    return folder, objects
