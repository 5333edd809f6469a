"""From Python values to request messages, with errors that name the argument."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from google.protobuf.message import Message

from regionseek_core import v1
from regionseek_core.errors import InvalidArgument, UnreadableImage
from regionseek_core.imaging.formats import MAX_IMAGE_BYTES
from regionseek_core.metadata import to_struct

ImageData = bytes | bytearray | memoryview | str | os.PathLike[str]
Where = Mapping[str, Any] | None
_STATES = {"pending": v1.IMAGE_STATE_PENDING, "ready": v1.IMAGE_STATE_READY, "failed": v1.IMAGE_STATE_FAILED}


def message[Request: Message](kind: type[Request], /, **fields: Any) -> Request:
    """Mappings become Structs."""
    built = kind()
    for name, value in fields.items():
        if name in ("where", "metadata", "set", "add", "discard", "tag") and value is not None:
            value = _struct(name, value)
        try:
            built.MergeFrom(kind(**{name: value}))
        except (TypeError, ValueError, OverflowError) as error:
            raise InvalidArgument(f"{name} cannot be {value!r:.80}: {error}") from None
    return built


def _struct(name: str, value: Any) -> v1.Struct:
    try:
        return to_struct(value)
    except UnicodeError:
        raise InvalidArgument(f"{name} holds text that is not valid Unicode.") from None


def image_bytes(image: ImageData) -> bytes:
    if isinstance(image, str | os.PathLike):
        path = Path(image).expanduser()
        try:
            size = path.stat().st_size
            _check_size(size)
            with path.open("rb") as file:
                image = file.read(size or MAX_IMAGE_BYTES + 1)  # a pipe has no size
        except (OSError, ValueError) as error:
            raise UnreadableImage(f"Cannot read {str(path)!r:.300}: {getattr(error, 'strerror', error)}") from None
    if not isinstance(image, bytes | bytearray | memoryview):
        raise InvalidArgument(f"An image is a path or the bytes of a file, not {type(image).__name__}.")
    _check_size(len(image))
    return bytes(image)


def _check_size(size: int) -> None:
    if size > MAX_IMAGE_BYTES:
        raise UnreadableImage(f"The image is larger than the limit of {MAX_IMAGE_BYTES // 2**20} MiB.")


def box(sides: Sequence[float]) -> v1.Box:
    try:
        left, top, right, bottom = map(float, sides)
    except TypeError, ValueError:
        raise InvalidArgument(
            f"A box is four numbers, (left, top, right, bottom), not {sides!r:.80}. Even a single box goes in a list."
        ) from None
    return v1.Box(left=left, top=top, right=right, bottom=bottom)


def several(values: str | Iterable[Any]) -> list[Any]:
    """A lone string is one value, and not its letters."""
    return [values] if isinstance(values, str) else list(values)


def state(name: str) -> v1.ImageState:
    if name not in _STATES:
        raise InvalidArgument(f"Unknown state {name!r}. Choose one of: {', '.join(_STATES)}.")
    return _STATES[name]
