"""Where each call of the gateway is found over HTTP."""

import re
from typing import Any, NamedTuple

from google.protobuf.descriptor import MethodDescriptor

from regionseek_core import v1
from regionseek_core.rpc.stubs import descriptor_of

_COLLECTION = "/v1/collections/{collection}"
_SESSION = _COLLECTION + "/sessions/{sessionId}"


class Route(NamedTuple):
    verb: str
    path: str
    rpc: str

    @property
    def method(self) -> MethodDescriptor:
        return descriptor_of(v1.GatewayService).methods_by_name[self.rpc]

    @property
    def request(self) -> Any:
        return v1.NewImage.DESCRIPTOR if self == PUT_IMAGE else self.method.input_type

    @property
    def response(self) -> Any:
        return v1.WriteResult.DESCRIPTOR if self == PUT_IMAGE else self.method.output_type

    @property
    def in_path(self) -> list[str]:
        return re.findall(r"{(\w+)}", self.path)

    @property
    def has_body(self) -> bool:
        return self.verb not in ("GET", "DELETE")

    @property
    def picture_field(self) -> str | None:
        """The field that a body of raw bytes fills."""
        return next((name for name in ("image", "data") if name in self.request.fields_by_name), None)

    @property
    def takes_files(self) -> bool:
        return self.picture_field is not None or self.rpc == "AddImages"


# An image's id is never part of a path, where clients and proxies would resolve its dots and slashes.
PUT_IMAGE = Route("PUT", _COLLECTION + "/image", "AddImages")
STREAM_EVENTS = Route("GET", _COLLECTION + "/events/stream", "StreamEvents")
ROUTES = (
    Route("POST", "/v1/collections", "CreateCollection"),
    Route("GET", "/v1/collections", "ListCollections"),
    Route("GET", _COLLECTION, "GetCollection"),
    Route("DELETE", _COLLECTION, "DeleteCollection"),
    Route("GET", _COLLECTION + "/status", "GetStatus"),
    Route("GET", "/v1/downloads", "ListDownloads"),
    Route("POST", _COLLECTION + "/wait", "Wait"),
    Route("POST", _COLLECTION + "/codebook", "LearnCodebook"),
    Route("DELETE", _COLLECTION + "/log", "ClearLog"),
    Route("POST", _COLLECTION + "/reindex", "ReindexCollection"),
    PUT_IMAGE,
    Route("GET", _COLLECTION + "/image", "GetImage"),
    Route("PATCH", _COLLECTION + "/image", "UpdateMetadata"),
    Route("GET", _COLLECTION + "/rendition", "GetRendition"),
    Route("POST", _COLLECTION + "/images", "AddImages"),
    Route("GET", _COLLECTION + "/images", "ListImages"),
    Route("GET", _COLLECTION + "/images/count", "CountImages"),
    Route("GET", _COLLECTION + "/facets", "ListFacets"),
    Route("GET", _COLLECTION + "/fields", "ListFields"),
    Route("POST", _COLLECTION + "/images/update", "UpdateImages"),
    Route("POST", _COLLECTION + "/images/delete", "DeleteImages"),
    Route("POST", _COLLECTION + "/images/retry", "RetryImages"),
    Route("GET", _COLLECTION + "/fingerprints", "ListFingerprints"),
    Route("POST", _COLLECTION + "/files/match", "MatchFiles"),
    Route("POST", _COLLECTION + "/folders/move", "MoveFolder"),
    Route("GET", "/v1/folders", "ListFolders"),
    Route("POST", _COLLECTION + "/search", "Search"),
    Route("POST", _COLLECTION + "/searches", "SearchMany"),
    Route("POST", _COLLECTION + "/describe", "DescribeImage"),
    Route("POST", _COLLECTION + "/duplicates", "FindDuplicates"),
    Route("POST", _COLLECTION + "/sessions", "StartSession"),
    Route("GET", _COLLECTION + "/sessions", "ListSessions"),
    Route("GET", _SESSION, "GetSession"),
    Route("GET", _SESSION + "/picture", "GetSessionPicture"),
    Route("POST", _SESSION + "/feedback", "GiveFeedback"),
    Route("POST", _SESSION + "/undo", "UndoFeedback"),
    Route("POST", _SESSION + "/finish", "FinishSession"),
    Route("POST", _COLLECTION + "/saved-searches", "SaveSearch"),
    Route("GET", _COLLECTION + "/saved-searches", "ListSavedSearches"),
    Route("DELETE", _COLLECTION + "/saved-searches", "DeleteSavedSearch"),
    Route("GET", _COLLECTION + "/events", "ListEvents"),
    STREAM_EVENTS,
    Route("POST", _COLLECTION + "/webhooks", "CreateWebhook"),
    Route("GET", _COLLECTION + "/webhooks", "ListWebhooks"),
    Route("DELETE", _COLLECTION + "/webhooks/{webhookId}", "DeleteWebhook"),
    Route("POST", _COLLECTION + "/sources", "CreateSource"),
    Route("GET", _COLLECTION + "/sources", "ListSources"),
    Route("DELETE", _COLLECTION + "/sources/{sourceId}", "DeleteSource"),
    Route("POST", "/v1/keys", "CreateKey"),
    Route("GET", "/v1/keys", "ListKeys"),
    Route("DELETE", "/v1/keys/{keyId}", "RevokeKey"),
)
