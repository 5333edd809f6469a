"""Parse the JSON of a request, within limits."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from regionseek_core.errors import InvalidArgument

MAX_JSON_VALUES = 1_500_000  # a full batch of images with full metadata has two thirds of this
_MAX_JSON_DEPTH = 64
_STRING = re.compile(rb'"[^"]*"')
_LONG_WHOLE_NUMBER = re.compile(rb"(?<![\d.])\d{19,}(?![\d.eE])")


def parse(text: str | bytes, what: str) -> Any:
    """Parse JSON, unless its values would take far more memory or stack than any valid request's."""
    data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    if _most_values(data) > MAX_JSON_VALUES and _most_values(_outside_strings(data)) > MAX_JSON_VALUES:
        raise InvalidArgument(f"{what} holds too many values: the limit is {MAX_JSON_VALUES:,}. Send less at a time.")
    try:
        parsed = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        raise InvalidArgument(f"{what} is no valid JSON: {error}.") from None
    # orjson reads a whole number beyond 64 bits as a float, which hides that it was rounded.
    largest = max((abs(value) for value in _values(parsed, what) if isinstance(value, float)), default=0)
    if largest >= 2**63 and _LONG_WHOLE_NUMBER.search(_outside_strings(data)):
        raise InvalidArgument(f"{what} holds a whole number too long to be kept exactly: give it as text.")
    return parsed


def _most_values(data: bytes) -> int:
    return sum(map(data.count, b",[{"))


def _outside_strings(data: bytes) -> bytes:
    """The JSON less its strings, or less as many of them as a request may have names and values."""
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    return _STRING.sub(b"", unescaped, count=2 * MAX_JSON_VALUES + 2)


def _values(parsed: Any, what: str) -> Iterator[Any]:
    """Every value, breadth first."""
    level = [parsed]
    for _ in range(_MAX_JSON_DEPTH):
        yield from level
        containers = [
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        ]
        if not (level := [value for container in containers for value in container]):
            return
    raise InvalidArgument(f"{what} is nested too deeply.")
