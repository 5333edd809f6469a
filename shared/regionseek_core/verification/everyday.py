"""What SigLIP 2 makes of everyday photos: their mean, and their commonest subjects.

Centring on the mean leaves what is particular to a picture. A query that resembles a common subject needs a closer
match to count as the very same thing. Both are fixed, so that they hold in a collection of any size and no codebook
changes them. `tools/train_everyday.py` makes the file.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from regionseek_core.features import Floats

FILE = Path(__file__).with_name("everyday.npy")
_NEAREST = 3


class Everyday(NamedTuple):
    whole: Floats  # the mean global embedding
    window: Floats
    region: Floats
    subjects: Floats  # (subjects, width) centred, at unit length

    def commonness(self, subject: Floats) -> float:
        """A centred unit vector's mean cosine with the common subjects that are nearest to it."""
        return float(np.sort(self.subjects @ subject)[-_NEAREST:].mean())


@cache
def everyday() -> Everyday:
    rows = np.load(FILE).astype(np.float32)
    return Everyday(rows[0], rows[1], rows[2], rows[3:])
