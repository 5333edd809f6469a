"""Loading graphs into ONNX Runtime. A session's runs may overlap, and each uses the calling thread alone."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from regionseek_core.errors import ModelUnavailable
from regionseek_core.models.built import damaged

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_ERRORS_ONLY = 3
_log = logging.getLogger(__name__)


def on_cpu(path: Path) -> Any:
    return _session(path, [_CPU])


def on_cuda(graph: Callable[[], Path], device: str) -> Any:
    """None if the device is `cpu`, or is `auto` and CUDA does not load. ONNX Runtime would go on slowly on the CPU."""
    if device == "cpu":
        return None
    if _CUDA not in _onnxruntime().get_available_providers():
        if device == "cuda":
            raise ModelUnavailable(
                "The device is cuda: install onnxruntime-gpu in place of onnxruntime, or choose cpu."
            )
        return None
    session = _session(graph(), [_CUDA, _CPU])
    if _CUDA in session.get_providers():
        session.disable_fallback()  # or one failed run would move it to the CPU for good
        return session
    problem = "CUDA did not load. Check the NVIDIA driver, that a GPU is visible, and the CUDA and cuDNN libraries"
    if device == "cuda":
        raise ModelUnavailable(f"The device is cuda, but {problem}, or choose cpu.")
    _log.warning("%s. Models run on the CPU.", problem)
    return None


def _onnxruntime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _session(path: Path, providers: list[str]) -> Any:
    onnxruntime = _onnxruntime()
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = settings.inter_op_num_threads = 1
    settings.log_severity_level = _ERRORS_ONLY
    try:
        return onnxruntime.InferenceSession(path, settings, providers=providers)
    except Exception as error:  # the runtime's errors share no narrower base
        raise damaged(path, error) from error
