"""Approximate search in FAISS: clusters narrow it, and 4-bit codes of the offsets from their centres rank the rest.

Vectors have unit length, so distance orders them as the inner product does. It is used because its error shrinks as a
vector nears the query, which is where the order matters.
"""

from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from regionseek_core.codebook.quantizer import BITS, DIMENSIONS_PER_CODE, leading
from regionseek_core.features import Arrays, Floats, Ints


class VectorIndex:
    """Maps vectors to rows. Nothing is removed: a reader skips dead rows. Searches may run together, changes alone."""

    def __init__(self, index: Any) -> None:
        self._index = index
        self.clusters: int = index.nlist
        self.size: int = index.ntotal

    @classmethod
    def empty(cls, quantizer: Arrays) -> VectorIndex:
        count, dimensions = quantizer["centres"].shape
        coarse = faiss.IndexFlatL2(dimensions)
        coarse.add(quantizer["centres"])
        index = faiss.IndexIVFPQFastScan(coarse, dimensions, count, dimensions // DIMENSIONS_PER_CODE, BITS)
        index.by_residual = True
        faiss.copy_array_to_vector(quantizer["codes"], index.pq.centroids)
        index.is_trained = True
        index.precompute_table()
        return cls(index)

    @classmethod
    def from_array(cls, saved: NDArray[np.uint8]) -> VectorIndex:
        return cls(faiss.deserialize_index(saved))

    def array(self) -> NDArray[np.uint8]:
        return faiss.serialize_index(self._index)

    def add(self, vectors: Floats, rows: Ints) -> None:
        faiss.omp_set_num_threads(1)
        self._index.add_with_ids(leading(vectors, self._index.d), rows)
        self.size += len(rows)

    def search(
        self, probes: Floats, count: int, clusters: int, allowed: NDArray[np.uint8] | None
    ) -> tuple[Floats, Ints]:
        """(probes, count) squared distances and rows, nearest first; a row is -1 where the clusters ran out.

        `allowed` has a bit for each row.
        """
        faiss.omp_set_num_threads(1)
        options = faiss.SearchParametersIVF()
        options.nprobe = min(clusters, self.clusters)
        if allowed is not None:
            options.sel = selector = faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))  # noqa: F841
        return self._index.search(leading(probes, self._index.d), count, params=options)

    def cluster_mates(self, vectors: Floats) -> Ints:
        """The rows with a vector in the same cluster as one of these."""
        faiss.omp_set_num_threads(1)
        lists, found = self._index.invlists, [np.empty(0, np.int64)]
        for cluster in set(self._index.quantizer.search(leading(vectors, self._index.d), 1)[1][:, 0].tolist()):
            if size := lists.list_size(cluster):
                found.append(faiss.rev_swig_ptr(lists.get_ids(cluster), size))
        return np.concatenate(found)
