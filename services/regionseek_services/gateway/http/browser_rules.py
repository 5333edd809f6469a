"""Browser security: response headers such as the CSP, CORS, and checks against CSRF and DNS rebinding."""

import asyncio
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from regionseek_core.errors import Error, PermissionDenied
from regionseek_core.rpc.call import REQUEST_ID_HEADER
from regionseek_services import web_addresses
from regionseek_services.gateway.access import Access
from regionseek_services.gateway.http.failures import failure
from regionseek_services.settings import Settings, is_loopback

_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:{pictures}; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-site",
    "cache-control": "no-store",
}
_PORT = re.compile(r":\d*$")


class BrowserRules:
    def __init__(self, app: ASGIApp, access: Access, settings: Settings) -> None:
        self._app, self._access, self._origins = app, access, settings.cors_origins
        public = web_addresses.split(settings.public_url)
        policy = _CONTENT_POLICY.format(pictures=f" {public[0]}" if public else "")
        self._headers = _HEADERS | {"content-security-policy": policy}
        if self._origins:
            self._app = CORSMiddleware(
                app,
                allow_origins=self._origins,
                allow_methods=["*"],
                allow_headers=["*"],
                expose_headers=["etag", "retry-after", REQUEST_ID_HEADER],
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        try:
            # A browser never adds a key by itself, so with keys another site can do nothing in a user's name.
            if (objection := _objection(scope, self._origins)) and not await asyncio.to_thread(self._access.needs_keys):
                raise PermissionDenied(
                    f"Without keys this server {objection}. Set REGIONSEEK_ADMIN_KEY, and send a key."
                )
        except Error as error:
            app = failure(error)
        await app(scope, receive, send_with_headers)


def _objection(scope: Scope, origins: list[str]) -> str | None:
    """Why a server without keys must refuse this request, if it must."""
    headers = Headers(scope=scope)
    host, origin = headers.get("host", ""), headers.get("origin")
    if not is_loopback(_PORT.sub("", host)):  # a site can point its own name at 127.0.0.1
        return "answers only to localhost and loopback addresses"
    if origin is None or origin.partition("://")[2] == host or origin in set(origins) - {"*"}:
        return None
    if "*" in origins:  # which would let every site that the user visits read the answer
        return "serves only the origins that REGIONSEEK_CORS_ORIGINS names, and ignores *"
    if scope["method"] not in ("GET", "HEAD"):
        return "refuses writes from the pages of origins that REGIONSEEK_CORS_ORIGINS does not name"
    return None
