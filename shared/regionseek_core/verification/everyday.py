"""What is fixed about SigLIP 2's embeddings, so that it holds in a collection of any size and no codebook changes it.

Centring on the mean of everyday photos leaves what is particular to a picture. Damping the directions of context (a
white ground, a shelf, a hand) leaves what is particular to the thing. A query that resembles one of the commonest
subjects needs a closer match to count as the very same. `tools/train_{everyday,contexts}.py` make the files.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from regionseek_core.features import Floats
from regionseek_core.vectors import unit

FILE, CONTEXTS_FILE = (Path(__file__).with_name(name) for name in ("everyday.npy", "contexts.npy"))
_NEAREST = 3
_RARE, _COMMON = 0.27, 0.4


class Everyday(NamedTuple):
    whole: Floats  # the mean global embedding
    window: Floats
    region: Floats
    subjects: Floats  # (subjects, width) as `particular` gives them
    contexts: Floats  # (directions, width) orthogonal; the square of a length is the share that is taken away

    def particular(self, vectors: Floats, mean: Floats) -> Floats:
        """Centred, without context, and at unit length. It overwrites the vectors."""
        flat = vectors.reshape(-1, len(mean))
        flat *= _inverse_lengths(flat)
        flat -= mean
        flat -= flat @ self.contexts.T @ self.contexts
        flat *= _inverse_lengths(flat)
        return flat.reshape(vectors.shape)

    def commonness(self, views: Floats) -> float:
        """For `particular` views of one thing: its mean cosine with the common subjects that are nearest to it."""
        return float(np.sort(self.subjects @ unit(views.sum(axis=0)))[-_NEAREST:].mean())


def by_rarity(commonness: float | None, rare: int, common: int) -> int:
    """A count that slides from a rare subject's, such as a logo's, to a common one's, such as a dog's."""
    return common if commonness is None else round(float(np.interp(commonness, (_RARE, _COMMON), (rare, common))))


def _inverse_lengths(vectors: Floats) -> Floats:
    return 1 / np.sqrt(np.vecdot(vectors, vectors) + np.float32(1e-12))[:, None]


@cache
def everyday() -> Everyday:
    rows, contexts = (np.load(file).astype(np.float32, order="C") for file in (FILE, CONTEXTS_FILE))
    return Everyday(rows[0], rows[1], rows[2], unit(rows[3:] - rows[3:] @ contexts.T @ contexts), contexts)
