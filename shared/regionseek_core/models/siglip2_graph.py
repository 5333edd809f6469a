"""SigLIP 2 as three ONNX graphs: the image tower, the head that follows its pooling, and the text tower."""

from pathlib import Path

import numpy as np
from safetensors import safe_open

from regionseek_core.features import Floats
from regionseek_core.models.graph import Affine, Graph, Value
from regionseek_core.models.transformer import Block, attend, embed_patches, feed

LAYERS, HEADS, EPSILON = 12, 12, 1e-6
ACTIVATION = "FastGelu"
PIXEL_MEAN = PIXEL_DEVIATION = np.full(3, 0.5, np.float32)

_INT8_STEPS = 127


class _Weights:
    """The tensors under a prefix, read one at a time: the file holds 1.4 GB, and a graph needs a part."""

    def __init__(self, file: Path, prefix: str) -> None:
        self._file, self._prefix = safe_open(file, "numpy"), prefix

    def __getitem__(self, name: str) -> Floats:
        return self._file.get_tensor(f"{self._prefix}.{name}")

    def layer(self, name: str) -> Affine:
        return Affine(self[f"{name}.weight"], self[f"{name}.bias"])


class TokenScaledGraph(Graph):
    """Scales each token apart: a few are hundreds of times larger, and a shared scale would round the rest away."""

    def linear(self, value: Value, layer: Affine, *, quantized: bool) -> Value:
        if not quantized:
            return super().linear(value, layer, quantized=False)
        sizes = self.op("Add", self.op("ReduceMax", self.op("Abs", value), [-1]), EPSILON)
        unbiased = layer._replace(bias=np.zeros_like(layer.bias))
        scaled = super().linear(self.op("Div", value, sizes), unbiased, quantized=True)
        return self.op("Add", self.op("Mul", scaled, sizes), layer.bias)


def _encode(graph: Graph, tokens: Value, weights: _Weights, quantized: bool) -> Value:
    names = {
        "attention_norm": "layer_norm1",
        "query": "self_attn.q_proj",
        "key": "self_attn.k_proj",
        "value": "self_attn.v_proj",
        "mix": "self_attn.out_proj",
        "feed_norm": "layer_norm2",
        "widen": "mlp.fc1",
        "narrow": "mlp.fc2",
    }
    for number in range(LAYERS):
        layers = {role: weights.layer(f"encoder.layers.{number}.{name}") for role, name in names.items()}
        block = Block(**layers, heads=HEADS, epsilon=EPSILON, activation=ACTIVATION)  # type: ignore[arg-type]
        tokens = feed(graph, attend(graph, tokens, block, quantized=quantized), block, quantized=quantized)
    return tokens


def _probe_layers(weights: _Weights) -> list[Affine]:
    """The query, key and value layers of the attention that pools an image."""
    packed = (np.split(weights[f"head.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
    return [Affine(*layer) for layer in zip(*packed, strict=True)]


def build_image_tower(file: Path, *, quantized: bool) -> bytes:
    """A graph that gives (patches, width) `tokens`, and the (heads, patches) `attention` that the model pays them."""
    weights, graph = _Weights(file, "vision_model"), TokenScaledGraph()
    projection = weights.layer("embeddings.patch_embedding")
    width, _, _, side = projection.weight.shape
    pixels = graph.input("pixels", np.uint8, ["rows", side, "columns", side, 3])
    patches = embed_patches(graph, pixels, projection, PIXEL_MEAN, PIXEL_DEVIATION)
    tokens = _encode(
        graph, graph.op("Add", patches, weights["embeddings.position_embedding.weight"]), weights, quantized
    )
    tokens = graph.op("Squeeze", graph.normalize(tokens, weights.layer("post_layernorm"), EPSILON), [0])
    # The query is a constant, so each head's logits are one direction among the tokens. The key's bias cancels.
    query, key, _ = _probe_layers(weights)
    probe = (query.weight @ weights["head.probe"].ravel() + query.bias) / np.sqrt(width / HEADS)
    directions = (probe[:, None] * key.weight).reshape(HEADS, -1, width).sum(axis=1)
    return graph.serialize(tokens=tokens, attention=graph.op("Softmax", graph.op("Gemm", directions, tokens, transB=1)))


def build_head(file: Path) -> bytes:
    """A graph from (heads, n, width) weighted `means` of tokens to n `pooled` vectors, which are linear in them.

    The first `finished` also pass through the head's MLP, to give the model's own `embeddings`.
    Never quantized, so that no region's vector depends on another's.
    """
    weights, graph = _Weights(file, "vision_model"), Graph()
    *_, value = _probe_layers(weights)
    width = len(value.bias)
    means = graph.input("means", np.float32, [HEADS, "n", width])
    by_head = graph.op("MatMul", means, value.weight.reshape(HEADS, -1, width).transpose(0, 2, 1))
    values = graph.op(
        "Add", graph.op("Reshape", graph.op("Transpose", by_head, perm=[1, 0, 2]), [-1, width]), value.bias
    )
    pooled = graph.linear(values, weights.layer("head.attention.out_proj"), quantized=False)
    first = graph.op("Slice", pooled, [0], graph.input("finished", np.int64, [1]))
    normed = graph.normalize(first, weights.layer("head.layernorm"), EPSILON)
    wide = graph.op(ACTIVATION, graph.linear(normed, weights.layer("head.mlp.fc1"), quantized=False))
    narrow = graph.linear(wide, weights.layer("head.mlp.fc2"), quantized=False)
    return graph.serialize(embeddings=graph.op("Add", first, narrow), pooled=pooled)


def build_text_tower(file: Path, *, quantized: bool) -> bytes:
    """A graph from one padded text's (1, length) `ids` to its (1, width) `embedding`."""
    weights, graph = _Weights(file, "text_model"), TokenScaledGraph()
    positions = weights["embeddings.position_embedding.weight"]
    ids = graph.input("ids", np.int64, [1, len(positions)])
    # The vocabulary is 786 MB as floats, and a quarter of that with a scale for each token.
    vocabulary = weights["embeddings.token_embedding.weight"]
    scales = (np.maximum(vocabulary.max(axis=1), -vocabulary.min(axis=1))[:, None] + 1e-12) / _INT8_STEPS
    vocabulary = np.rint(np.divide(vocabulary, scales, out=vocabulary), out=vocabulary).astype(np.int8)
    words = graph.op("CastLike", graph.op("Gather", vocabulary, ids), np.float32(0))
    words = graph.op("Mul", words, graph.op("Gather", scales, ids))
    tokens = _encode(graph, graph.op("Add", words, positions), weights, quantized)
    last = graph.normalize(graph.op("Gather", tokens, -1, axis=1), weights.layer("final_layer_norm"), EPSILON)
    return graph.serialize(embedding=graph.linear(last, weights.layer("head"), quantized=False))
