"""What a collection learns about itself without labels: for each vector field, a projection and clusters."""

from collections.abc import Mapping
from typing import NamedTuple

from regionseek_core.codebook.projection import FieldProjection, Projected, Projection
from regionseek_core.features import Arrays, Floats, grouped, within

Shapes = Mapping[str, Projected | None]
"""A profile's vector fields by name. None stands for a classic field, whose features are compared as they are."""


class FieldCodebook(NamedTuple):
    projection: FieldProjection
    centres: Floats  # (clusters, dimensions) of the projected regions
    quantizers: Arrays  # what the vector indexes of a deep field are built from


class Codebook:
    """One without fields serves a collection that is too small to learn from."""

    def __init__(self, shapes: Shapes, fields: Mapping[str, FieldCodebook] | None = None) -> None:
        self.fields = fields = fields or {}
        deep = {name: shape for name, shape in shapes.items() if shape}
        self.projection = Projection(deep, {name: fields[name].projection for name in deep if fields})

    @property
    def clusters(self) -> int:
        """Of the first field."""
        return next((len(field.centres) for field in self.fields.values()), 0)

    def arrays(self) -> Arrays:
        def flat(field: FieldCodebook) -> Arrays:
            return {"centres": field.centres} | grouped(projection=field.projection.arrays, quantizers=field.quantizers)

        return grouped(**{name: flat(field) for name, field in self.fields.items()})

    @classmethod
    def from_arrays(cls, shapes: Shapes, arrays: Arrays) -> Codebook:
        def field(own: Arrays) -> FieldCodebook:
            return FieldCodebook(FieldProjection(within(own, "projection")), own["centres"], within(own, "quantizers"))

        return cls(shapes, {name: field(within(arrays, name)) for name in shapes})
