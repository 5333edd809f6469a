"""Running graphs on ONNX Runtime, and keeping them once built."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from numpy.typing import NDArray

from regionseek_core import disk
from regionseek_core.errors import ModelUnavailable
from regionseek_core.models.options import ModelOptions

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_ERRORS_ONLY = 3
_log = logging.getLogger(__name__)


class Network:
    """A loaded graph. Runs may overlap; each uses the calling thread alone."""

    def __init__(self, name: str, build: Callable[[bool], bytes], options: ModelOptions) -> None:
        """`name` changes whenever the graph does. `build` is told whether to quantize, which only CPUs gain from."""
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        cuda = options.device != "cpu" and _CUDA in onnxruntime.get_available_providers()
        if options.device == "cuda" and not cuda:
            raise ModelUnavailable(
                "The device is cuda: install onnxruntime-gpu in place of onnxruntime, or choose cpu."
            )
        session = _cuda_session(_built(name, build, options.cache, quantized=False), options.device) if cuda else None
        self._session = session or _session(_built(name, build, options.cache, quantized=True), [_CPU])

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """Give each image its own run: quantization scales span a batch, which would tie its vectors together."""
        return self._session.run(None, inputs)


def _cuda_session(path: Path, device: str) -> Any:
    """None if the device is `auto` and CUDA does not load. ONNX Runtime would go on with float32 on the CPU."""
    session = _session(path, [_CUDA, _CPU])
    if _CUDA in session.get_providers():
        session.disable_fallback()  # or one failed run would move it to the CPU for good
        return session
    problem = "CUDA did not load. Check the NVIDIA driver, that a GPU is visible, and the CUDA and cuDNN libraries"
    if device == "cuda":
        raise ModelUnavailable(f"The device is cuda, but {problem}, or choose cpu.")
    _log.warning("%s. Models run on the CPU.", problem)
    return None


def _session(path: Path, providers: list[str]) -> Any:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = settings.inter_op_num_threads = 1
    settings.log_severity_level = _ERRORS_ONLY
    try:
        return onnxruntime.InferenceSession(path, settings, providers=providers)
    except Exception as error:  # the runtime's errors share no narrower base
        raise ModelUnavailable(f"{path} does not load; delete it to have it built again: {error}") from error


def _built(name: str, build: Callable[[bool], bytes], cache: Path, quantized: bool) -> Path:
    """The graph's file. Of several processes that find it missing, one builds it."""
    path = cache / f"{name}-{'int8' if quantized else 'float32'}.onnx"
    if path.exists():
        return path
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                _write(path, build(quantized))
    except OSError as error:
        if disk.is_full(error):
            raise ModelUnavailable(disk.explain(cache, error)) from error
        raise ModelUnavailable(f"The model cache {cache} must be a writable folder: {error}") from error
    return path


def _write(path: Path, graph: bytes) -> None:
    partial = path.with_suffix(".partial")
    try:
        with partial.open("wb") as file:
            file.write(graph)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
