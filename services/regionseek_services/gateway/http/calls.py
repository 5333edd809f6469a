"""Serve one API request: authenticate it, read its message, make the call, and write the response."""

import asyncio

from starlette.requests import Request
from starlette.responses import Response

from regionseek_core import errors, v1
from regionseek_core.rpc import call
from regionseek_services.gateway.http import json_mapping, reading
from regionseek_services.gateway.http.event_stream import EVENT_STREAM, LAST_EVENT_ID, EventStream
from regionseek_services.gateway.http.failures import failure
from regionseek_services.gateway.http.routes import PUT_IMAGE, STREAM_EVENTS, Route
from regionseek_services.gateway.servicer import Gateway
from regionseek_services.runtime import bodies
from regionseek_services.runtime.observing import Observer

_KEPT_FOR_A_DAY = "private, max-age=86400, immutable"
_SMALL_BYTES = 4_096


class Calls:
    def __init__(self, gateway: Gateway, observer: Observer) -> None:
        self._gateway, self._observer = gateway, observer

    async def answer(self, route: Route, request: Request) -> Response:
        try:
            with self._observer.request(route.rpc, request.headers):
                request_id = call.current().request_id
                if _is_small(request):  # it costs no more than its headers, and reading it first saves a thread's turn
                    body = await _body_in_time(route, request)
                    response = await asyncio.to_thread(self._admitted_call, route, request, body)
                else:
                    with await asyncio.to_thread(self._gateway.access.admit):
                        async with bodies.http_body(request.headers):
                            body = await _body_in_time(route, request)
                            response = await asyncio.to_thread(self._call, route, request, body)
        except errors.Error as error:
            response = failure(error)
        response.headers[call.REQUEST_ID_HEADER] = request_id
        return response

    def _admitted_call(self, route: Route, request: Request, body: reading.Body) -> Response:
        with self._gateway.access.admit():
            return self._call(route, request, body)

    def _call(self, route: Route, request: Request, body: reading.Body) -> Response:
        message = reading.request_message(route, request, body)
        if route == STREAM_EVENTS:  # a browser that reconnects repeats its first URL, so the header wins
            message.after = request.headers.get(LAST_EVENT_ID) or message.after
        answer = getattr(self._gateway.guarded, route.rpc)(message)
        if route == STREAM_EVENTS:
            return Response(media_type=EVENT_STREAM) if request.method == "HEAD" else EventStream(answer)
        if isinstance(answer, v1.Rendition):
            return _picture(answer, request)
        if route == PUT_IMAGE:
            [answer] = answer.results
            if answer.error:
                raise errors.BY_NAME[answer.error_kind](answer.error)
        return Response(json_mapping.to_json(answer), media_type=reading.JSON)


def _is_small(request: Request) -> bool:
    headers = request.headers
    if headers.get("content-type") != reading.JSON or "transfer-encoding" in headers:
        return False
    return int(headers.get("content-length", 0)) <= _SMALL_BYTES


async def _body_in_time(route: Route, request: Request) -> reading.Body:
    try:
        async with asyncio.timeout(call.current().seconds_left()):
            return await reading.read_body(route, request)
    except TimeoutError:
        raise errors.Timeout("The body took too long to arrive. Send less at a time.") from None


def _picture(rendition: v1.Rendition, request: Request) -> Response:
    """A URL with the revision is immutable, so browsers may cache it. Shared caches check no keys, so they may not."""
    pinned, tag = request.query_params.get(reading.REVISION) == rendition.revision, f'"{rendition.revision}"'
    headers = {
        "etag": tag,
        "cache-control": _KEPT_FOR_A_DAY if pinned else "private, no-cache",
        "vary": "authorization",
    }
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(rendition.data, headers=headers, media_type=rendition.content_type)
