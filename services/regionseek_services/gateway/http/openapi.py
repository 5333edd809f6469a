"""/openapi.json, derived from the routes and from the protos with their comments."""

from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.struct_pb2 import Value

from regionseek_core import errors, v1
from regionseek_core.v1.comments import COMMENTS
from regionseek_services.gateway.http import failures
from regionseek_services.gateway.http.event_stream import EVENT_STREAM, LAST_EVENT_ID
from regionseek_services.gateway.http.json_mapping import LONG_INTEGERS
from regionseek_services.gateway.http.reading import BYTES, FORM, JSON, REVISION
from regionseek_services.gateway.http.routes import PUT_IMAGE, ROUTES, STREAM_EVENTS, Route

Schema = dict[str, Any]

_FILE: Schema = {"type": "string", "format": "binary"}
_TEXT: Schema = {"type": "string"}
_SCALARS: dict[int, Schema] = {
    Field.CPPTYPE_BOOL: {"type": "boolean"},
    Field.CPPTYPE_STRING: _TEXT,
    Field.CPPTYPE_FLOAT: {"type": "number", "format": "float"},
    Field.CPPTYPE_DOUBLE: {"type": "number", "format": "double"},
    Field.CPPTYPE_INT32: {"type": "integer", "format": "int32"},
    Field.CPPTYPE_UINT32: {"type": "integer", "minimum": 0},
    **dict.fromkeys(LONG_INTEGERS, _TEXT | {"format": "int64", "pattern": "^-?[0-9]+$"}),
}
_ERROR: Schema = {
    "type": "object",
    "required": ["kind", "message"],
    "properties": {"kind": _TEXT | {"enum": sorted(errors.BY_NAME)}, "message": _TEXT},
}
_FAILURES = sorted({*failures.STATUSES.values(), failures.TOO_LARGE, failures.WRONG_TYPE})
_PUT_IMAGE = "Adds one image, whose bytes are the body or at `url`. It is AddImages, except that a refusal is an error."
_EVENT_FRAMES = (
    "Server-sent events. Each has its cursor as the id, its type as the name, and an Event as the data. "
    "The last is named error, and holds an Error."
)


def document() -> Schema:
    schemas, paths = _Schemas(), dict[str, Schema]()
    for route in ROUTES:
        paths.setdefault(route.path, {})[route.verb.lower()] = _operation(route, schemas)
    failure = {JSON: {"schema": {"$ref": "#/components/schemas/Error"}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "RegionSeek", "version": version("regionseek"), "description": COMMENTS["GatewayService"]},
        "paths": paths,
        "security": [{"key": []}, {}],
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "schemas": dict(sorted(schemas.named.items())),
            "responses": {
                f"Error{status}": {"description": HTTPStatus(status).phrase, "content": failure} for status in _FAILURES
            },
        },
    }


class _Schemas:
    """An answer always shows the fields that have defaults, and a request may leave them out: so a message that
    travels both ways has two schemas, such as Box and BoxInput."""

    def __init__(self) -> None:
        self.named = {"Error": _ERROR}

    def message(self, message: Descriptor, sent: bool) -> Schema:
        if message is v1.Struct.DESCRIPTOR:
            return {"type": "object", "additionalProperties": True}
        if message is Value.DESCRIPTOR:
            return {"oneOf": [{"type": name} for name in ("string", "number", "boolean")]}
        return self.name(message.name + "Input" * sent, self.fields(list(message.fields), sent) | _about(message.name))

    def fields(self, fields: list[Field], sent: bool) -> Schema:
        schema: Schema = {"type": "object", "properties": {each.json_name: self.field(each, sent) for each in fields}}
        if sent:
            return schema | {"additionalProperties": False}
        return schema | {"required": [each.json_name for each in fields if not each.has_presence]}

    def field(self, field: Field, sent: bool) -> Schema:
        if field.message_type:
            schema = self.message(field.message_type, sent)
        elif enum := field.enum_type:
            notes = [f"{name}: {note}" for name in enum.values_by_name if (note := COMMENTS.get(f"{enum.name}.{name}"))]
            description = "\n\n".join([*_about(enum.name).values(), *notes])
            schema = self.name(enum.name, _TEXT | {"enum": list(enum.values_by_name), "description": description})
        else:
            schema = _TEXT | {"format": "byte"} if field.type == Field.TYPE_BYTES else _SCALARS[field.cpp_type]
        about = _about(".".join(field.full_name.split(".")[-2:]))
        return ({"type": "array", "items": schema} if field.is_repeated else schema) | about

    def name(self, name: str, schema: Schema) -> Schema:
        self.named[name] = schema
        return {"$ref": f"#/components/schemas/{name}"}


def _about(name: str) -> Schema:
    return {"description": COMMENTS[name]} if name in COMMENTS else {}


def _operation(route: Route, schemas: _Schemas) -> Schema:
    fields = [field for field in route.request.fields if field.json_name not in route.in_path]
    parameters = [{"name": name, "in": "path", "required": True, "schema": _TEXT} for name in route.in_path]
    operation: Schema = {"operationId": route.rpc, **_about(f"GatewayService.{route.rpc}")}
    if route == PUT_IMAGE:
        operation = {"operationId": "PutImage", "description": _PUT_IMAGE}
        operation["requestBody"] = {"content": {BYTES: {"schema": _FILE}}}
        in_query = ("id", "url", "metadata", "version", "replace")
        parameters += [_parameter(field, schemas) for field in fields if field.name in in_query]
    elif not route.has_body:
        parameters += [_parameter(field, schemas) for field in fields]
    elif fields:
        operation["requestBody"] = {"content": _bodies(route, fields, schemas)}
    if route.response is v1.Rendition.DESCRIPTOR:
        description = "The image's revision. With it, a browser may keep the picture without asking again."
        parameters.append({"name": REVISION, "in": "query", "schema": _TEXT, "description": description})
        pictures = {kind: {"schema": _FILE} for kind in ("image/jpeg", "image/png")}
        responses: Schema = {"200": {"description": "OK", "content": pictures}, "304": {"description": "Not Modified"}}
    elif route == STREAM_EVENTS:
        description = "The cursor to go on from. It takes the place of `after`."
        parameters.append({"name": LAST_EVENT_ID, "in": "header", "schema": _TEXT, "description": description})
        responses = {"200": {"description": _EVENT_FRAMES, "content": {EVENT_STREAM: {"schema": _TEXT}}}}
    else:
        responses = {
            "200": {"description": "OK", "content": {JSON: {"schema": schemas.message(route.response, False)}}}
        }
    responses |= {str(status): {"$ref": f"#/components/responses/Error{status}"} for status in _FAILURES}
    return operation | {"parameters": parameters, "responses": responses}


def _parameter(field: Field, schemas: _Schemas) -> Schema:
    """An object is declared as the text that holds it: most generated clients would spread it over several names."""
    schema = dict(schemas.field(field, sent=True))
    description = schema.pop("description", "")
    if field.message_type:
        schema, description = _TEXT | {"contentMediaType": JSON, "examples": ["{}"]}, f"A JSON object. {description}"
    required = field.name in ("id", "origin")
    return {"name": field.json_name, "in": "query", "required": required, "schema": schema, "description": description}


def _bodies(route: Route, fields: list[Field], schemas: _Schemas) -> Schema:
    body = schemas.fields(fields, sent=True)
    bodies: Schema = {JSON: {"schema": schemas.name(f"{route.rpc}Body", body)}}
    if route.picture_field:
        files = {route.picture_field: _FILE}
        bodies[BYTES] = {"schema": _FILE | {"description": "The picture. The other fields go in the query."}}
    elif route.takes_files:
        images = {"type": "array", "items": _FILE, "description": "Each file's name is its id."}
        files = {"images": images, "metadata": schemas.message(v1.Struct.DESCRIPTOR, sent=True)}
    else:
        return bodies
    return bodies | {FORM: {"schema": body | {"properties": body["properties"] | files}}}
