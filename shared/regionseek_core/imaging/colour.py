"""From any of Pillow's 8-bit modes, any colour profile and any transparency to opaque sRGB."""

from functools import cache, lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms, ImageFilter

from regionseek_core.imaging import video_colour

PLAIN_MODES = ("RGB", "L", "CMYK")
"""Opaque and of 8 bits a channel: the modes that can be resampled as they are."""

MAX_PROFILE_BYTES = 8 * 1024 * 1024  # the cache keeps them

Profile = bytes | video_colour.Encoding | None
"""An ICC profile, or colours that are named by codes. None stands for sRGB."""

_CACHED_PROFILES = 16
_PROBE_LEVELS = np.linspace(0, 255, 9).astype(np.uint8)
_WHITE, _GREY, _CHARCOAL = 255, 128, 32  # the grounds
_NEARLY_WHITE, _NEARLY_BLACK = 215, 80  # a colour whose channels are all beyond these is lost on white, or on charcoal
_LOST_OUTLINE, _LOST_AREA = 0.2, 0.03  # shares of the artwork
_FRINGE = 2  # pixels


def to_eight_bits(image: Image.Image) -> Image.Image:
    """The picture in one of PLAIN_MODES, or in RGBA or LA if it has transparency."""
    if image.mode == "LAB":
        return _lab_transform().apply(image)
    grey = image.mode in ("1", "L", "LA")
    if image.has_transparency_data:
        return image.convert("LA" if grey else "RGBA")
    return image if image.mode in PLAIN_MODES else image.convert("L" if grey else "RGB")


def to_srgb(image: Image.Image, profile: Profile) -> Image.Image:
    """Apply the profile to a result of `to_eight_bits`, and lay that over a ground on which it shows."""
    alpha = image.getchannel("A") if image.mode in ("RGBA", "LA") else None
    if alpha is not None:
        image = image.convert(image.mode.removesuffix("A"))
    if isinstance(profile, bytes) and len(profile) <= MAX_PROFILE_BYTES and (found := _transform(profile, image.mode)):
        image = found.apply(image)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    if isinstance(profile, video_colour.Encoding):
        image = video_colour.to_srgb(image, profile)
    if alpha is None or alpha.getextrema()[0] == 255:
        return image
    return Image.composite(image, Image.new("RGB", image.size, (_ground(image, alpha),) * 3), alpha)


def _ground(image: Image.Image, alpha: Image.Image) -> int:
    """White, unless the artwork would lose its shape on white. Then charcoal, or grey if it has dark parts too.

    Both its outline and its area must be partly white, since white inside a dark outline shows well on white. White
    that lies close to another colour does not count: it is the fringe of something cut out from a white page.
    """
    red, green, blue = (np.asarray(channel) for channel in image.split())
    opacity = np.asarray(alpha).astype(np.int16)
    around = np.pad(opacity, 1, mode="edge")
    least_near = np.minimum.reduce([around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]])
    outline = np.maximum(opacity - least_near, 0)
    light = np.minimum(np.minimum(red, green), blue) >= _NEARLY_WHITE
    coloured = Image.fromarray(~light & (opacity > opacity.max() // 2)).convert("L")
    lost = light & (np.asarray(coloured.filter(ImageFilter.BoxBlur(_FRINGE))) == 0)
    if outline[lost].sum() <= _LOST_OUTLINE * outline.sum() or opacity[lost].sum() <= _LOST_AREA * opacity.sum():
        return _WHITE
    dark = np.maximum(np.maximum(red, green), blue) <= _NEARLY_BLACK
    return _GREY if outline[dark].sum() > _LOST_AREA * outline.sum() else _CHARCOAL


@cache
def _lab_transform() -> ImageCms.ImageCmsTransform:
    lab, srgb = ImageCms.createProfile("LAB"), ImageCms.createProfile("sRGB")
    return ImageCms.buildTransform(lab, srgb, "LAB", "RGB", flags=ImageCms.Flags.NOCACHE)


@lru_cache(_CACHED_PROFILES)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if the profile is broken, is for another mode, or is sRGB under any of its many names."""
    srgb = ImageCms.createProfile("sRGB")
    try:
        # Without its one-pixel cache, a transform may be shared by threads.
        transform = ImageCms.buildTransform(BytesIO(profile), srgb, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        probe = np.stack(np.meshgrid(*[_PROBE_LEVELS] * 3), axis=-1).reshape(1, -1, 3)
        if np.abs(np.asarray(transform.apply(Image.fromarray(probe)), dtype=int) - probe).max() <= 1:
            return None
    return transform
