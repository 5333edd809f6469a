"""Running a model on a chosen runtime, whichever this machine would take."""

import pytest

from regionseek_core.compiled import cpu_features
from regionseek_core.models import runtime, towers, transformer_graph
from regionseek_core.models.avx512.tower import KernelTower, pack

KERNELS = pytest.param(
    "kernels", marks=pytest.mark.skipif(not cpu_features() >= towers.KERNEL_FEATURES, reason="needs AVX-512 BF16")
)


def tower(transformer, kind):
    """`kind` is "kernels", or a graph's precision."""
    if kind == "kernels":
        return KernelTower(pack(transformer))
    return towers.GraphTower(runtime.on_cpu(transformer_graph.build(transformer, kind)))


def use(monkeypatch, model, kind):
    if kind != "kernels":
        monkeypatch.setattr(towers, "cpu_features", set)
    monkeypatch.setattr(model, "load_tower", lambda name, read, *_: tower(read(), kind))
