"""The outline of the thing that each region is a part of, so that a matched wheel shows the whole car."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from regionseek_core.features import Floats
from regionseek_core.fields.token_regions import largest_pieces
from regionseek_core.vectors import unit

CONTEXT = 0.55  # the share of the picture's mean vector that is taken out before regions are compared
SAME_THING = 0.4  # the affinity above which a region is part of a thing
SUBJECT = 0.6  # affinity gained per unit of cosine by which a region is nearer the class token than the thing is
BORDER = 1.0  # affinity lost per unit by which a region's share of the picture's border exceeds its share of the area
TRIMMED, MARGIN = 0.02, 0.03  # a box leaves out this share of its edge energy on each side, then grows by this share

_EDGE_PIXELS = 7  # along a patch's side
_EDGE_FLOOR, _EDGE_CEILING, _EDGE_POWER = 0.5, 20.0, 1.5  # floor and ceiling in grey levels per pixel


def edge_strengths(picture: Image.Image, rows: int, columns: int) -> Floats:
    """(rows, columns) each patch's mean gradient. A thing's tokens spill into flat sky, but its edges do not."""
    size = (columns * _EDGE_PIXELS, rows * _EDGE_PIXELS)
    grey = np.asarray(picture.convert("L").resize(size, Image.Resampling.BILINEAR, reducing_gap=2), np.float32)
    down, across = np.gradient(grey)
    means = np.sqrt(down * down + across * across).reshape(rows, _EDGE_PIXELS, columns, _EDGE_PIXELS).mean(axis=(1, 3))
    return np.minimum(means + np.float32(_EDGE_FLOOR), np.float32(_EDGE_CEILING))


def outlines(
    members: Floats, salience: Floats, edges: Floats, fields: Sequence[Floats]
) -> tuple[NDArray[np.bool_], Floats]:
    """Masks and (regions, 4) boxes, for (regions, rows, columns) members that partition the picture.

    `salience` is each region's cosine to the class token, and `fields` holds each model's region embeddings.
    """
    areas = members.mean(axis=(1, 2))
    distinct = [unit(vectors - CONTEXT * (areas @ vectors)) for vectors in fields]
    cosines = np.mean([vectors @ vectors.T for vectors in distinct], axis=0)
    # A region's thing is the blend of the regions like it, in which those with more detail count more.
    blends = (cosines > SAME_THING) * (members * edges).mean(axis=(1, 2)) / areas
    affinities = blends @ cosines
    affinities /= np.sqrt(np.maximum((affinities * blends).sum(axis=1, keepdims=True), 1e-12))
    blends /= np.maximum(blends.sum(axis=1, keepdims=True), 1e-12)
    on_border = members.sum(axis=(1, 2)) - members[:, 1:-1, 1:-1].sum(axis=(1, 2))
    affinities += SUBJECT * (salience - (blends @ salience)[:, None]) - BORDER * (on_border / on_border.sum() - areas)
    masks = largest_pieces(members.argmax(axis=0), (affinities > SAME_THING) | np.eye(len(areas), dtype=bool))
    energy = masks * edges**_EDGE_POWER
    (top, bottom), (left, right) = _span(energy.sum(axis=2)), _span(energy.sum(axis=1))
    return masks, np.stack([left, top, right, bottom], axis=1).astype(np.float32)


def _span(energy: Floats) -> tuple[Floats, Floats]:
    """Where each row of (regions, cells) energy begins and ends, as fractions that may fall inside a cell."""
    shares = energy / energy.sum(axis=1, keepdims=True)
    before = shares.cumsum(axis=1) - shares
    start, end = (
        np.clip((quantile - before) / np.maximum(shares, 1e-9), 0, 1).mean(axis=1)
        for quantile in (TRIMMED, 1 - TRIMMED)
    )
    margin = MARGIN * (end - start)
    return np.maximum(start - margin, 0), np.minimum(end + margin, 1)
