"""Unicode normalisation, which makes text that looks the same compare equal."""

import re
import unicodedata
from itertools import groupby

_LONG_RUN = re.compile(r"[^\w\x00-\x7f]{64,}")  # includes every long run of combining marks


def normalised(text: str) -> str:
    """The composed form (NFC), in which "é" is one code point however it was typed."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _LONG_RUN.sub(_in_canonical_order, text))


def _in_canonical_order(run: re.Match[str]) -> str:
    """Sort the combining marks beforehand, since `unicodedata` takes quadratic time to sort a long run of them."""
    decomposed = "".join(unicodedata.normalize("NFD", character) for character in run[0])
    groups = groupby(decomposed, key=lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)
