"""Comparing text that looks the same, or that differs only in case."""

import re
import unicodedata
from itertools import groupby

_LONG_RUN = re.compile(r"[^\w\x00-\x7f]{64,}")  # includes every long run of combining marks


def normalised(text: str) -> str:
    """The composed form (NFC), in which "é" is one code point however it was typed."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _LONG_RUN.sub(_in_canonical_order, text))


def caseless_pattern(text: str) -> str:
    """A regular expression for this text in any case, which Python and PostgreSQL read alike in every locale."""

    def cases(character: str) -> str:
        forms = {character, character.lower(), character.upper(), character.upper().lower()}
        if "σ" in forms:
            forms.add("ς")
        return "".join(f"\\U{ord(form):08x}" for form in sorted(forms) if len(form) == 1)

    return "".join(f"[{cases(character)}]" for character in text)


def _in_canonical_order(run: re.Match[str]) -> str:
    """Sort the combining marks beforehand, since `unicodedata` takes quadratic time to sort a long run of them."""
    decomposed = "".join(unicodedata.normalize("NFD", character) for character in run[0])
    groups = groupby(decomposed, key=lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)
