"""The one interface through which pictures are embedded."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from PIL.Image import Image

from regionseek_core.profiles.profile import Profile


class EmbeddedImage(NamedTuple):
    """An image's embeddings and regions, in the form in which they are stored."""

    layout: bytes  # each region's box and area
    features: bytes  # every field's arrays
    masks: bytes  # one PNG that holds each region's mask
    tokens: bytes = b""  # what spares a box on the image a pass through the models; a profile may keep none


class Embedder(Protocol):
    def load(self, profile: Profile) -> None:
        """Load the profile's models, unless they are loaded already. Raises ModelUnavailable."""

    def embed_images(self, profile: Profile, pictures: Sequence[Image]) -> list[EmbeddedImage]:
        """Embed a batch of upright sRGB pictures. No result depends on the other pictures in the batch."""
