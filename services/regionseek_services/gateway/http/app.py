"""The HTTP application: the API, its description, signed pictures, and the page."""

import hashlib
from collections.abc import Awaitable, Callable
from pathlib import Path

import orjson
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp

from regionseek_core.errors import NotFound
from regionseek_core.profiles.registry import PROFILES
from regionseek_services.gateway.http import openapi
from regionseek_services.gateway.http.browser_rules import BrowserRules
from regionseek_services.gateway.http.calls import Calls
from regionseek_services.gateway.http.failures import WRONG_VERB, Unacceptable, failure
from regionseek_services.gateway.http.reading import JSON
from regionseek_services.gateway.http.routes import ROUTES
from regionseek_services.gateway.http.signed_pictures import SignedPictures
from regionseek_services.gateway.picture_urls import PICTURES
from regionseek_services.gateway.servicer import Gateway
from regionseek_services.runtime.observing import Observer
from regionseek_services.settings import Settings

Endpoint = Callable[[Request], Awaitable[Response]]
_PAGE = Path(__file__).parent / "page"
# Not the system's table, which on some machines calls scripts plain text; browsers then refuse them.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def create_app(gateway: Gateway, observer: Observer, settings: Settings) -> ASGIApp:
    app = Starlette(exception_handlers={HTTPException: _no_route})
    app.router.redirect_slashes = False
    calls = Calls(gateway, observer)
    for path in dict.fromkeys(route.path for route in ROUTES):
        _add_path(app, calls, path)
    app.add_route(PICTURES + "{signed:path}", SignedPictures(gateway, observer).answer)
    app.add_route("/healthz", _healthy)
    app.add_route("/openapi.json", _fixed(orjson.dumps(openapi.document()), JSON))
    profiles = "".join(f"<option>{name}</option>" for name in PROFILES).encode()
    app.add_route("/", _fixed((_PAGE / "index.html").read_bytes().replace(b"<!-- profiles -->", profiles), "text/html"))
    for file in (file for file in _PAGE.rglob("*") if file.suffix in _TYPES):
        app.add_route(f"/page/{file.relative_to(_PAGE).as_posix()}", _fixed(file.read_bytes(), _TYPES[file.suffix]))
    return BrowserRules(app, gateway.access, settings)


def _add_path(app: Starlette, calls: Calls, path: str) -> None:
    routes = {route.verb: route for route in ROUTES if route.path == path}

    async def answer(request: Request) -> Response:
        return await calls.answer(routes["GET" if request.method == "HEAD" else request.method], request)

    app.add_route(path, answer, list(routes))


def _fixed(content: bytes, media_type: str) -> Endpoint:
    headers = {"etag": f'"{hashlib.sha256(content).hexdigest()[:16]}"', "cache-control": "no-cache"}

    async def answer(request: Request) -> Response:
        if headers["etag"] in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(content, headers=headers, media_type=media_type)

    return answer


async def _healthy(request: Request) -> Response:
    """A liveness probe. It needs no key, and asks no other service."""
    return JSONResponse({"status": "ok"})


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = f"There is no {request.method} {request.scope['path'][:200]}. /openapi.json lists the calls."
    response = failure(Unacceptable(WRONG_VERB, message) if error.status_code == WRONG_VERB else NotFound(message))
    response.headers.update(error.headers or {})
    return response
