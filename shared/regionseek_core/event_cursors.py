"""Cursors into a feed of events. They are encrypted, because positions would tell a filtered key how much it misses.

The construction is SIV: an HMAC of the content authenticates it, and also seeds the pad that hides it. One event
therefore always has the same cursor.
"""

import base64
import hmac
import re
import struct
from typing import NamedTuple

from regionseek_core.errors import InvalidArgument

_CONTENT = struct.Struct(">Qd")
_TAG_BYTES = 14
_PREFIX = "c"  # so that a command line never takes a cursor for an option
_FORM = re.compile(_PREFIX + r"[\w-]{40}", re.ASCII)


class Cursor(NamedTuple):
    position: int
    at: float  # no event up to the position is newer than this, and none beyond it is older


def encode(secret: bytes, cursor: Cursor) -> str:
    content = _CONTENT.pack(*cursor)
    tag = _tag(secret, content)
    return _PREFIX + base64.urlsafe_b64encode(tag + _padded(secret, tag, content)).decode()


def decode(secret: bytes, text: str) -> Cursor:
    if _FORM.fullmatch(text):
        data = base64.urlsafe_b64decode(text.removeprefix(_PREFIX))
        tag = data[:_TAG_BYTES]
        content = _padded(secret, tag, data[_TAG_BYTES:])
        if hmac.compare_digest(tag, _tag(secret, content)):
            return Cursor(*_CONTENT.unpack(content))
    raise InvalidArgument(
        f"{text[:80]!r} is no cursor of this collection. It may be from an earlier collection of the same name."
    )


def _tag(secret: bytes, content: bytes) -> bytes:
    return hmac.digest(secret, b"tag" + content, "sha256")[:_TAG_BYTES]


def _padded(secret: bytes, tag: bytes, data: bytes) -> bytes:
    pad = hmac.digest(secret, b"pad" + tag, "sha256")
    return bytes(byte ^ mask for byte, mask in zip(data, pad, strict=False))
