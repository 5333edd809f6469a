"""The PyTorch peer's models, converted for OpenVINO and run as it advises for throughput: one request on each core."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from labelled_sets import CACHE
from PIL import Image
from pytorch_peer import Model

from regionseek_core.vectors import unit

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # or importing it reports to its makers
import nncf
import openvino

CALIBRATION_IMAGES = 64


class _Pooled(torch.nn.Module):
    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.network(pixels).pooler_output


def _converted(model: Model, precision: str, calibration: Sequence[Path]) -> Path:
    """`int8` is NNCF's post-training quantization for transformers, with its default SmoothQuant."""
    path = CACHE / "openvino" / f"{model.weights.repository.replace('/', '-')}-{precision}.xml"
    if not path.exists():
        samples = [model.pixels(Image.open(photo).convert("RGB"))[None] for photo in calibration]
        with torch.no_grad():
            exported = torch.export.export(_Pooled(model.load()), (torch.from_numpy(samples[0]).contiguous(),))
            graph = openvino.convert_model(exported, input=samples[0].shape)
        if precision == "int8":
            kind = nncf.ModelType.TRANSFORMER
            graph = nncf.quantize(graph, nncf.Dataset(samples), model_type=kind, subset_size=len(samples))
        path.parent.mkdir(parents=True, exist_ok=True)
        openvino.save_model(graph, path, compress_to_fp16=False)
    return path


class Embedder:
    def __init__(self, threads: int, models: Sequence[Model], precision: str, photos: Sequence[Path]) -> None:
        """What is not in `int8` runs in bfloat16, where the processor has it."""
        self.precision, self._models, self._own = precision, models, threading.local()
        calibration, core = photos[:: max(1, len(photos) // CALIBRATION_IMAGES)], openvino.Core()
        settings = {"PERFORMANCE_HINT": "THROUGHPUT", "NUM_STREAMS": threads, "INFERENCE_NUM_THREADS": threads}
        self._networks = [core.compile_model(_converted(m, precision, calibration), "CPU", settings) for m in models]
        self._threads = ThreadPoolExecutor(threads + 1)  # one more decodes while the others wait for their results

    def embed(self, paths: Sequence[Path]) -> np.ndarray:
        return np.stack(list(self._threads.map(self._embed_one, paths)))

    def _embed_one(self, path: Path) -> np.ndarray:
        if not hasattr(self._own, "requests"):
            self._own.requests = [network.create_infer_request() for network in self._networks]
        picture, vectors = Image.open(path).convert("RGB"), []
        for model, request in zip(self._models, self._own.requests, strict=True):
            request.start_async([model.pixels(picture)[None]])
            request.wait()
            vectors.append(unit(request.get_output_tensor().data[0]))
        return np.concatenate(vectors)
