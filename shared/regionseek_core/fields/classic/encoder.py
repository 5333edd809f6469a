"""The encoder of a classic field."""

from collections.abc import Callable

import cv2
from PIL.Image import Image

from regionseek_core.fields.classic.canvas import Pixels, working_pixels
from regionseek_core.fields.field import Segmenter


class ClassicEncoder:
    def __init__(self, analysis: Callable[[Pixels], Segmenter]) -> None:
        cv2.setNumThreads(0)  # callers spread pictures over the cores
        self._analysis = analysis

    def analyse(self, picture: Image) -> Segmenter:
        return self._analysis(working_pixels(picture))
