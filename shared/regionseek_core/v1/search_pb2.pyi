from google.protobuf import struct_pb2 as _struct_pb2
from regionseek_core.v1 import images_pb2 as _images_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SearchRequest(_message.Message):
    __slots__ = ("collection", "image", "image_id", "text", "texts", "unwanted_texts", "boxes", "unwanted", "where", "limit", "offset", "method", "exhaustive", "min_confidence", "group_by", "per_group", "copies")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    IMAGE_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    UNWANTED_TEXTS_FIELD_NUMBER: _ClassVar[int]
    BOXES_FIELD_NUMBER: _ClassVar[int]
    UNWANTED_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    EXHAUSTIVE_FIELD_NUMBER: _ClassVar[int]
    MIN_CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    GROUP_BY_FIELD_NUMBER: _ClassVar[int]
    PER_GROUP_FIELD_NUMBER: _ClassVar[int]
    COPIES_FIELD_NUMBER: _ClassVar[int]
    collection: str
    image: bytes
    image_id: str
    text: str
    texts: _containers.RepeatedScalarFieldContainer[str]
    unwanted_texts: _containers.RepeatedScalarFieldContainer[str]
    boxes: _containers.RepeatedCompositeFieldContainer[_images_pb2.Box]
    unwanted: _containers.RepeatedCompositeFieldContainer[_images_pb2.Box]
    where: _struct_pb2.Struct
    limit: int
    offset: int
    method: str
    exhaustive: bool
    min_confidence: float
    group_by: str
    per_group: int
    copies: bool
    def __init__(self, collection: _Optional[str] = ..., image: _Optional[bytes] = ..., image_id: _Optional[str] = ..., text: _Optional[str] = ..., texts: _Optional[_Iterable[str]] = ..., unwanted_texts: _Optional[_Iterable[str]] = ..., boxes: _Optional[_Iterable[_Union[_images_pb2.Box, _Mapping]]] = ..., unwanted: _Optional[_Iterable[_Union[_images_pb2.Box, _Mapping]]] = ..., where: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., method: _Optional[str] = ..., exhaustive: _Optional[bool] = ..., min_confidence: _Optional[float] = ..., group_by: _Optional[str] = ..., per_group: _Optional[int] = ..., copies: _Optional[bool] = ...) -> None: ...

class Match(_message.Message):
    __slots__ = ("box", "score", "part", "region")
    BOX_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    box: _images_pb2.Box
    score: float
    part: int
    region: int
    def __init__(self, box: _Optional[_Union[_images_pb2.Box, _Mapping]] = ..., score: _Optional[float] = ..., part: _Optional[int] = ..., region: _Optional[int] = ...) -> None: ...

class Hit(_message.Message):
    __slots__ = ("id", "score", "metadata", "width", "height", "matches", "revision", "confidence", "verified", "thumbnail_url", "preview_url")
    ID_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    VERIFIED_FIELD_NUMBER: _ClassVar[int]
    THUMBNAIL_URL_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_URL_FIELD_NUMBER: _ClassVar[int]
    id: str
    score: float
    metadata: _struct_pb2.Struct
    width: int
    height: int
    matches: _containers.RepeatedCompositeFieldContainer[Match]
    revision: str
    confidence: float
    verified: bool
    thumbnail_url: str
    preview_url: str
    def __init__(self, id: _Optional[str] = ..., score: _Optional[float] = ..., metadata: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., matches: _Optional[_Iterable[_Union[Match, _Mapping]]] = ..., revision: _Optional[str] = ..., confidence: _Optional[float] = ..., verified: _Optional[bool] = ..., thumbnail_url: _Optional[str] = ..., preview_url: _Optional[str] = ...) -> None: ...

class SearchResponse(_message.Message):
    __slots__ = ("hits", "regions")
    HITS_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    hits: _containers.RepeatedCompositeFieldContainer[Hit]
    regions: _containers.RepeatedCompositeFieldContainer[_images_pb2.Region]
    def __init__(self, hits: _Optional[_Iterable[_Union[Hit, _Mapping]]] = ..., regions: _Optional[_Iterable[_Union[_images_pb2.Region, _Mapping]]] = ...) -> None: ...

class SearchManyRequest(_message.Message):
    __slots__ = ("collection", "searches")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SEARCHES_FIELD_NUMBER: _ClassVar[int]
    collection: str
    searches: _containers.RepeatedCompositeFieldContainer[SearchRequest]
    def __init__(self, collection: _Optional[str] = ..., searches: _Optional[_Iterable[_Union[SearchRequest, _Mapping]]] = ...) -> None: ...

class SearchManyResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[SearchResponse]
    def __init__(self, results: _Optional[_Iterable[_Union[SearchResponse, _Mapping]]] = ...) -> None: ...

class DescribeImageRequest(_message.Message):
    __slots__ = ("collection", "image", "image_id")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    IMAGE_ID_FIELD_NUMBER: _ClassVar[int]
    collection: str
    image: bytes
    image_id: str
    def __init__(self, collection: _Optional[str] = ..., image: _Optional[bytes] = ..., image_id: _Optional[str] = ...) -> None: ...

class DescribeImageResponse(_message.Message):
    __slots__ = ("regions", "preview")
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_FIELD_NUMBER: _ClassVar[int]
    regions: _containers.RepeatedCompositeFieldContainer[_images_pb2.Region]
    preview: bytes
    def __init__(self, regions: _Optional[_Iterable[_Union[_images_pb2.Region, _Mapping]]] = ..., preview: _Optional[bytes] = ...) -> None: ...

class Judgement(_message.Message):
    __slots__ = ("id", "relevant", "box", "region")
    ID_FIELD_NUMBER: _ClassVar[int]
    RELEVANT_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    id: str
    relevant: bool
    box: _images_pb2.Box
    region: int
    def __init__(self, id: _Optional[str] = ..., relevant: _Optional[bool] = ..., box: _Optional[_Union[_images_pb2.Box, _Mapping]] = ..., region: _Optional[int] = ...) -> None: ...

class Round(_message.Message):
    __slots__ = ("judgements",)
    JUDGEMENTS_FIELD_NUMBER: _ClassVar[int]
    judgements: _containers.RepeatedCompositeFieldContainer[Judgement]
    def __init__(self, judgements: _Optional[_Iterable[_Union[Judgement, _Mapping]]] = ...) -> None: ...

class Session(_message.Message):
    __slots__ = ("id", "search", "rounds", "hits", "suggestions", "regions", "finished", "tag")
    ID_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    HITS_FIELD_NUMBER: _ClassVar[int]
    SUGGESTIONS_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    TAG_FIELD_NUMBER: _ClassVar[int]
    id: str
    search: SearchRequest
    rounds: _containers.RepeatedCompositeFieldContainer[Round]
    hits: _containers.RepeatedCompositeFieldContainer[Hit]
    suggestions: _containers.RepeatedCompositeFieldContainer[Hit]
    regions: _containers.RepeatedCompositeFieldContainer[_images_pb2.Region]
    finished: bool
    tag: str
    def __init__(self, id: _Optional[str] = ..., search: _Optional[_Union[SearchRequest, _Mapping]] = ..., rounds: _Optional[_Iterable[_Union[Round, _Mapping]]] = ..., hits: _Optional[_Iterable[_Union[Hit, _Mapping]]] = ..., suggestions: _Optional[_Iterable[_Union[Hit, _Mapping]]] = ..., regions: _Optional[_Iterable[_Union[_images_pb2.Region, _Mapping]]] = ..., finished: _Optional[bool] = ..., tag: _Optional[str] = ...) -> None: ...

class SessionRequest(_message.Message):
    __slots__ = ("collection", "session_id", "request_id")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    collection: str
    session_id: str
    request_id: str
    def __init__(self, collection: _Optional[str] = ..., session_id: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class GetSessionRequest(_message.Message):
    __slots__ = ("collection", "session_id", "limit", "offset", "unless_tag")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    UNLESS_TAG_FIELD_NUMBER: _ClassVar[int]
    collection: str
    session_id: str
    limit: int
    offset: int
    unless_tag: str
    def __init__(self, collection: _Optional[str] = ..., session_id: _Optional[str] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., unless_tag: _Optional[str] = ...) -> None: ...

class GiveFeedbackRequest(_message.Message):
    __slots__ = ("collection", "session_id", "judgements", "request_id")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    JUDGEMENTS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    collection: str
    session_id: str
    judgements: _containers.RepeatedCompositeFieldContainer[Judgement]
    request_id: str
    def __init__(self, collection: _Optional[str] = ..., session_id: _Optional[str] = ..., judgements: _Optional[_Iterable[_Union[Judgement, _Mapping]]] = ..., request_id: _Optional[str] = ...) -> None: ...

class FinishSessionRequest(_message.Message):
    __slots__ = ("collection", "session_id", "forget")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    FORGET_FIELD_NUMBER: _ClassVar[int]
    collection: str
    session_id: str
    forget: bool
    def __init__(self, collection: _Optional[str] = ..., session_id: _Optional[str] = ..., forget: _Optional[bool] = ...) -> None: ...

class FinishSessionResponse(_message.Message):
    __slots__ = ("logged",)
    LOGGED_FIELD_NUMBER: _ClassVar[int]
    logged: bool
    def __init__(self, logged: _Optional[bool] = ...) -> None: ...

class FindDuplicatesRequest(_message.Message):
    __slots__ = ("collection", "where", "limit", "page_token")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    collection: str
    where: _struct_pb2.Struct
    limit: int
    page_token: str
    def __init__(self, collection: _Optional[str] = ..., where: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., limit: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class Duplicate(_message.Message):
    __slots__ = ("id", "width", "height", "revision", "thumbnail_url", "preview_url")
    ID_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    THUMBNAIL_URL_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_URL_FIELD_NUMBER: _ClassVar[int]
    id: str
    width: int
    height: int
    revision: str
    thumbnail_url: str
    preview_url: str
    def __init__(self, id: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., revision: _Optional[str] = ..., thumbnail_url: _Optional[str] = ..., preview_url: _Optional[str] = ...) -> None: ...

class DuplicateGroup(_message.Message):
    __slots__ = ("images",)
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    images: _containers.RepeatedCompositeFieldContainer[Duplicate]
    def __init__(self, images: _Optional[_Iterable[_Union[Duplicate, _Mapping]]] = ...) -> None: ...

class FindDuplicatesResponse(_message.Message):
    __slots__ = ("groups", "examined", "next_page_token")
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    EXAMINED_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    groups: _containers.RepeatedCompositeFieldContainer[DuplicateGroup]
    examined: int
    next_page_token: str
    def __init__(self, groups: _Optional[_Iterable[_Union[DuplicateGroup, _Mapping]]] = ..., examined: _Optional[int] = ..., next_page_token: _Optional[str] = ...) -> None: ...
