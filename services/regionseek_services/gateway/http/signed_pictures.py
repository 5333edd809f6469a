"""Serving the picture that a signed URL names."""

import asyncio
import time

from starlette.requests import Request
from starlette.responses import Response

from regionseek_core.errors import Error, FailedPrecondition, NotFound
from regionseek_core.rpc import call
from regionseek_services.gateway.http.failures import failure
from regionseek_services.gateway.servicer import Gateway
from regionseek_services.runtime.observing import Observer

_CACHE_SECONDS = 300  # how long a browser that has the picture may miss a delete or a revocation
_GONE = "This picture has been deleted or replaced, or the key may no longer see it."


class SignedPictures:
    def __init__(self, gateway: Gateway, observer: Observer) -> None:
        self._gateway, self._observer = gateway, observer

    async def answer(self, request: Request) -> Response:
        try:
            with self._observer.request("GetSignedPicture", request.headers):
                response = await asyncio.to_thread(self._picture, request)
        except Error as error:
            response = failure(error)
        response.headers["cross-origin-resource-policy"] = "cross-origin"  # any site may show what it has a URL for
        return response

    def _picture(self, request: Request) -> Response:
        signed = self._gateway.urls.verify(request.path_params["signed"])
        try:
            with call.calling(key=self._gateway.access.key_of(signed.credential)):
                rendition = self._gateway.guarded.GetRendition(signed.request)
        except NotFound, FailedPrecondition:
            raise NotFound(_GONE) from None
        if rendition.revision != signed.revision:
            raise NotFound(_GONE)
        seconds = max(0, min(_CACHE_SECONDS, int(signed.expires - time.time())))
        headers = {"etag": f'"{signed.revision}"', "cache-control": f"private, max-age={seconds}"}
        if headers["etag"] in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(rendition.data, headers=headers, media_type=rendition.content_type)
