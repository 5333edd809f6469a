from google.protobuf import struct_pb2 as _struct_pb2
from regionseek_core.v1 import images_pb2 as _images_pb2
from regionseek_core.v1 import search_pb2 as _search_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Array(_message.Message):
    __slots__ = ("dtype", "shape", "data")
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    dtype: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    data: bytes
    def __init__(self, dtype: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ..., data: _Optional[bytes] = ...) -> None: ...

class Arrays(_message.Message):
    __slots__ = ("named",)
    class NamedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Array
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Array, _Mapping]] = ...) -> None: ...
    NAMED_FIELD_NUMBER: _ClassVar[int]
    named: _containers.MessageMap[str, Array]
    def __init__(self, named: _Optional[_Mapping[str, Array]] = ...) -> None: ...

class Caller(_message.Message):
    __slots__ = ("key_id", "where", "unlogged")
    KEY_ID_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    UNLOGGED_FIELD_NUMBER: _ClassVar[int]
    key_id: str
    where: _struct_pb2.Struct
    unlogged: bool
    def __init__(self, key_id: _Optional[str] = ..., where: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., unlogged: _Optional[bool] = ...) -> None: ...

class Query(_message.Message):
    __slots__ = ("kind", "vectors", "regions")
    KIND_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    kind: str
    vectors: Arrays
    regions: _containers.RepeatedCompositeFieldContainer[_images_pb2.Region]
    def __init__(self, kind: _Optional[str] = ..., vectors: _Optional[_Union[Arrays, _Mapping]] = ..., regions: _Optional[_Iterable[_Union[_images_pb2.Region, _Mapping]]] = ...) -> None: ...

class StoredSession(_message.Message):
    __slots__ = ("search", "query", "rounds")
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    search: _search_pb2.SearchRequest
    query: Query
    rounds: _containers.RepeatedCompositeFieldContainer[_search_pb2.Round]
    def __init__(self, search: _Optional[_Union[_search_pb2.SearchRequest, _Mapping]] = ..., query: _Optional[_Union[Query, _Mapping]] = ..., rounds: _Optional[_Iterable[_Union[_search_pb2.Round, _Mapping]]] = ...) -> None: ...

class Target(_message.Message):
    __slots__ = ("method", "arrays", "hints")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    HINTS_FIELD_NUMBER: _ClassVar[int]
    method: str
    arrays: Arrays
    hints: Arrays
    def __init__(self, method: _Optional[str] = ..., arrays: _Optional[_Union[Arrays, _Mapping]] = ..., hints: _Optional[_Union[Arrays, _Mapping]] = ...) -> None: ...
