"""Reading SigLIP 2's weights: the image tower, the head that follows its pooling, and the text tower."""

from pathlib import Path

import numpy as np
from safetensors import safe_open

from regionseek_core.features import Arrays, Floats
from regionseek_core.models.transformer import Affine, Block, Transformer, named_layers, patch_layer, quantize

LAYERS, HEADS = 12, 12
ACTIVATION = "FastGelu"
PIXEL_MEAN = PIXEL_DEVIATION = np.full(3, 0.5, np.float32)

_INT8_STEPS = 127
_FINAL_NORMS = {"vision_model": "post_layernorm", "text_model": "final_layer_norm"}
_BLOCK_LAYERS = (
    *("layer_norm1", "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.out_proj"),
    *("layer_norm2", "mlp.fc1", "mlp.fc2"),
)


class _Weights:
    """The tensors under a prefix, read one at a time: the file holds 1.4 GB, and a tower needs a part."""

    def __init__(self, file: Path, prefix: str) -> None:
        self._file, self._prefix = safe_open(file, "numpy"), prefix

    def __getitem__(self, name: str) -> Floats:
        return self._file.get_tensor(f"{self._prefix}.{name}")

    def layer(self, name: str) -> Affine:
        return Affine(self[f"{name}.weight"], self[f"{name}.bias"])


def read_transformer(file: Path, tower: str) -> Transformer:
    weights = _Weights(file, tower)
    blocks = (
        Block(*(weights.layer(f"encoder.layers.{number}.{name}") for name in _BLOCK_LAYERS))  # type: ignore[arg-type]
        for number in range(LAYERS)
    )
    return Transformer(blocks, weights.layer(_FINAL_NORMS[tower]), HEADS, ACTIVATION, has_large_tokens=True)


def read_image_tables(file: Path) -> Arrays:
    """What lies before the image tower's blocks, and the head that pools their tokens."""
    weights = _Weights(file, "vision_model")
    packed = (np.split(weights[f"head.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
    query, key, value = (Affine(*layer) for layer in zip(*packed, strict=True))
    width = len(query.bias)
    # The query is a constant, so each head's logits are one direction among the tokens. The key's bias cancels.
    probe = (query.weight @ weights["head.probe"].ravel() + query.bias) / (width / HEADS) ** 0.5
    return {
        "positions": weights["embeddings.position_embedding.weight"],
        "directions": (probe[:, None] * key.weight).reshape(HEADS, -1, width).sum(axis=1),
    } | named_layers(
        patch=patch_layer(weights.layer("embeddings.patch_embedding"), PIXEL_MEAN, PIXEL_DEVIATION),
        value=value,
        mix=weights.layer("head.attention.out_proj"),
        norm=weights.layer("head.layernorm"),
        widen=weights.layer("head.mlp.fc1"),
        narrow=weights.layer("head.mlp.fc2"),
    )


def read_text_tables(file: Path) -> Arrays:
    """The `vocabulary` is 786 MB as floats, and a quarter of that as bytes with a scale for each token."""
    weights = _Weights(file, "text_model")
    vocabulary, scales = quantize(weights["embeddings.token_embedding.weight"], _INT8_STEPS)
    positions = weights["embeddings.position_embedding.weight"]
    tables: Arrays = {"vocabulary": vocabulary, "scales": scales[:, None], "positions": positions}
    return tables | named_layers(head=weights.layer("head"))
