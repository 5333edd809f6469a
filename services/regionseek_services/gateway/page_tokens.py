"""Page tokens that hold several values."""

import base64
from typing import Any

from regionseek_core.errors import InvalidArgument

BAD_TOKEN = "The page token is none that this server gave. Start again without one."
_SEPARATOR = "\0"  # which no name or id holds
_MAX_INTEGER = 2**31 - 1


def to_token(*values: str | float) -> str:
    return base64.urlsafe_b64encode(_SEPARATOR.join(map(str, values)).encode()).decode()


def from_token(token: str, *types: type) -> list[Any]:
    try:
        texts = base64.b64decode(token, b"-_", validate=True).decode().split(_SEPARATOR)
        values = [kind(text) for kind, text in zip(types, texts, strict=True)]
    except ValueError:
        raise InvalidArgument(BAD_TOKEN) from None
    if any(isinstance(value, int) and abs(value) > _MAX_INTEGER for value in values):
        raise InvalidArgument(BAD_TOKEN)
    return values
