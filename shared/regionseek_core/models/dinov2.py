"""DINOv2 (small, with registers): a picture's class token and a grid of patch tokens."""

from functools import cache, lru_cache

import numpy as np
from PIL import Image

from regionseek_core.features import Floats
from regionseek_core.models import dinov2_weights
from regionseek_core.models.built import built_arrays
from regionseek_core.models.options import ModelOptions
from regionseek_core.models.towers import dense, load_tower
from regionseek_core.models.transformer import layer_named, patches
from regionseek_core.models.weights import ModelFile

WEIGHTS = ModelFile(
    "facebook/dinov2-with-registers-small",
    "0d9846e56b43a21fa46d7f3f5070f0506a5795a9",
    "model.safetensors",
    "78e7f952c5af83cf6da38f08ff52b062bbe00c1adf39c4c7e0361969f27abae7",
)
BUILD = "dinov2-0d9846e-4"
PATCH = 14  # pixels
TRAINED_GRID = 37  # patches a side in the learned position table
SPECIAL_TOKENS = 5  # the class token and four registers
_CACHED_GRIDS = 8


@cache
def _taps(patches: int) -> Floats:
    """(patches, TRAINED_GRID) weights that resample one axis of the position table: antialiased bicubic."""
    identity = Image.fromarray(np.eye(TRAINED_GRID, dtype=np.float32))
    return np.asarray(identity.resize((TRAINED_GRID, patches), Image.Resampling.BICUBIC))


class Dinov2:
    def __init__(self, options: ModelOptions) -> None:
        file = cache(lambda: WEIGHTS.fetch(options.folder))
        self._tables = built_arrays(options.cache, f"{BUILD}-tables", lambda: dinov2_weights.read_tables(file()))
        head_width = self._tables["special"].shape[1] // dinov2_weights.HEADS
        self._tower = load_tower(BUILD, lambda: dinov2_weights.read_transformer(file()), head_width, options)
        self._patch = dense(layer_named(self._tables, "patch"))
        self._positions = lru_cache(_CACHED_GRIDS)(self._resampled_positions)

    def look(self, picture: Image.Image, rows: int, columns: int) -> tuple[Floats, Floats]:
        """The class token, and (rows, columns, width) patch tokens."""
        pixels = np.asarray(picture.resize((columns * PATCH, rows * PATCH), Image.Resampling.BICUBIC))
        embedded = self._patch(patches(pixels, PATCH)) + self._positions(rows, columns)
        tokens = self._tower.run(np.concatenate([self._tables["special"], embedded]))
        return tokens[0], tokens[SPECIAL_TOKENS:].reshape(rows, columns, -1)

    def _resampled_positions(self, rows: int, columns: int) -> Floats:
        table = self._tables["positions"].astype(np.float64)  # so that every BLAS gives the same float32
        return (_taps(columns) @ np.tensordot(_taps(rows), table, 1)).reshape(rows * columns, -1).astype(np.float32)
