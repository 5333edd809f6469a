"""SigLIP 2 (base, 224 pixels): embeddings of a picture, of any part of it, and of words, in one space."""

from functools import cache

import numpy as np
from PIL import Image

from regionseek_core.features import Floats
from regionseek_core.models.options import ModelOptions
from regionseek_core.models.runtime import Network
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
GRAPHS = "siglip2-75de2d5-1"
PATCH, GRID = 16, 14  # pixels a patch, and patches a side
HEADS = 12
TEXT_TOKENS = 64
_LEAST_WEIGHT = np.float32(1e-30)  # a box on the picture's very edge covers nothing


class ImageTower:
    def __init__(self, options: ModelOptions) -> None:
        weights = cache(lambda: WEIGHTS.fetch(options.folder, "vision_model"))

        def tower(quantized: bool) -> bytes:
            from regionseek_core.models import siglip2_graph

            return siglip2_graph.build_image_tower(weights(), quantized=quantized)

        def head(_: bool) -> bytes:
            from regionseek_core.models import siglip2_graph

            return siglip2_graph.build_head(weights())

        self._tower = Network(f"{GRAPHS}-image", tower, options)
        self._head = Network(f"{GRAPHS}-head-2", head, options)

    def look(self, picture: Image.Image) -> tuple[Floats, Floats]:
        """The (HEADS, patches) attention that pools the whole picture, and the (patches, width) tokens, row by row."""
        pixels = np.asarray(picture.resize((GRID * PATCH, GRID * PATCH), Image.Resampling.BILINEAR))
        tokens, attention = self._tower.run(pixels=pixels.reshape(GRID, PATCH, GRID, PATCH, 3))
        return attention, tokens

    def embed(self, tokens: Floats, weights: Floats, finished: int) -> Floats:
        """One embedding for each of (HEADS, n, patches) ways to weight the tokens.

        Only the first `finished` pass through the head's MLP. It was trained on whole pictures, and makes a part of
        one less like its kind.
        """
        weights = weights / np.maximum(weights.sum(axis=2, keepdims=True), _LEAST_WEIGHT)
        means = (weights.reshape(-1, len(tokens)) @ tokens).reshape(HEADS, -1, tokens.shape[1])
        embeddings, pooled = self._head.run(means=means, finished=np.array([finished], np.int64))
        return np.concatenate([embeddings, pooled[finished:]])


class TextTower:
    def __init__(self, options: ModelOptions) -> None:
        from tokenizers import Tokenizer

        def build(quantized: bool) -> bytes:
            from regionseek_core.models import siglip2_graph

            return siglip2_graph.build_text_tower(WEIGHTS.fetch(options.folder, "text_model"), quantized=quantized)

        tokenizer = Tokenizer.from_file(str(TOKENIZER.fetch(options.folder)))
        # tokenizers 1 encodes only once compiled; transformers, where it is installed too, holds it below 1.
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        self._tower = Network(f"{GRAPHS}-text", build, options)

    def embed(self, text: str) -> Floats:
        # The model was trained on lower case. The tokenizer's file adds the end mark and pads, but cuts nothing.
        ids = list(self._tokenizer.encode(" ".join(text.lower().split())).ids)
        return self._tower.run(ids=np.array([ids[: TEXT_TOKENS - 1] + ids[-1:]], np.int64))[0][0]
