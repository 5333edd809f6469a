"""Writing an ONNX graph one operator at a time."""

from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

from regionseek_core.models.transformer import EPSILON, Affine, quantize

Value = str
"""The name of a tensor in the graph."""

_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "FastGelu", "Gelu", "MultiHeadAttention", "QuickGelu"}
_OPSETS = [helper.make_opsetid("", 18), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
_IR_VERSION = 8

# Without VNNI, x86 adds two uint8 × int8 products in 16 bits. 2 × 255 × 64 still fits, so all CPUs get the same sums.
WEIGHT_LIMIT = 64


class Graph:
    def __init__(self, precision: str = "float32", *, scales_tokens: bool = False) -> None:
        """`precision` is that of the linear layers. `scales_tokens` gives each token its own scale in `int8`."""
        self.precision, self._scales_tokens = precision, scales_tokens
        self._names = (f"t{number}" for number in count())
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, dtype: DTypeLike, shape: list[int | str]) -> Value:
        self._inputs.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
        )
        return name

    def op(self, operator: str, *inputs: Value | ArrayLike, **attributes: Any) -> Value:
        """Add an operator and name its result. An input that is no name becomes a constant."""
        return self.ops(operator, 1, *inputs, **attributes)[0]

    def ops(self, operator: str, results: int, *inputs: Value | ArrayLike, **attributes: Any) -> list[Value]:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        outputs = [next(self._names) for _ in range(results)]
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def linear(self, value: Value, layer: Affine, *, exact: bool = False) -> Value:
        """In `int8` and not `exact`, weights have a scale per output, and the input is scaled to uint8 in each run."""
        if exact or self.precision != "int8":
            kind = np.float16 if self.precision == "float16" else np.float32
            return self.op("Add", self.op("MatMul", value, layer.weight.T.astype(kind)), layer.bias.astype(kind))
        weights, scales = quantize(layer.weight, WEIGHT_LIMIT)
        if not self._scales_tokens:
            return self.op("DynamicQuantizeMatMul", value, weights.T, scales, "", layer.bias)
        sizes = self.op("Add", self.op("ReduceMax", self.op("Abs", value), [-1]), np.float32(EPSILON))
        scaled = self.op("DynamicQuantizeMatMul", self.op("Div", value, sizes), weights.T, scales)
        return self.op("Add", self.op("Mul", scaled, sizes), layer.bias)

    def narrowed(self, value: Value) -> Value:
        """Float32 in the type that linear layers take."""
        return self.op("Cast", value, to=onnx.TensorProto.FLOAT16) if self.precision == "float16" else value

    def widened(self, value: Value) -> Value:
        return self.op("Cast", value, to=onnx.TensorProto.FLOAT) if self.precision == "float16" else value

    def normalize(self, value: Value, layer: Affine) -> Value:
        return self.op("LayerNormalization", value, layer.weight, layer.bias, epsilon=EPSILON)

    def serialize(self, **outputs: Value) -> bytes:
        nodes = [*self._nodes, *(helper.make_node("Identity", [value], [name]) for name, value in outputs.items())]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(nodes, "regionseek", self._inputs, results, self._constants)
        return helper.make_model(graph, opset_imports=_OPSETS, ir_version=_IR_VERSION).SerializeToString()

    def _constant(self, value: ArrayLike) -> Value:
        name = next(self._names)
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
