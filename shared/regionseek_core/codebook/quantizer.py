"""Training the product quantizer that a vector index codes its vectors with."""

import faiss
import numpy as np

from regionseek_core.codebook.partition import nearest
from regionseek_core.features import Arrays, Floats
from regionseek_core.vectors import unit

BITS = 4
DIMENSIONS_PER_CODE = 2
INDEXED_DIMENSIONS = 192  # a projection's later axes vary little, and only the exact scoring reads them
_TRAINING_VECTORS, _TRAINING_ITERATIONS = 4_096, 10


def leading(vectors: Floats, dimensions: int = INDEXED_DIMENSIONS) -> Floats:
    """The part of projected vectors that an index holds, at unit length."""
    return unit(vectors[:, :dimensions])


def train_quantizer(vectors: Floats, centres: Floats) -> Arrays:
    dimensions, some = vectors.shape[1], np.ascontiguousarray(vectors[:: max(1, len(vectors) // _TRAINING_VECTORS)])
    codes = faiss.ProductQuantizer(dimensions, dimensions // DIMENSIONS_PER_CODE, BITS)
    codes.cp.min_points_per_centroid, codes.cp.niter = 1, _TRAINING_ITERATIONS
    codes.train(some - centres[nearest(some, centres)])
    return {"centres": centres, "codes": faiss.vector_to_array(codes.centroids)}
