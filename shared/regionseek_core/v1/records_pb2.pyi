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

class EmbeddedPart(_message.Message):
    __slots__ = ("source", "embedding", "regions", "unwanted")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    UNWANTED_FIELD_NUMBER: _ClassVar[int]
    source: str
    embedding: Arrays
    regions: _containers.RepeatedCompositeFieldContainer[_images_pb2.Region]
    unwanted: bool
    def __init__(self, source: _Optional[str] = ..., embedding: _Optional[_Union[Arrays, _Mapping]] = ..., regions: _Optional[_Iterable[_Union[_images_pb2.Region, _Mapping]]] = ..., unwanted: _Optional[bool] = ...) -> None: ...

class StoredJudgement(_message.Message):
    __slots__ = ("picture", "relevant", "box", "region")
    PICTURE_FIELD_NUMBER: _ClassVar[int]
    RELEVANT_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    picture: str
    relevant: bool
    box: _images_pb2.Box
    region: int
    def __init__(self, picture: _Optional[str] = ..., relevant: _Optional[bool] = ..., box: _Optional[_Union[_images_pb2.Box, _Mapping]] = ..., region: _Optional[int] = ...) -> None: ...

class StoredRound(_message.Message):
    __slots__ = ("judgements",)
    JUDGEMENTS_FIELD_NUMBER: _ClassVar[int]
    judgements: _containers.RepeatedCompositeFieldContainer[StoredJudgement]
    def __init__(self, judgements: _Optional[_Iterable[_Union[StoredJudgement, _Mapping]]] = ...) -> None: ...

class ServedHits(_message.Message):
    __slots__ = ("basis", "pictures", "ranking", "weights")
    BASIS_FIELD_NUMBER: _ClassVar[int]
    PICTURES_FIELD_NUMBER: _ClassVar[int]
    RANKING_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    basis: str
    pictures: _containers.RepeatedScalarFieldContainer[str]
    ranking: Arrays
    weights: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, basis: _Optional[str] = ..., pictures: _Optional[_Iterable[str]] = ..., ranking: _Optional[_Union[Arrays, _Mapping]] = ..., weights: _Optional[_Iterable[float]] = ...) -> None: ...

class StoredSession(_message.Message):
    __slots__ = ("search", "parts", "rounds", "example", "profile", "profile_version", "edits", "request_ids", "served", "scope")
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    EXAMPLE_FIELD_NUMBER: _ClassVar[int]
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    PROFILE_VERSION_FIELD_NUMBER: _ClassVar[int]
    EDITS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_IDS_FIELD_NUMBER: _ClassVar[int]
    SERVED_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    search: _search_pb2.SearchRequest
    parts: _containers.RepeatedCompositeFieldContainer[EmbeddedPart]
    rounds: _containers.RepeatedCompositeFieldContainer[StoredRound]
    example: str
    profile: str
    profile_version: str
    edits: int
    request_ids: _containers.RepeatedScalarFieldContainer[str]
    served: ServedHits
    scope: _struct_pb2.Struct
    def __init__(self, search: _Optional[_Union[_search_pb2.SearchRequest, _Mapping]] = ..., parts: _Optional[_Iterable[_Union[EmbeddedPart, _Mapping]]] = ..., rounds: _Optional[_Iterable[_Union[StoredRound, _Mapping]]] = ..., example: _Optional[str] = ..., profile: _Optional[str] = ..., profile_version: _Optional[str] = ..., edits: _Optional[int] = ..., request_ids: _Optional[_Iterable[str]] = ..., served: _Optional[_Union[ServedHits, _Mapping]] = ..., scope: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class QueryPlan(_message.Message):
    __slots__ = ("scoring", "arrays", "hints")
    SCORING_FIELD_NUMBER: _ClassVar[int]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    HINTS_FIELD_NUMBER: _ClassVar[int]
    scoring: str
    arrays: Arrays
    hints: Arrays
    def __init__(self, scoring: _Optional[str] = ..., arrays: _Optional[_Union[Arrays, _Mapping]] = ..., hints: _Optional[_Union[Arrays, _Mapping]] = ...) -> None: ...
