"""The default profile. DINOv2 knows shape and draws the regions, and SigLIP 2 knows brands, products and words."""

from dataclasses import replace

from regionseek_core.codebook.projection import Projected
from regionseek_core.fields import dinov2, siglip2
from regionseek_core.fields.keypoints import KEYPOINTS_FIELD
from regionseek_core.profiles.profile import Profile

_DINOV2 = replace(dinov2.DINOV2_FIELD, projected=Projected(dinov2.WIDTH, dimensions=96, weight=0.4))
_SIGLIP2 = replace(
    siglip2.SIGLIP2_FIELD, projected=Projected(siglip2.WIDTH, dimensions=384, weight=0.6), text_threshold=0.155
)

HYBRID = Profile("hybrid", "1", (_DINOV2, _SIGLIP2, KEYPOINTS_FIELD))
