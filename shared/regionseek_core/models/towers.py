"""Choosing the runtime for a transformer. Each approximates the same float32 model, so their vectors are comparable."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from regionseek_core.compiled import cpu_features
from regionseek_core.features import Floats
from regionseek_core.models import runtime
from regionseek_core.models.avx512 import tower as kernels
from regionseek_core.models.avx512.attention import HEAD_WIDTH
from regionseek_core.models.avx512.dense import KernelDense
from regionseek_core.models.avx512.packing import fits
from regionseek_core.models.batching import Batcher
from regionseek_core.models.built import built, built_arrays
from regionseek_core.models.options import ModelOptions
from regionseek_core.models.transformer import Affine, Transformer

KERNEL_FEATURES = frozenset({"avx512vnni", "avx512bf16"})
_GPU_BATCH = 32


class Tower(Protocol):
    def run(self, tokens: Floats) -> Floats:
        """Encode one (tokens, width) sequence. Calls may run together, and none's result depends on another's input."""


class GraphTower:
    """Gives each sequence its own run: int8 scales span a batch, which would tie its vectors together."""

    def __init__(self, session: Any) -> None:
        self._session = session

    def run(self, tokens: Floats) -> Floats:
        return self.run_batch(tokens[None])[0]

    def run_batch(self, tokens: Floats) -> Floats:
        return self._session.run(None, {"tokens": tokens})[0]


def dense(layer: Affine) -> Callable[[Floats], Floats]:
    """A linear layer before or after a transformer's blocks. It runs on the CPU, and its rows are independent."""
    if fits(layer, exact=True) and cpu_features() >= KERNEL_FEATURES:
        return KernelDense(layer)
    return lambda inputs: inputs @ layer.weight.T + layer.bias


def load_tower(name: str, read: Callable[[], Transformer], head_width: int, options: ModelOptions) -> Tower:
    """Batched float16 on CUDA. On the CPU it is int8: in kernels where they fit, and otherwise in ONNX Runtime."""

    def graph(precision: str) -> Path:
        def build() -> bytes:
            from regionseek_core.models import transformer_graph  # onnx is slow to import

            return transformer_graph.build(read(), precision)

        return built(options.cache, f"{name}-{precision}.onnx", build)

    if session := runtime.on_cuda(lambda: graph("float16"), options.device):
        return Batcher(GraphTower(session).run_batch, _GPU_BATCH)
    if head_width == HEAD_WIDTH and cpu_features() >= KERNEL_FEATURES:
        return kernels.KernelTower(built_arrays(options.cache, f"{name}-avx512", lambda: kernels.pack(read())))
    return GraphTower(runtime.on_cpu(graph("int8")))
