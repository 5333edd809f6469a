from google.protobuf import struct_pb2 as _struct_pb2
from regionseek_core.v1 import metadata_pb2 as _metadata_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SummaryQuery(_message.Message):
    __slots__ = ("where", "facet_field", "facet_limit", "with_fields", "page", "only_if_loaded")
    WHERE_FIELD_NUMBER: _ClassVar[int]
    FACET_FIELD_FIELD_NUMBER: _ClassVar[int]
    FACET_LIMIT_FIELD_NUMBER: _ClassVar[int]
    WITH_FIELDS_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    ONLY_IF_LOADED_FIELD_NUMBER: _ClassVar[int]
    where: _struct_pb2.Struct
    facet_field: str
    facet_limit: int
    with_fields: bool
    page: PageQuery
    only_if_loaded: bool
    def __init__(self, where: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., facet_field: _Optional[str] = ..., facet_limit: _Optional[int] = ..., with_fields: _Optional[bool] = ..., page: _Optional[_Union[PageQuery, _Mapping]] = ..., only_if_loaded: _Optional[bool] = ...) -> None: ...

class PageQuery(_message.Message):
    __slots__ = ("field", "descending", "limit", "after_id", "after_key", "most_keys")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    DESCENDING_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    AFTER_ID_FIELD_NUMBER: _ClassVar[int]
    AFTER_KEY_FIELD_NUMBER: _ClassVar[int]
    MOST_KEYS_FIELD_NUMBER: _ClassVar[int]
    field: str
    descending: bool
    limit: int
    after_id: str
    after_key: bytes
    most_keys: int
    def __init__(self, field: _Optional[str] = ..., descending: _Optional[bool] = ..., limit: _Optional[int] = ..., after_id: _Optional[str] = ..., after_key: _Optional[bytes] = ..., most_keys: _Optional[int] = ...) -> None: ...

class Summary(_message.Message):
    __slots__ = ("unloaded", "count", "facets", "fields", "keys", "paged")
    UNLOADED_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    FACETS_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    PAGED_FIELD_NUMBER: _ClassVar[int]
    unloaded: bool
    count: int
    facets: _metadata_pb2.ListFacetsResponse
    fields: _containers.RepeatedCompositeFieldContainer[_metadata_pb2.MetadataField]
    keys: _containers.RepeatedScalarFieldContainer[int]
    paged: bool
    def __init__(self, unloaded: _Optional[bool] = ..., count: _Optional[int] = ..., facets: _Optional[_Union[_metadata_pb2.ListFacetsResponse, _Mapping]] = ..., fields: _Optional[_Iterable[_Union[_metadata_pb2.MetadataField, _Mapping]]] = ..., keys: _Optional[_Iterable[int]] = ..., paged: _Optional[bool] = ...) -> None: ...
