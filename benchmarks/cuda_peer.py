"""RegionSeek's models in PyTorch on a GPU, which standardises the pixels too. Processes decode while it runs."""

import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from pytorch_peer import Model

BATCH = 64


def _resized(sizes: Sequence[tuple[int, int]], path: Path) -> list[np.ndarray]:
    picture = Image.open(path).convert("RGB")
    return [np.asarray(picture.resize(size, Image.Resampling.BICUBIC)) for size in sizes]


class Embedder:
    def __init__(self, processes: int, models: Sequence[Model]) -> None:
        self._models = models
        self._decoders = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"))
        self._networks = [model.load().to("cuda", torch.float16) for model in models]

    @torch.inference_mode()
    def embed(self, paths: Sequence[Path]) -> np.ndarray:
        """The models' unit vectors, side by side."""
        decoded = self._decoders.map(partial(_resized, [model.size for model in self._models]), paths, chunksize=4)
        vectors = []
        for batch in batched(decoded, BATCH, strict=False):
            by_model = zip(self._models, self._networks, zip(*batch, strict=True), strict=True)
            vectors.append(torch.hstack([self._run(*each) for each in by_model]))
        return torch.cat(vectors).cpu().numpy()

    @staticmethod
    def _run(model: Model, network: torch.nn.Module, pictures: Sequence[np.ndarray]) -> torch.Tensor:
        pixels = torch.from_numpy(np.stack(pictures)).cuda() / 255
        pixels = (pixels - pixels.new_tensor(model.mean)) / pixels.new_tensor(model.deviation)
        outputs = network(pixels.permute(0, 3, 1, 2).to(network.dtype)).pooler_output
        return torch.nn.functional.normalize(outputs.float())
