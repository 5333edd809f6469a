"""Messages to and from protobuf's JSON mapping."""

import base64
import math
import string
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np
import orjson
from google.protobuf import json_format
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from google.protobuf.struct_pb2 import Value

from regionseek_core import limits, metadata, v1
from regionseek_core.errors import InvalidArgument
from regionseek_services.gateway.http.json_text import parse as parse

Convert = Callable[[Any], Any]
LONG_INTEGERS = (Field.CPPTYPE_INT64, Field.CPPTYPE_UINT64)  # which the mapping writes as text
_BASE64 = (string.ascii_letters + string.digits + "+/-_= \r\n").encode()
_MAX_REPEATED = 10_000  # elements of one field; each call has a lower limit of its own


def to_json(message: Message) -> bytes:
    """The JSON that `json_format` writes with every default shown, but from converters that are built once per type.

    `json_format` looks up the field's type for every value, which takes longer than the search that found them.
    """
    return orjson.dumps(_writer(message.DESCRIPTOR)(message), option=orjson.OPT_SERIALIZE_NUMPY)


def to_message(descriptor: Descriptor, fields: dict[str, Any]) -> Any:
    message = GetMessageClass(descriptor)()
    _check_shape(descriptor, fields, "The request")
    try:
        return json_format.ParseDict(fields, message)
    except json_format.ParseError as error:
        raise InvalidArgument(" ".join(str(error).split())) from None


def field_named(descriptor: Descriptor, name: str) -> Field:
    """The mapping accepts both `imageId` and `image_id`."""
    field = descriptor.fields_by_camelcase_name.get(name) or descriptor.fields_by_name.get(name)
    if field is None:
        known = ", ".join(each.json_name for each in descriptor.fields) or "none"
        raise InvalidArgument(f"{descriptor.name} has no field {name[:80]!r}. Its fields: {known}.")
    return field


def _check_shape(descriptor: Descriptor, fields: Any, what: str) -> None:
    """Refuse what `json_format` would accept silently: an empty list as a message, or metadata that it would round."""
    if descriptor is Value.DESCRIPTOR:
        metadata.to_struct({"value": fields})
        return
    if not isinstance(fields, dict):
        like = "" if descriptor is v1.Struct.DESCRIPTOR else " with " + ", ".join(descriptor.fields_by_camelcase_name)
        raise InvalidArgument(f"{what} must be a JSON object{like}, not {fields!r:.80}.")
    if descriptor is v1.Struct.DESCRIPTOR:
        metadata.to_struct(fields)
        return
    for name, value in fields.items():
        field = field_named(descriptor, name)
        if several := field.is_repeated and isinstance(value, list):
            limits.check_count(value, _MAX_REPEATED, f"elements of {name}")
        if field.type == Field.TYPE_BYTES and isinstance(value, str):
            _check_base64(name, value)
        if field.message_type and value is not None:
            for item in value if several else [value]:
                _check_shape(field.message_type, item, f"Each of {name}" if several else name)


def _check_base64(name: str, text: str) -> None:
    """The decoder skips foreign characters, so it would turn a URL or a path into a few meaningless bytes."""
    if not text.isascii() or text.encode().translate(None, _BASE64):
        raise InvalidArgument(
            f"{name} must be a file's bytes in base64, not {text[:40]!r}. To add an image by its URL, give it as url."
        )


@cache
def _writer(descriptor: Descriptor) -> Convert:
    if descriptor is v1.Struct.DESCRIPTOR:
        return metadata.from_struct
    if descriptor is Value.DESCRIPTOR:
        return metadata.from_value
    steps = [
        (field.json_name, field.has_presence and field.name, attrgetter(field.name), _field_writer(field))
        for field in descriptor.fields
    ]

    def write(message: Any) -> dict[str, Any]:
        return {
            key: convert(get(message)) if convert else get(message)
            for key, optional, get, convert in steps
            if not optional or message.HasField(optional)
        }

    return write


def _field_writer(field: Field) -> Convert | None:
    convert = _value_writer(field)
    if field.is_repeated:
        return (lambda values: [*map(convert, values)]) if convert else list
    return convert


def _value_writer(field: Field) -> Convert | None:
    if field.message_type:
        return _writer(field.message_type)
    if field.enum_type:
        names = {value.number: value.name for value in field.enum_type.values}
        return lambda number: names.get(number, number)
    if field.type == Field.TYPE_BYTES:
        return lambda data: base64.b64encode(data).decode()
    if field.type in (Field.TYPE_FLOAT, Field.TYPE_DOUBLE):
        width = np.float32 if field.type == Field.TYPE_FLOAT else float  # so that 0.1 is not 0.10000000149
        return lambda number: width(number) if math.isfinite(number) else _NOT_FINITE[str(number)]
    return str if field.cpp_type in LONG_INTEGERS else None


_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
