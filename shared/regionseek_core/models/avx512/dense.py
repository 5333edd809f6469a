"""A linear layer outside a transformer's blocks, in bfloat16."""

import numpy as np

from regionseek_core.compiled import reproducible_kernel
from regionseek_core.features import Floats
from regionseek_core.models.avx512.lanes import LANES
from regionseek_core.models.avx512.layers import Linear, Work, add_outputs, new_work, take
from regionseek_core.models.avx512.packing import pack_layer, unpack_layer
from regionseek_core.models.avx512.products import multiply
from regionseek_core.models.transformer import Affine


class KernelDense:
    def __init__(self, layer: Affine) -> None:
        self._inputs = layer.weight.shape[1]
        self._padding = (0, 0), (0, -self._inputs % LANES)
        self._layer = unpack_layer(*pack_layer(Affine(np.pad(layer.weight, self._padding), layer.bias), exact=True))

    def __call__(self, inputs: Floats) -> Floats:
        if inputs.shape[1:] != (self._inputs,):
            raise ValueError(f"The layer cannot take inputs of shape {inputs.shape}.")
        outputs = np.zeros((len(inputs), self._layer.terms.shape[1]), np.float32)
        padded = np.pad(inputs, self._padding) if self._inputs % LANES else inputs
        _apply(np.ascontiguousarray(padded, np.float32), self._layer, new_work(*outputs.shape), outputs)
        return outputs


@reproducible_kernel
def _apply(inputs: Floats, layer: Linear, work: Work, outputs: Floats) -> None:
    for row in range(len(inputs)):
        take(inputs, row, inputs.shape[1], layer, work, row)
    multiply(work.rows, layer.panels, work.sums, layer.quantized)
    for row in range(len(inputs)):
        add_outputs(outputs, row, layer, work)
