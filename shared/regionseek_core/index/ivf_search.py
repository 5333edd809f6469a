"""Searching a FAISS fast-scan index with options of the call's own, on every supported release of FAISS."""

import threading
from typing import Any

import faiss

from regionseek_core.features import Floats, Ints

# Before 1.13, FAISS builds its lookup tables for the index's nprobe and not the call's, and so returns wrong neighbours
# without an error. macOS 13 has no wheel of a later release.
_READS_INDEX_NPROBE = tuple(map(int, faiss.__version__.split(".")[:2])) < (1, 13)
_setting_nprobe = threading.Lock()


def search_ivf(index: Any, probes: Floats, count: int, options: Any) -> tuple[Floats, Ints]:
    """`index.search` with a `faiss.SearchParametersIVF`. Calls may overlap."""
    if not _READS_INDEX_NPROBE:
        return index.search(probes, count, params=options)
    with _setting_nprobe:
        index.nprobe = options.nprobe
        return index.search(probes, count, params=options)
