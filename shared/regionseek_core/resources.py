"""How much memory and how many cores this process may use. A container gets less than its machine has."""

import ctypes
import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")
_ASSUMED_MEMORY = 8 * 1024**3  # bytes, on Windows, which has no sysconf
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def memory_limit() -> int:
    """The bytes that this process may use: its tightest cgroup limit, or else the machine's physical memory."""
    limits = [_physical_memory()]
    for folder in _cgroup_folders("memory"):
        limits += _numbers(folder / "memory.max") + _numbers(folder / "memory.limit_in_bytes")
    return min(limits)


def cpu_count() -> int:
    """The cores that this process can keep busy, under its CPU affinity and its cgroup quotas. At least 1."""
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for folder in _cgroup_folders("cpu"):
        version_1 = _numbers(folder / "cpu.cfs_quota_us") + _numbers(folder / "cpu.cfs_period_us")
        match _numbers(folder / "cpu.max") or version_1:
            case [quota, period]:
                counts.append(math.ceil(quota / period))
    return min(counts)


def return_freed_pages() -> None:
    """Give freed memory back to the system. glibc otherwise keeps it in the arena of the thread that freed it."""
    if _malloc_trim:
        _malloc_trim(0)


def _physical_memory() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else _ASSUMED_MEMORY


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """The folders of this process's cgroup and of its ancestors, whose limits also apply.

    A container often has its own cgroup mounted as the root, and then only that last folder exists.
    """
    for line in _text(_OWN_CGROUPS).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # version 2 names no controllers
            own = PurePosixPath(path.lstrip("/"))
            for group in (own, *own.parents):
                yield _CGROUP_ROOT / controllers / group


def _numbers(path: Path) -> list[int]:
    """The positive numbers in a control file. "No limit" is written as `max` or -1, and so is left out."""
    return [int(word) for word in _text(path).split() if word.isdigit() and int(word) > 0]


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(encoding="utf-8", errors="surrogateescape")
    return ""
