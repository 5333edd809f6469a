"""From an HTTP request's path, query and body to the message of its call."""

from collections.abc import AsyncGenerator, Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from regionseek_core import limits, v1
from regionseek_core.errors import InvalidArgument
from regionseek_services.gateway.http import json_mapping
from regionseek_services.gateway.http.failures import TOO_LARGE, WRONG_TYPE, Unacceptable
from regionseek_services.gateway.http.routes import PUT_IMAGE, Route

JSON, FORM, BYTES = "application/json", "multipart/form-data", "application/octet-stream"
REVISION = "revision"  # of a rendition; it only names the URL for caches
_FOR_EACH_FILE = ("metadata", "replace")  # in a form of several files
MAX_PLAIN_BYTES = 16 * 2**20  # of a request that holds no picture


@dataclass
class Body:
    json: bytes = b""
    texts: list[tuple[str, str]] = field(default_factory=list)
    files: list[tuple[str, str, bytes]] = field(default_factory=list)  # each one's field, name and content


async def read_body(route: Route, request: Request) -> Body:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == FORM and route.takes_files and route != PUT_IMAGE:
        return await _form(route, request)
    data = b"".join([chunk async for chunk in _chunks(route, request)])
    if route.picture_field and (route == PUT_IMAGE or kind == BYTES or kind.startswith("image/")):
        if kind == FORM:
            raise Unacceptable(WRONG_TYPE, "PUT takes the picture's own bytes. POST a form to /images instead.")
        return Body(files=[(route.picture_field, "", data)])
    if data and kind != JSON:
        kinds = [JSON, *[FORM] * route.takes_files, *["image/*"] * bool(route.picture_field)]
        raise Unacceptable(WRONG_TYPE, f"Send the body with the Content-Type {' or '.join(kinds)}.")
    return Body(json=data)


def request_message(route: Route, request: Request, body: Body) -> Any:
    texts = [*_query(request), *body.texts]
    if route.response is v1.Rendition.DESCRIPTOR:
        texts = [(name, text) for name, text in texts if name != REVISION]
    if route == PUT_IMAGE:
        image = json_mapping.to_message(route.request, _fields(route.request, texts))
        if not image.HasField("url"):
            image.data = body.files[0][2]
        elif body.files[0][2]:
            raise InvalidArgument("Give either a url or the picture's bytes, not both.")
        return v1.AddImagesRequest(collection=request.path_params["collection"], images=[image])
    for_each_file = [entry for entry in texts if entry[0] in _FOR_EACH_FILE and route.rpc == "AddImages" and body.files]
    given = _fields(route.request, [entry for entry in texts if entry not in for_each_file])
    fields = _together(route.request, _object(body.json), given, request.path_params)
    message = json_mapping.to_message(route.request, fields)
    if route.rpc == "AddImages":
        shared = json_mapping.to_message(PUT_IMAGE.request, _fields(PUT_IMAGE.request, for_each_file))
        for _, name, data in body.files:
            message.images.add(id=name, data=data).MergeFrom(shared)
        return message
    for name, _, data in body.files:
        if name != route.picture_field or message.WhichOneof("query"):
            raise InvalidArgument("Give one query: a single file in the field `image`, or one of the other kinds.")
        message.image = data
    return message


async def _chunks(route: Route, request: Request) -> AsyncGenerator[bytes]:
    most, size = limits.MAX_MESSAGE_BYTES if route.takes_files else MAX_PLAIN_BYTES, 0
    refusal = f"The body is larger than the limit of {most // 2**20} MiB. Send less at a time."
    if int(request.headers.get("content-length", 0)) > most:
        raise Unacceptable(TOO_LARGE, refusal)
    try:
        async for chunk in request.stream():
            if (size := size + len(chunk)) > most:
                raise Unacceptable(TOO_LARGE, refusal)
            yield chunk
    except ClientDisconnect:
        raise InvalidArgument("The body did not arrive whole.") from None


async def _form(route: Route, request: Request) -> Body:
    try:
        form = await MultiPartParser(request.headers, _chunks(route, request), max_files=limits.MAX_BATCH).parse()
    except MultiPartException as error:
        raise InvalidArgument(f"The form cannot be read: {error.message}") from None
    body = Body()
    try:
        for name, value in form.multi_items():
            if isinstance(value, UploadFile):
                body.files.append((name, value.filename or "", await value.read()))
            else:
                body.texts.append((name, value))
    finally:
        await form.close()
    return body


def _query(request: Request) -> list[tuple[str, str]]:
    try:
        return parse_qsl(request.scope["query_string"].decode(), keep_blank_values=True, errors="strict")
    except UnicodeError:
        raise InvalidArgument("The query is not percent-encoded UTF-8.") from None


def _object(text: bytes) -> dict[str, Any]:
    value = json_mapping.parse(text, "The body") if text else {}
    if not isinstance(value, dict):
        raise InvalidArgument(f"The body must be a JSON object, not {value!r:.80}.")
    return value


def _fields(descriptor: Descriptor, texts: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Outside a JSON body, objects are written as JSON, and a list either so or by repeating its name."""
    fields: dict[str, Any] = {}
    for name, text in texts:
        described = json_mapping.field_named(descriptor, name)
        as_json = described.message_type or described.type == FieldDescriptor.TYPE_BOOL
        value = json_mapping.parse(text, name) if as_json else text
        if described.is_repeated:
            fields.setdefault(described.json_name, []).extend(value if isinstance(value, list) else [value])
        elif described.json_name in fields:
            raise InvalidArgument(f"{name} is given twice.")
        else:
            fields[described.json_name] = value
    return fields


def _together(descriptor: Descriptor, *sources: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in (entry for source in sources for entry in source.items()):
        if fields.setdefault(json_mapping.field_named(descriptor, name).json_name, value) != value:
            raise InvalidArgument(f"{name} is given twice, with different values.")
    return fields
