from google.protobuf import empty_pb2 as _empty_pb2
from google.protobuf import struct_pb2 as _struct_pb2
from regionseek_core.v1 import collections_pb2 as _collections_pb2
from regionseek_core.v1 import images_pb2 as _images_pb2
from regionseek_core.v1 import records_pb2 as _records_pb2
from regionseek_core.v1 import saved_searches_pb2 as _saved_searches_pb2
from regionseek_core.v1 import search_pb2 as _search_pb2
from regionseek_core.v1 import summaries_pb2 as _summaries_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class LoadProfileRequest(_message.Message):
    __slots__ = ("profile",)
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    profile: str
    def __init__(self, profile: _Optional[str] = ...) -> None: ...

class QueryPart(_message.Message):
    __slots__ = ("text", "boxes", "unwanted")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    BOXES_FIELD_NUMBER: _ClassVar[int]
    UNWANTED_FIELD_NUMBER: _ClassVar[int]
    text: str
    boxes: _containers.RepeatedCompositeFieldContainer[_images_pb2.Box]
    unwanted: bool
    def __init__(self, text: _Optional[str] = ..., boxes: _Optional[_Iterable[_Union[_images_pb2.Box, _Mapping]]] = ..., unwanted: _Optional[bool] = ...) -> None: ...

class EmbedQueryRequest(_message.Message):
    __slots__ = ("collection_key", "profile", "image", "revision", "parts", "with_preview")
    COLLECTION_KEY_FIELD_NUMBER: _ClassVar[int]
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    WITH_PREVIEW_FIELD_NUMBER: _ClassVar[int]
    collection_key: str
    profile: str
    image: bytes
    revision: str
    parts: _containers.RepeatedCompositeFieldContainer[QueryPart]
    with_preview: bool
    def __init__(self, collection_key: _Optional[str] = ..., profile: _Optional[str] = ..., image: _Optional[bytes] = ..., revision: _Optional[str] = ..., parts: _Optional[_Iterable[_Union[QueryPart, _Mapping]]] = ..., with_preview: _Optional[bool] = ...) -> None: ...

class EmbedQueryResponse(_message.Message):
    __slots__ = ("parts", "preview")
    PARTS_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_FIELD_NUMBER: _ClassVar[int]
    parts: _containers.RepeatedCompositeFieldContainer[_records_pb2.EmbeddedPart]
    preview: bytes
    def __init__(self, parts: _Optional[_Iterable[_Union[_records_pb2.EmbeddedPart, _Mapping]]] = ..., preview: _Optional[bytes] = ...) -> None: ...

class SummariseRequest(_message.Message):
    __slots__ = ("view", "query")
    VIEW_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    view: View
    query: _summaries_pb2.SummaryQuery
    def __init__(self, view: _Optional[_Union[View, _Mapping]] = ..., query: _Optional[_Union[_summaries_pb2.SummaryQuery, _Mapping]] = ...) -> None: ...

class View(_message.Message):
    __slots__ = ("collection_key", "profile", "codebook_version", "change", "shard", "shards")
    COLLECTION_KEY_FIELD_NUMBER: _ClassVar[int]
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    CODEBOOK_VERSION_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    SHARD_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    collection_key: str
    profile: str
    codebook_version: int
    change: int
    shard: int
    shards: int
    def __init__(self, collection_key: _Optional[str] = ..., profile: _Optional[str] = ..., codebook_version: _Optional[int] = ..., change: _Optional[int] = ..., shard: _Optional[int] = ..., shards: _Optional[int] = ...) -> None: ...

class Retrieval(_message.Message):
    __slots__ = ("plan", "limit")
    PLAN_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    plan: _records_pb2.QueryPlan
    limit: int
    def __init__(self, plan: _Optional[_Union[_records_pb2.QueryPlan, _Mapping]] = ..., limit: _Optional[int] = ...) -> None: ...

class RetrieveRequest(_message.Message):
    __slots__ = ("view", "retrievals", "filters", "excluded_keys", "exhaustive")
    VIEW_FIELD_NUMBER: _ClassVar[int]
    RETRIEVALS_FIELD_NUMBER: _ClassVar[int]
    FILTERS_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_KEYS_FIELD_NUMBER: _ClassVar[int]
    EXHAUSTIVE_FIELD_NUMBER: _ClassVar[int]
    view: View
    retrievals: _containers.RepeatedCompositeFieldContainer[Retrieval]
    filters: _containers.RepeatedCompositeFieldContainer[_struct_pb2.Struct]
    excluded_keys: _containers.RepeatedScalarFieldContainer[int]
    exhaustive: bool
    def __init__(self, view: _Optional[_Union[View, _Mapping]] = ..., retrievals: _Optional[_Iterable[_Union[Retrieval, _Mapping]]] = ..., filters: _Optional[_Iterable[_Union[_struct_pb2.Struct, _Mapping]]] = ..., excluded_keys: _Optional[_Iterable[int]] = ..., exhaustive: _Optional[bool] = ...) -> None: ...

class RetrieveResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[_records_pb2.Arrays]
    def __init__(self, results: _Optional[_Iterable[_Union[_records_pb2.Arrays, _Mapping]]] = ...) -> None: ...

class PredictRequest(_message.Message):
    __slots__ = ("view", "method", "trace")
    VIEW_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    TRACE_FIELD_NUMBER: _ClassVar[int]
    view: View
    method: str
    trace: _records_pb2.Arrays
    def __init__(self, view: _Optional[_Union[View, _Mapping]] = ..., method: _Optional[str] = ..., trace: _Optional[_Union[_records_pb2.Arrays, _Mapping]] = ...) -> None: ...

class PredictResponse(_message.Message):
    __slots__ = ("plan",)
    PLAN_FIELD_NUMBER: _ClassVar[int]
    plan: _records_pb2.QueryPlan
    def __init__(self, plan: _Optional[_Union[_records_pb2.QueryPlan, _Mapping]] = ...) -> None: ...
