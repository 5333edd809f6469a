"""Signed, expiring URLs for thumbnails and previews, which a browser can load without a key.

A URL names the image's revision and the credential that it was made for, and ends in a MAC (keyed BLAKE2b) of all that.
Nothing is stored. Each fetch runs as that credential, so a delete, a filter or a revocation applies to it at once.
"""

import hmac
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from hashlib import blake2b
from typing import Any, NamedTuple

from google.protobuf.descriptor import Descriptor, FieldDescriptor, MethodDescriptor

from regionseek_core import v1
from regionseek_core.catalog import keys
from regionseek_core.catalog.database import Database
from regionseek_core.errors import PermissionDenied
from regionseek_core.rpc import call
from regionseek_core.rpc.stubs import Handler
from regionseek_services import web_addresses
from regionseek_services.gateway.access import ADMIN_KEY, running_credential
from regionseek_services.settings import Settings

PICTURES = "/pictures/"
_KINDS = {"thumbnail": v1.RENDITION_KIND_THUMBNAIL, "preview": v1.RENDITION_KIND_PREVIEW}
_SIGNATURE_BYTES = 16


class SignedPicture(NamedTuple):
    credential: str
    expires: int  # seconds since 1970
    revision: str
    request: v1.GetRenditionRequest


class PictureUrls:
    def __init__(self, catalog: Database, settings: Settings) -> None:
        self._catalog, self._settings = catalog, settings
        self.port = settings.http_port
        """The HTTP listener's, which is known only once it listens if the setting is 0."""

    def adding(self, method: MethodDescriptor, handler: Handler, request: Any) -> Any:
        """Middleware that gives URLs to every hit and image within an answer."""
        response = handler(request)
        if _holds_pictures(method.output_type):
            self._add_to(response, request.collection)
        return response

    def _add_to(self, response: Any, collection: str) -> None:
        pictures = [each for each in _pictures([response], response.DESCRIPTOR) if each.revision]
        if not pictures:
            return
        # URLs stay the same for half their life, so that browsers find the pictures in their caches.
        step = self._settings.url_seconds // 2
        expires, credential = (int(time.time()) // step + 2) * step, running_credential()
        base, secret, shared = self._base() + PICTURES, self._secret_for(credential), f"{credential}/{expires}"
        for picture in pictures:
            image = f"{shared}/{collection}/{urlsafe_b64encode(picture.id.encode()).decode()}/{picture.revision}"
            picture.thumbnail_url = base + _signed(f"{image}/thumbnail", secret)
            picture.preview_url = base + _signed(f"{image}/preview", secret)

    def verify(self, path: str) -> SignedPicture:
        """Read the part of a URL that follows `PICTURES`."""
        claims = path.rpartition("/")[0]
        expected = _signed(claims, self._secret_for(claims.partition("/")[0]))
        if not hmac.compare_digest(path.encode(), expected.encode()):
            raise PermissionDenied("This URL's signature is not valid. Use the URL exactly as it was given.")
        credential, expires, collection, encoded_id, revision, kind = claims.split("/")
        if time.time() >= int(expires):
            raise PermissionDenied("This URL has expired. Get the image or search again for a new one.")
        image_id = urlsafe_b64decode(encoded_id).decode()
        request = v1.GetRenditionRequest(collection=collection, id=image_id, kind=_KINDS[kind])
        return SignedPicture(credential, int(expires), revision, request)

    def _base(self) -> str:
        settings = self._settings
        return (
            settings.public_url or self._base_seen_by_caller(call.current().headers) or settings.listener_url(self.port)
        )

    def _base_seen_by_caller(self, headers: Mapping[str, Any]) -> str | None:
        """A caller can write anything in these headers, but only its own answer is affected."""
        if host := _first(headers.get("x-forwarded-host") or headers.get("host", "")):
            scheme = _first(headers.get("x-forwarded-proto", "")) or self._settings.scheme
            return web_addresses.base_url(f"{scheme}://{host}")
        if self._settings.on_every_interface and (host := headers.get(call.HOST_HEADER, "")):
            return web_addresses.base_url(f"{self._settings.scheme}://{host}:{self.port}")
        return None

    def _secret_for(self, credential: str) -> bytes:
        """REGIONSEEK_ADMIN_KEY is revoked by changing it, so its URLs depend on it."""
        if credential != ADMIN_KEY:
            return self._secret
        return hmac.digest(self._secret, self._settings.admin_key.get_secret_value().strip().encode(), "sha256")

    @cached_property
    def _secret(self) -> bytes:
        with self._catalog.read() as db:
            return keys.url_secret(db)


def _first(values: str) -> str:
    """Each proxy on the way appends to a forwarded header."""
    return values.partition(",")[0].strip()


def _signed(claims: str, secret: bytes) -> str:
    return f"{claims}/{blake2b(claims.encode(), key=secret, digest_size=_SIGNATURE_BYTES).hexdigest()}.jpg"


def _pictures(messages: Iterable[Any], descriptor: Descriptor) -> Iterator[Any]:
    if _is_picture(descriptor):
        yield from messages
    for field in _fields_with_pictures(descriptor):
        assert field.message_type
        for message in messages:
            value = getattr(message, field.name)
            yield from _pictures(value if field.is_repeated else [value], field.message_type)


def _holds_pictures(descriptor: Descriptor) -> bool:
    """Whether such a message is, or can contain, one that has URLs."""
    return _is_picture(descriptor) or bool(_fields_with_pictures(descriptor))


def _is_picture(descriptor: Descriptor) -> bool:
    return "thumbnail_url" in descriptor.fields_by_name


@cache
def _fields_with_pictures(descriptor: Descriptor) -> list[FieldDescriptor]:
    if descriptor.file is v1.Struct.DESCRIPTOR.file:  # Struct and Value contain each other
        return []
    return [field for field in descriptor.fields if field.message_type and _holds_pictures(field.message_type)]
