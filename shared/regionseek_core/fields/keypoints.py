"""The field of keypoints, which show where the very same thing lies. It needs no model."""

from dataclasses import dataclass

from PIL.Image import Image

from regionseek_core.features import Arrays, grouped
from regionseek_core.fields.field import Field, Pooler, Segmentation
from regionseek_core.keypoints.extraction import extract
from regionseek_core.keypoints.stored import KEYPOINTS
from regionseek_core.models.options import ModelOptions


@dataclass(frozen=True)
class _Analysis:
    picture: Image

    def pool(self, regions: Segmentation, boxed: bool) -> Arrays:
        """Each box has keypoints of its own, so that a small one gets as many as a whole picture."""
        if not boxed:
            return extract(self.picture)._asdict()
        return grouped(**{str(n): extract(self.picture, box)._asdict() for n, box in enumerate(regions.boxes)})


class _Encoder:
    def __init__(self, options: ModelOptions) -> None:
        """There is nothing to load."""

    def analyse(self, picture: Image) -> _Analysis:
        return _Analysis(picture)


KEYPOINTS_FIELD: Field[Pooler] = Field(KEYPOINTS, _Encoder)
