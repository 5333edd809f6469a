"""Refuse a request that names `id`, `width` or `height` where it must mean `$id`, `$width` or `$height`."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.descriptor import MethodDescriptor

from regionseek_core import filters
from regionseek_core.catalog import collections, images
from regionseek_core.catalog.database import Database
from regionseek_core.errors import InvalidArgument
from regionseek_core.filter_forms import conditions
from regionseek_core.metadata import PROPERTIES
from regionseek_core.rpc.stubs import Handler
from regionseek_services.runtime.scope import bound

_LOOKALIKES = {name.removeprefix("$") for name in PROPERTIES}


class FieldHints:
    """These are ordinary metadata fields once any image that the caller can see has them."""

    def __init__(self, catalog: Database) -> None:
        self._catalog = catalog

    def guard(self, method: MethodDescriptor, handler: Handler, request: Any) -> Any:
        if "collection" in method.input_type.fields_by_name:
            for field in sorted(_LOOKALIKES.intersection(_fields_named(request))):
                self._check(request.collection, field)
        return handler(request)

    def _check(self, name: str, field: str) -> None:
        with self._catalog.read() as db:
            key, scope = collections.named(db, name).key, bound()
            if not images.any_has(db, key, field, scope) and images.page(db, key, images.ANY_STATE, scope, "", 1):
                raise InvalidArgument(
                    f'No image has a metadata field "{field}". For its own {field}, write "${field}".'
                )


def _fields_named(request: Any) -> Iterator[str]:
    """The fields whose values the request tests, sorts or counts. To ask whether one exists is no mistake."""
    for search in getattr(request, "searches", ()):
        yield from _fields_named(search)
    if hasattr(request, "where") and request.where.fields:
        yield from (each.field for each in conditions(filters.parse(request.where)) if each.comparisons)
    yield getattr(request, "order_by", "").removeprefix("-")
    yield getattr(request, "field", "")
