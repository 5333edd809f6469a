"""HDR and wide gamuts in AVIF, HEIC and JPEG XL files, which name their colours by video's codes (ITU-T H.273)."""

import re
import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Light = NDArray[np.floating]  # linear, with a sheet of white paper at 1
Chromaticity = tuple[float, float]  # CIE x and y

D65 = (0.3127, 0.3290)
SRGB_PRIMARIES = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
P3_PRIMARIES = ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
BT2020_PRIMARIES = ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046))

_HEADER_BYTES = 65536
_COLOUR_BOX = re.compile(rb"colr(?:nclx(....)|prof|rICC)", re.DOTALL)
_PRIMARIES = {9: BT2020_PRIMARIES, 11: P3_PRIMARIES, 12: P3_PRIMARIES}
_WHITE_NITS = 203  # ITU-R BT.2408
_HLG_WHITE = 0.265  # the light that a signal of 75% stands for
_KNEE = 0.6  # brighter HDR light is squeezed into what is left below white


class Encoding(NamedTuple):
    """How signals stand for colours. The defaults are sRGB's."""

    primaries: tuple[Chromaticity, ...] = SRGB_PRIMARIES
    transfer: int = 0  # the code of an HDR curve; any other stands for sRGB's curve
    gamma: float | None = None  # a plain power instead


LINEAR = Encoding(gamma=1)


def heif_encoding(data: bytes) -> Encoding | None:
    """What the first colour box of an AVIF or HEIC file names."""
    box = _COLOUR_BOX.search(data, 0, _HEADER_BYTES)
    if not box or not box[1]:
        return None
    return encoding_of(*struct.unpack(">HH", box[1]))


def encoding_of(primaries: int, transfer: int) -> Encoding:
    return Encoding(_PRIMARIES.get(primaries, SRGB_PRIMARIES), transfer=transfer)


def to_srgb(image: Image.Image, encoding: Encoding) -> Image.Image:
    """Convert a picture of mode "RGB"."""
    hdr_curve = HDR_CURVES.get(encoding.transfer)
    if not hdr_curve and encoding._replace(transfer=0) == Encoding():
        return image
    signals = np.linspace(0, 1, 256)
    curve = signals**encoding.gamma if encoding.gamma else (hdr_curve or _srgb_light)(signals)
    matrix = np.linalg.solve(_to_xyz(Encoding()), _to_xyz(encoding)).astype(np.float32)
    light = np.maximum(curve.astype(np.float32)[np.asarray(image)] @ matrix.T, 0)
    if hdr_curve:
        light = np.where(light < _KNEE, light, _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE)))
    signal = np.where(light < 0.0031308, 12.92 * light, 1.055 * np.minimum(light, 1) ** (1 / 2.4) - 0.055)
    return Image.fromarray((255 * signal + 0.5).astype(np.uint8))


def _to_xyz(encoding: Encoding) -> NDArray[np.floating]:
    """The matrix from linear RGB to CIE XYZ, up to a scale that all encodings share."""
    points = np.array([(x, y, 1 - x - y) for x, y in (*encoding.primaries, D65)]).T
    primaries, white = points[:, :3], points[:, 3]
    return primaries * np.linalg.solve(primaries, white)


def _srgb_light(signal: Light) -> Light:
    return np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _pq_light(signal: Light) -> Light:
    """SMPTE ST 2084."""
    root = signal ** (1 / 78.84375)
    return 10_000 / _WHITE_NITS * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)


def _hlg_light(signal: Light) -> Light:
    """ITU-R BT.2100."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, bright) / _HLG_WHITE


HDR_CURVES = {16: _pq_light, 18: _hlg_light}
