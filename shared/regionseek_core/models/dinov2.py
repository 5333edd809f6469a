"""DINOv2 (small, with registers): a picture's class token and a grid of patch tokens."""

from functools import cache

import numpy as np
from PIL import Image

from regionseek_core.features import Floats
from regionseek_core.models.options import ModelOptions
from regionseek_core.models.runtime import Network
from regionseek_core.models.weights import ModelFile

WEIGHTS = ModelFile(
    "facebook/dinov2-with-registers-small",
    "0d9846e56b43a21fa46d7f3f5070f0506a5795a9",
    "model.safetensors",
    "78e7f952c5af83cf6da38f08ff52b062bbe00c1adf39c4c7e0361969f27abae7",
)
GRAPH = "dinov2-0d9846e-2"
PATCH = 14  # pixels
TRAINED_GRID = 37  # patches a side in the learned position table
SPECIAL_TOKENS = 5  # the class token and four registers


@cache
def _taps(patches: int) -> Floats:
    """(patches, TRAINED_GRID) weights that resample one axis of the position table: antialiased bicubic."""
    identity = Image.fromarray(np.eye(TRAINED_GRID, dtype=np.float32))
    return np.asarray(identity.resize((TRAINED_GRID, patches), Image.Resampling.BICUBIC))


class Dinov2:
    def __init__(self, options: ModelOptions) -> None:
        def build(quantized: bool) -> bytes:
            from regionseek_core.models import dinov2_graph

            return dinov2_graph.build(WEIGHTS.fetch(options.folder), quantized=quantized)

        self._network = Network(GRAPH, build, options)

    def look(self, picture: Image.Image, rows: int, columns: int) -> tuple[Floats, Floats]:
        """The class token, and (rows, columns, width) patch tokens."""
        pixels = np.asarray(picture.resize((columns * PATCH, rows * PATCH), Image.Resampling.BICUBIC))
        tokens = self._network.run(
            pixels=pixels.reshape(rows, PATCH, columns, PATCH, 3), row_taps=_taps(rows), column_taps=_taps(columns)
        )[0][0]
        return tokens[0], tokens[SPECIAL_TOKENS:].reshape(rows, columns, -1)
