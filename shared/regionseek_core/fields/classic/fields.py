"""The three classic fields. OpenCV and PyWavelets are imported only when one is loaded."""

from regionseek_core.fields.classic.dictionary import terms_of
from regionseek_core.fields.field import Encoder, Field, Segmenter
from regionseek_core.models.options import ModelOptions


def _load_drm(options: ModelOptions) -> Encoder[Segmenter]:
    from regionseek_core.fields.classic.drm_regions import DrmAnalysis
    from regionseek_core.fields.classic.encoder import ClassicEncoder

    return ClassicEncoder(DrmAnalysis)


def _load_firm(options: ModelOptions) -> Encoder[Segmenter]:
    from regionseek_core.fields.classic.encoder import ClassicEncoder
    from regionseek_core.fields.classic.firm_regions import FirmAnalysis

    return ClassicEncoder(FirmAnalysis)


def _load_irurf(options: ModelOptions) -> Encoder[Segmenter]:
    from regionseek_core.fields.classic.encoder import ClassicEncoder
    from regionseek_core.fields.classic.lohr import IrurfAnalysis

    return ClassicEncoder(IrurfAnalysis)


DRM_FIELD = Field("classic-drm", _load_drm)
FIRM_FIELD = Field("classic-firm", _load_firm)
IRURF_FIELD = Field("classic-irurf", _load_irurf, terms=terms_of)
