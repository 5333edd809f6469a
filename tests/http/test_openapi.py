import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import checks
from schemathesis.specs.openapi import checks as conformance

from regionseek_services.gateway.http import openapi
from regionseek_services.gateway.http.routes import ROUTES, STREAM_EVENTS
from tests.pictures import fill
from tests.serving import ADMIN_KEY

SCHEMA = schemathesis.openapi.from_dict(openapi.document())
CHECKS = [
    checks.not_a_server_error,
    conformance.status_code_conformance,
    conformance.content_type_conformance,
    conformance.response_schema_conformance,
]


def test_the_served_document_is_valid_openapi_with_the_protos_comments(server):
    document = server.client().get("/openapi.json").json()
    schemathesis.openapi.from_dict(document).validate()
    assert document == openapi.document()
    assert "Best first" in document["components"]["schemas"]["SearchResponse"]["properties"]["hits"]["description"]


@pytest.fixture(scope="module")
def real(guarded):
    """Names that exist, without which nearly every request would end at NotFound."""
    fuzzed = fill(guarded.store.create_collection("fuzzed", "classic-firm"), 4)
    return {"collection": fuzzed.name, "sessionId": fuzzed.start_session(image_id="0").id}


ENDING = [route for route in ROUTES if route != STREAM_EVENTS]


@pytest.mark.parametrize("route", ENDING, ids=lambda route: f"{route.verb}-{route.rpc}")
def test_generated_requests_are_answered_as_the_document_says(guarded, real, route):
    operation = SCHEMA[route.path][route.verb]
    modes = [schemathesis.GenerationMode.POSITIVE]
    if operation.query or operation.body:
        modes.append(schemathesis.GenerationMode.NEGATIVE)

    @settings(max_examples=12, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(st.one_of(operation.as_strategy(generation_mode=mode) for mode in modes), st.integers(0, 3))
    def check(case, choice):
        if choice < 3 and route.rpc != "DeleteCollection":
            case.path_parameters.update({name: real[name] for name in route.in_path if name in real})
            if choice == 0 and route.verb == "GET" and "id" in case.query:
                case.query["id"] = "1"
            if choice == 0 and route.picture_field == "image" and isinstance(case.body, dict):
                case.body = {name: case.body[name] for name in case.body.keys() - {"image", "text"}} | {"imageId": "1"}
        case.call_and_validate(guarded.url, headers={"authorization": f"Bearer {ADMIN_KEY}"}, checks=CHECKS)

    check()
