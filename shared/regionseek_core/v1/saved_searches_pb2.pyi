from google.protobuf import struct_pb2 as _struct_pb2
from regionseek_core.v1 import search_pb2 as _search_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SavedSearch(_message.Message):
    __slots__ = ("id", "name", "search", "tag", "judgements", "tagging", "error", "scope")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    TAG_FIELD_NUMBER: _ClassVar[int]
    JUDGEMENTS_FIELD_NUMBER: _ClassVar[int]
    TAGGING_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    search: _search_pb2.SearchRequest
    tag: _struct_pb2.Struct
    judgements: int
    tagging: bool
    error: str
    scope: _struct_pb2.Struct
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., search: _Optional[_Union[_search_pb2.SearchRequest, _Mapping]] = ..., tag: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., judgements: _Optional[int] = ..., tagging: _Optional[bool] = ..., error: _Optional[str] = ..., scope: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class SaveSearchRequest(_message.Message):
    __slots__ = ("collection", "name", "search", "session_id", "min_confidence", "tag")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    MIN_CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    TAG_FIELD_NUMBER: _ClassVar[int]
    collection: str
    name: str
    search: _search_pb2.SearchRequest
    session_id: str
    min_confidence: float
    tag: _struct_pb2.Struct
    def __init__(self, collection: _Optional[str] = ..., name: _Optional[str] = ..., search: _Optional[_Union[_search_pb2.SearchRequest, _Mapping]] = ..., session_id: _Optional[str] = ..., min_confidence: _Optional[float] = ..., tag: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class ListSavedSearchesResponse(_message.Message):
    __slots__ = ("searches",)
    SEARCHES_FIELD_NUMBER: _ClassVar[int]
    searches: _containers.RepeatedCompositeFieldContainer[SavedSearch]
    def __init__(self, searches: _Optional[_Iterable[_Union[SavedSearch, _Mapping]]] = ...) -> None: ...

class DeleteSavedSearchRequest(_message.Message):
    __slots__ = ("collection", "name", "untag")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    UNTAG_FIELD_NUMBER: _ClassVar[int]
    collection: str
    name: str
    untag: bool
    def __init__(self, collection: _Optional[str] = ..., name: _Optional[str] = ..., untag: _Optional[bool] = ...) -> None: ...
