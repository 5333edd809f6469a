"""The default profile. DINOv2 knows shape and draws the regions, and SigLIP 2 knows brands, products and words."""

from dataclasses import replace

from regionseek_core.codebook.projection import Projected
from regionseek_core.fields.dinov2 import DINOV2_FIELD
from regionseek_core.fields.siglip2 import SIGLIP2_FIELD, WIDTH
from regionseek_core.profiles.profile import Profile

HYBRID = Profile("hybrid", "1", (DINOV2_FIELD, replace(SIGLIP2_FIELD, projected=Projected(WIDTH, 256, whiten=False))))
