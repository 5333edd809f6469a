"""Measuring time and memory."""

import subprocess
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np


def seconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def milliseconds(call: Callable[[Any], object], inputs: Iterable[Any], percentile: int = 50) -> float:
    """One call for each input."""
    return round(1000 * float(np.percentile([seconds(lambda each=each: call(each)) for each in inputs], percentile)), 2)


def per_second(call: Callable[[Any], object], inputs: list[Any], clients: int) -> int:
    with ThreadPoolExecutor(clients) as threads:
        return round(len(inputs) / seconds(lambda: list(threads.map(call, inputs))))


def resident_bytes() -> dict[str, int]:
    fields = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return {kind: int(fields[f"Rss{kind}"].split()[0]) * 1024 for kind in ("Anon", "File")}


def mapped_bytes() -> int:
    """The size of this process's nameless files, from which shards map their bulk, whether in memory or not."""
    total = 0
    for file in {entry.readlink(): entry for entry in Path("/proc/self/fd").iterdir() if entry.exists()}.values():
        with suppress(OSError):
            total += 512 * status.st_blocks if not (status := file.stat()).st_nlink else 0
    return total


def evict(file: Path) -> None:
    """Have the system forget its cached pages of a file. It keeps those that are mapped.

    Another process does it, since closing the file here would release SQLite's locks on it.
    """
    subprocess.run(["dd", f"if={file}", "iflag=nocache", "count=0", "status=none"], check=True)
