"""SigLIP 2 (base, 224 pixels): embeddings of a picture, of any part of it, and of words, in one space."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from regionseek_core.features import Floats
from regionseek_core.models import siglip2_weights
from regionseek_core.models.built import built_arrays
from regionseek_core.models.options import ModelOptions
from regionseek_core.models.siglip2_weights import HEADS as HEADS
from regionseek_core.models.towers import Tower, dense, load_tower
from regionseek_core.models.transformer import EPSILON, layer_named, patches
from regionseek_core.models.weights import ModelFile

_SOURCE = ("google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2")
WEIGHTS = ModelFile(
    *_SOURCE,
    "model.safetensors",
    "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    towers={
        "vision_model": "fd50e27040d400ab07dec33a7c20ca79473a86bd7c6a2816774bd90120838c25",
        "text_model": "ca4408160ff120ed2babca7f782df191512c68649896c12966bc99044399e297",
    },
)
TOKENIZER = ModelFile(*_SOURCE, "tokenizer.json", "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322")
BUILD = "siglip2-75de2d5-3"
PATCH, GRID = 16, 14  # pixels a patch, and patches a side
TEXT_TOKENS = 64
_LEAST_WEIGHT = np.float32(1e-30)  # a box on the picture's very edge covers nothing


def _load(file: Callable[[], Path], tower: str, width: int, options: ModelOptions) -> Tower:
    return load_tower(
        f"{BUILD}-{tower}", lambda: siglip2_weights.read_transformer(file(), tower), width // HEADS, options
    )


class ImageTower:
    def __init__(self, options: ModelOptions) -> None:
        file = cache(lambda: WEIGHTS.fetch(options.folder, "vision_model"))
        self._tables = built_arrays(
            options.cache, f"{BUILD}-vision-tables", lambda: siglip2_weights.read_image_tables(file())
        )
        self._tower = _load(file, "vision_model", self._tables["positions"].shape[1], options)
        self._patch, self._value, self._mix, self._widen, self._narrow = (
            dense(layer_named(self._tables, name)) for name in ("patch", "value", "mix", "widen", "narrow")
        )

    def look(self, picture: Image.Image) -> tuple[Floats, Floats]:
        """The (HEADS, patches) attention that pools the whole picture, and the (patches, width) tokens, row by row."""
        pixels = np.asarray(picture.resize((GRID * PATCH, GRID * PATCH), Image.Resampling.BILINEAR))
        tokens = self._tower.run(self._patch(patches(pixels, PATCH)) + self._tables["positions"])
        logits = self._tables["directions"] @ tokens.T
        attention = np.exp(logits - logits.max(axis=1, keepdims=True))
        attention /= attention.sum(axis=1, keepdims=True)
        return attention, tokens

    def embed(self, tokens: Floats, weights: Floats, finished: int) -> Floats:
        """One embedding for each of (HEADS, n, patches) ways to weight the tokens.

        Only the first `finished` pass through the head's MLP. It was trained on whole pictures, and makes a part of
        one less like its kind.
        """
        shares = weights / np.maximum(weights.sum(axis=2, keepdims=True), _LEAST_WEIGHT)
        values = self._value(tokens).reshape(len(tokens), HEADS, -1).swapaxes(0, 1)
        pooled = self._mix(np.hstack([*(shares @ values)]))
        first, (gain, bias) = pooled[:finished], layer_named(self._tables, "norm")
        centred = first - first.mean(axis=1, keepdims=True)
        wide = self._widen(centred / np.sqrt(centred.var(axis=1, keepdims=True) + EPSILON) * gain + bias)
        gelu = wide * (1 + np.tanh((2 / np.pi) ** 0.5 * wide * (1 + 0.044715 * wide * wide))) / 2
        first += self._narrow(gelu)
        return pooled


class TextTower:
    def __init__(self, options: ModelOptions) -> None:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(TOKENIZER.fetch(options.folder)))
        # tokenizers 1 encodes only once compiled; transformers, where it is installed too, holds it below 1.
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        file = cache(lambda: WEIGHTS.fetch(options.folder, "text_model"))
        self._tables = built_arrays(
            options.cache, f"{BUILD}-text-tables", lambda: siglip2_weights.read_text_tables(file())
        )
        self._tower = _load(file, "text_model", self._tables["positions"].shape[1], options)

    def embed(self, text: str) -> Floats:
        # The model was trained on lower case. The tokenizer's file adds the end mark and pads, but cuts nothing.
        ids = list(self._tokenizer.encode(" ".join(text.lower().split())).ids)
        ids, tables = ids[: TEXT_TOKENS - 1] + ids[-1:], self._tables
        tokens = self._tower.run(tables["vocabulary"][ids] * tables["scales"][ids] + tables["positions"])
        return tables["head.weight"] @ tokens[-1] + tables["head.bias"]
