"""RegionSeek's models as teams usually run them: PyTorch, batches of 16, and one vector for each image and model."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, SiglipVisionModel

from regionseek_core.models import dinov2, siglip2
from regionseek_core.models.weights import ModelFile

BATCH = 16


class Model(NamedTuple):
    architecture: type
    weights: ModelFile
    size: tuple[int, int]  # of its input, in pixels
    mean: tuple[float, ...]
    deviation: tuple[float, ...]

    def load(self) -> torch.nn.Module:
        return self.architecture.from_pretrained(self.weights.repository, revision=self.weights.revision).eval()

    def pixels(self, picture: Image.Image) -> np.ndarray:
        small = np.asarray(picture.resize(self.size, Image.Resampling.BICUBIC), np.float32) / 255
        return ((small - np.float32(self.mean)) / np.float32(self.deviation)).transpose(2, 0, 1)


USUAL_DINOV2 = Model(AutoModel, dinov2.WEIGHTS, (224, 224), (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
MODELS = {
    "dinov2": USUAL_DINOV2._replace(size=(20 * dinov2.PATCH, 17 * dinov2.PATCH)),
    "siglip2": Model(SiglipVisionModel, siglip2.WEIGHTS, (224, 224), (0.5,) * 3, (0.5,) * 3),
}
"""By the name of the field, each with as many patches as RegionSeek gives it."""


class Embedder:
    def __init__(self, threads: int, models: Sequence[Model] = (USUAL_DINOV2,), precision: str = "float32") -> None:
        torch.set_num_threads(threads)
        self.precision, self._threads, self._models = precision, threads, models
        self._networks = [model.load().to(getattr(torch, precision)) for model in models]

    def embed[Source](
        self, sources: Sequence[Source], load: Callable[[Source], Image.Image] = Image.open
    ) -> np.ndarray:
        """The models' unit vectors, side by side. Each batch is decoded on as many threads as the models have."""

        def inputs(source: Source) -> list[np.ndarray]:
            picture = load(source).convert("RGB")
            return [model.pixels(picture) for model in self._models]

        vectors, waiting = [], iter(sources)
        with ThreadPoolExecutor(self._threads) as decoders, torch.inference_mode():
            while batch := list(islice(waiting, BATCH)):
                by_model = zip(*decoders.map(inputs, batch), strict=True)
                outputs = [
                    network(torch.from_numpy(np.stack(pixels)).to(network.dtype)).pooler_output.float()
                    for network, pixels in zip(self._networks, by_model, strict=True)
                ]
                vectors.append(np.hstack([torch.nn.functional.normalize(output).numpy() for output in outputs]))
        return np.concatenate(vectors)
