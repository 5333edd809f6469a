"""What a field provides. A field is one model's view of every image in a collection.

A profile's first field also divides the image into regions. Its other fields embed those same regions.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from regionseek_core.codebook.projection import Projected
from regionseek_core.features import GLOBAL, REGIONS, Arrays, Features, Floats, Ints
from regionseek_core.models.options import ModelOptions


@dataclass(frozen=True)
class Segmentation:
    """An image's regions: where in the upright image each lies, and the first field's embeddings of them."""

    features: Features
    boxes: Floats  # (regions, 4) left, top, right, bottom, as fractions
    masks: NDArray[np.bool_]  # (regions, rows, columns) on a coarse grid that spans the image; may overlap
    shares: Floats | None = None  # like `masks`: how much each cell counts in a region's embedding. None: the masks.
    extra: Arrays = field(default_factory=dict)  # whatever else the first field stores
    # Draws better masks and boxes, given the region embeddings of the profile's later fields.
    redraw: Callable[[Sequence[Floats]], tuple[NDArray[np.bool_], Floats]] | None = None

    def pooling_weights(self) -> Floats:
        return self.masks.astype(np.float32) if self.shares is None else self.shares

    def arrays(self) -> Arrays:
        return {GLOBAL: self.features.global_embedding, REGIONS: self.features.regions} | self.extra


class Segmenter(Protocol):
    """A first field's pass over one picture. It is the costly step, and can be kept to answer several queries."""

    def segment(self) -> Segmentation:
        """The picture as it is stored in a collection."""

    def query(self, boxes: Floats) -> Segmentation:
        """The picture as a query: one region for each of the (n, 4) boxes, or its own regions when n is 0."""


class Pooler(Protocol):
    """A later field's pass over one picture."""

    def pool(self, regions: Segmentation, boxed: bool) -> Arrays:
        """This field's arrays for the regions, which are a query's boxes if `boxed`."""


class Encoder[Analysis](Protocol):
    """A loaded model. Calls may run together, and each uses one core."""

    def analyse(self, picture: Image) -> Analysis:
        """Run the model on an upright sRGB picture of any size from 1 × 1."""


@runtime_checkable
class RecallingEncoder[Analysis](Protocol):
    """An encoder whose pass can be kept, closely enough for boxes that are drawn on the picture later."""

    def keep(self, analysis: Analysis, stored: Arrays) -> Arrays:
        """`stored` holds the arrays that the field has for the picture."""

    def recall(self, picture: Image, kept: Arrays) -> Analysis: ...


@runtime_checkable
class TextEncoder(Protocol):
    def embed_text(self, text: str) -> Floats:
        """A vector whose inner product with one of the field's image embeddings says how well the words fit."""


@dataclass(frozen=True)
class Field[Analysis]:
    name: str
    load: Callable[[ModelOptions], Encoder[Analysis]]  # raises ModelUnavailable
    # Set for deep embeddings, which are stored as float16, projected, and indexed as int8. A first field without it
    # is compared as it is. A later field without it, such as keypoints, holds no vectors for methods to score.
    projected: Projected | None = None
    reads_text: bool = False  # its encoder is a TextEncoder
    text_threshold: float = 0.15  # the score of words at which an image is as likely to show them as not
    terms: Callable[[Floats], Ints] | None = None  # each region's dictionary term; otherwise its cluster serves
