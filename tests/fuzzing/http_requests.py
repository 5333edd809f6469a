"""Fuzz the HTTP mapping on a real server: every request gets an answer or a clear refusal, never a 5xx status.

python -m tests.fuzzing.http_requests --cases 10000
"""

import json
import tempfile
from http.client import HTTPConnection
from pathlib import Path
from unittest.mock import patch
from urllib.parse import quote

from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message_factory import GetMessageClass

from regionseek_core import errors, v1
from regionseek_services.gateway.http import app
from regionseek_services.gateway.http.calls import Calls
from regionseek_services.gateway.http.routes import ROUTES, STREAM_EVENTS
from tests.fuzzing import harness, values
from tests.pictures import fill, picture
from tests.serving import serving

# Other calls are mapped but not run, since they may download a model, call another host, wait, or lock the store.
RUN = {
    *("GetCollection", "GetImage", "ListImages", "CountImages", "ListFingerprints", "GetRendition", "UpdateMetadata"),
    *("RetryImages", "Search", "SearchMany", "DescribeImage", "StartSession", "GetSession", "GiveFeedback"),
    "ListEvents",
}
JSON, FORM = "application/json", "multipart/form-data; boundary=edge"
CHARSETS = ["none", "utf-16", "utf-7", "unicode_escape", "idna", "hex", "undefined"]
TYPES = [JSON, FORM, "image/png", "", "multipart/form-data", *(f"{FORM}; charset={each}" for each in CHARSETS)]
PICTURE = picture()


class MappingOnly(Calls):
    def __init__(self, gateway, observer):
        super().__init__(gateway, observer)
        for route in (route for route in ROUTES if route.rpc not in RUN):
            answer = GetMessageClass(route.method.output_type)()
            if route.rpc == "AddImages":
                answer.results.add()
            setattr(gateway.guarded, route.rpc, lambda _, answer=answer: answer)


def fields_of(chance, descriptor):
    return {
        field.json_name: [value_of(chance, field) for _ in range(chance.randrange(3))]
        if field.is_repeated
        else value_of(chance, field)
        for field in descriptor.fields
        if field.name not in ("collection", "session_id") and chance.random() < (0.8 if "id" in field.name else 0.3)
    }


def value_of(chance, field):
    if field.message_type is v1.Struct.DESCRIPTOR:
        return values.where(chance) if field.name == "where" else values.metadata(chance)
    if field.message_type is v1.Box.DESCRIPTOR and chance.random() < 0.7:
        return {"right": chance.choice([1, 1e-30]), "bottom": 1}
    if field.message_type:
        return fields_of(chance, field.message_type)
    if field.enum_type:
        return chance.choice([*field.enum_type.values_by_name, 1, 99, -1])
    if field.cpp_type == Field.CPPTYPE_STRING:
        return chance.choice(["1", "1", "2", "", "AAAA", "\0", chance.choice(values.TEXTS)])
    return chance.random() < 0.5 if field.cpp_type == Field.CPPTYPE_BOOL else chance.choice([0, 1, 2, -1, 2**31 - 1])


def as_text(value):
    return (value if isinstance(value, str) else json.dumps(value)).encode(errors="surrogatepass")


def as_form(chance, fields):
    parts = [(b'name="%s"' % as_text(name), as_text(value)) for name, value in fields.items()]
    name = as_text(chance.choice(values.TEXTS))
    parts += [(b'name="image"; filename="%s"' % name, PICTURE)] * chance.randrange(3)
    return (
        b"".join(b"--edge\r\nContent-Disposition: form-data; %s\r\n\r\n%s\r\n" % part for part in parts) + b"--edge--"
    )


def corrupted(chance, data):
    place = chance.randrange(len(data) + 1)
    inserted = chance.choice([b"", chance.randbytes(2), b"[" * 1_020, b'"', b"\\", b"\r\n", b"9" * 5_000])
    return data[:place] + inserted + data[place + chance.choice([0, 1, len(data)]) :]


def check(chance):
    route = chance.choice([route for route in ROUTES if route != STREAM_EVENTS])  # its answer has no end
    fields = fields_of(chance, route.request)
    if chance.random() < 0.6:
        fields = values.damaged(chance, fields)
    known = {"collection": "photos", "sessionId": SESSION}
    odd = quote(as_text(chance.choice([*values.TEXTS, "\0", "\ud800"])), safe="")
    path = route.path.format_map(
        {name: known.get(name, odd) if chance.random() < 0.9 else odd for name in route.in_path}
    )
    kind, body, query = chance.choice([JSON, JSON, FORM, "image/png"]) if route.has_body else "", b"", b""
    if kind == JSON or not isinstance(fields, dict):
        body = json.dumps(fields).encode()
    elif kind == FORM:
        body = as_form(chance, fields)
    else:
        query = "&".join(f"{quote(as_text(name))}={quote(as_text(value))}" for name, value in fields.items()).encode()
        body = PICTURE if kind else b""
    if chance.random() < 0.15:
        body, query = (corrupted(chance, body), query) if body else (body, corrupted(chance, query))
    if chance.random() < (0.4 if kind == FORM else 0.1):
        kind = chance.choice(TYPES)
    send(route.verb, f"{path}?{quote(query, safe='&=%')[:30_000]}", body, kind)


def send(verb, target, body, kind=JSON):
    CONNECTION.request(verb, target, body, {"content-type": kind})
    response = CONNECTION.getresponse()
    content = response.read()
    assert response.status < 500, (verb, target[:300], kind, body[:300], content)
    if response.status >= 400:
        refusal = json.loads(content)
        assert refusal["kind"] in errors.BY_NAME and refusal["message"]
    return response.status


def floods_of_values_are_refused():
    for start, each in ((b'{"boxes":[', b"{},"), (b'{"where":{"a":[', b"0,"), (b'{"boxes":[', b'"",')):
        for size in (2**19, 24 * 2**20):
            flood = start + each * (size // len(each)) + each[:-1] + b"]" + b"}" * start.count(b"{")
            assert send("POST", "/v1/collections/photos/search", flood) == 400


def deep_nesting_is_refused():
    for depth in (100, 990, 1_020, 100_000):
        deep = b"[" * depth + b"]" * depth
        for body in (deep, *(b'{"%s":%s}' % (name, deep) for name in (b"where", b"boxes", b"limit", b"text"))):
            assert send("POST", "/v1/collections/photos/search", body) == 400


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(app, "Calls", MappingOnly),
        serving(Path(folder)) as server,
    ):
        photos = fill(server.store.create_collection("photos", "classic-firm"), 4)
        session = photos.start_session(image_id="1", boxes=[(0, 0, 1, 1)])
        session.feedback(["2"], ["3"])  # compiles the kernels before any case is timed
        photos.search(image_id="1", where={"n": 1})
        SESSION, CONNECTION = session.id, HTTPConnection("127.0.0.1", server.port, timeout=120)
        harness.run(check, [floods_of_values_are_refused, deep_nesting_is_refused])
