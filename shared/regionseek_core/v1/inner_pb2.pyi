from google.protobuf import empty_pb2 as _empty_pb2
from google.protobuf import struct_pb2 as _struct_pb2
from regionseek_core.v1 import collections_pb2 as _collections_pb2
from regionseek_core.v1 import images_pb2 as _images_pb2
from regionseek_core.v1 import records_pb2 as _records_pb2
from regionseek_core.v1 import search_pb2 as _search_pb2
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

class DescribeQueryRequest(_message.Message):
    __slots__ = ("search", "collection_key", "with_preview")
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_KEY_FIELD_NUMBER: _ClassVar[int]
    WITH_PREVIEW_FIELD_NUMBER: _ClassVar[int]
    search: _search_pb2.SearchRequest
    collection_key: str
    with_preview: bool
    def __init__(self, search: _Optional[_Union[_search_pb2.SearchRequest, _Mapping]] = ..., collection_key: _Optional[str] = ..., with_preview: _Optional[bool] = ...) -> None: ...

class DescribeQueryResponse(_message.Message):
    __slots__ = ("query", "preview")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_FIELD_NUMBER: _ClassVar[int]
    query: _records_pb2.Query
    preview: bytes
    def __init__(self, query: _Optional[_Union[_records_pb2.Query, _Mapping]] = ..., preview: _Optional[bytes] = ...) -> None: ...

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

class ScoreRequest(_message.Message):
    __slots__ = ("view", "target", "filters", "excluded_keys", "limit", "exhaustive", "with_features")
    VIEW_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    FILTERS_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_KEYS_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    EXHAUSTIVE_FIELD_NUMBER: _ClassVar[int]
    WITH_FEATURES_FIELD_NUMBER: _ClassVar[int]
    view: View
    target: _records_pb2.Target
    filters: _containers.RepeatedCompositeFieldContainer[_struct_pb2.Struct]
    excluded_keys: _containers.RepeatedScalarFieldContainer[int]
    limit: int
    exhaustive: bool
    with_features: bool
    def __init__(self, view: _Optional[_Union[View, _Mapping]] = ..., target: _Optional[_Union[_records_pb2.Target, _Mapping]] = ..., filters: _Optional[_Iterable[_Union[_struct_pb2.Struct, _Mapping]]] = ..., excluded_keys: _Optional[_Iterable[int]] = ..., limit: _Optional[int] = ..., exhaustive: _Optional[bool] = ..., with_features: _Optional[bool] = ...) -> None: ...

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
    __slots__ = ("target",)
    TARGET_FIELD_NUMBER: _ClassVar[int]
    target: _records_pb2.Target
    def __init__(self, target: _Optional[_Union[_records_pb2.Target, _Mapping]] = ...) -> None: ...
