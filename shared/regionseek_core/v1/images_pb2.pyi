from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ImageState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    IMAGE_STATE_UNSPECIFIED: _ClassVar[ImageState]
    IMAGE_STATE_PENDING: _ClassVar[ImageState]
    IMAGE_STATE_READY: _ClassVar[ImageState]
    IMAGE_STATE_FAILED: _ClassVar[ImageState]

class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OUTCOME_UNSPECIFIED: _ClassVar[Outcome]
    OUTCOME_APPLIED: _ClassVar[Outcome]
    OUTCOME_IGNORED: _ClassVar[Outcome]
    OUTCOME_REFUSED: _ClassVar[Outcome]

class RenditionKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RENDITION_KIND_UNSPECIFIED: _ClassVar[RenditionKind]
    RENDITION_KIND_PREVIEW: _ClassVar[RenditionKind]
    RENDITION_KIND_THUMBNAIL: _ClassVar[RenditionKind]
    RENDITION_KIND_MASK: _ClassVar[RenditionKind]
IMAGE_STATE_UNSPECIFIED: ImageState
IMAGE_STATE_PENDING: ImageState
IMAGE_STATE_READY: ImageState
IMAGE_STATE_FAILED: ImageState
OUTCOME_UNSPECIFIED: Outcome
OUTCOME_APPLIED: Outcome
OUTCOME_IGNORED: Outcome
OUTCOME_REFUSED: Outcome
RENDITION_KIND_UNSPECIFIED: RenditionKind
RENDITION_KIND_PREVIEW: RenditionKind
RENDITION_KIND_THUMBNAIL: RenditionKind
RENDITION_KIND_MASK: RenditionKind

class Box(_message.Message):
    __slots__ = ("left", "top", "right", "bottom")
    LEFT_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    BOTTOM_FIELD_NUMBER: _ClassVar[int]
    left: float
    top: float
    right: float
    bottom: float
    def __init__(self, left: _Optional[float] = ..., top: _Optional[float] = ..., right: _Optional[float] = ..., bottom: _Optional[float] = ...) -> None: ...

class Region(_message.Message):
    __slots__ = ("box", "area", "weight", "mask")
    BOX_FIELD_NUMBER: _ClassVar[int]
    AREA_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    MASK_FIELD_NUMBER: _ClassVar[int]
    box: Box
    area: float
    weight: float
    mask: bytes
    def __init__(self, box: _Optional[_Union[Box, _Mapping]] = ..., area: _Optional[float] = ..., weight: _Optional[float] = ..., mask: _Optional[bytes] = ...) -> None: ...

class Image(_message.Message):
    __slots__ = ("id", "state", "error", "metadata", "width", "height", "regions", "version", "thumbnail_url", "preview_url", "revision", "vectors")
    ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    THUMBNAIL_URL_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_URL_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    id: str
    state: ImageState
    error: str
    metadata: _struct_pb2.Struct
    width: int
    height: int
    regions: _containers.RepeatedCompositeFieldContainer[Region]
    version: int
    thumbnail_url: str
    preview_url: str
    revision: str
    vectors: _containers.RepeatedCompositeFieldContainer[FieldVectors]
    def __init__(self, id: _Optional[str] = ..., state: _Optional[_Union[ImageState, str]] = ..., error: _Optional[str] = ..., metadata: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., regions: _Optional[_Iterable[_Union[Region, _Mapping]]] = ..., version: _Optional[int] = ..., thumbnail_url: _Optional[str] = ..., preview_url: _Optional[str] = ..., revision: _Optional[str] = ..., vectors: _Optional[_Iterable[_Union[FieldVectors, _Mapping]]] = ...) -> None: ...

class FieldVectors(_message.Message):
    __slots__ = ("field", "global_embedding", "regions")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    GLOBAL_EMBEDDING_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    field: str
    global_embedding: _containers.RepeatedScalarFieldContainer[float]
    regions: _containers.RepeatedCompositeFieldContainer[Vector]
    def __init__(self, field: _Optional[str] = ..., global_embedding: _Optional[_Iterable[float]] = ..., regions: _Optional[_Iterable[_Union[Vector, _Mapping]]] = ...) -> None: ...

class Vector(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...

class NewImage(_message.Message):
    __slots__ = ("id", "data", "path", "url", "metadata", "version", "fingerprint", "replace", "digest", "sidecars", "maybe_unrelated")
    ID_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    URL_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    SIDECARS_FIELD_NUMBER: _ClassVar[int]
    MAYBE_UNRELATED_FIELD_NUMBER: _ClassVar[int]
    id: str
    data: bytes
    path: str
    url: str
    metadata: _struct_pb2.Struct
    version: int
    fingerprint: str
    replace: bool
    digest: str
    sidecars: Sidecars
    maybe_unrelated: bool
    def __init__(self, id: _Optional[str] = ..., data: _Optional[bytes] = ..., path: _Optional[str] = ..., url: _Optional[str] = ..., metadata: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., version: _Optional[int] = ..., fingerprint: _Optional[str] = ..., replace: _Optional[bool] = ..., digest: _Optional[str] = ..., sidecars: _Optional[_Union[Sidecars, _Mapping]] = ..., maybe_unrelated: _Optional[bool] = ...) -> None: ...

class Sidecars(_message.Message):
    __slots__ = ("overrides", "defaults")
    OVERRIDES_FIELD_NUMBER: _ClassVar[int]
    DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    overrides: _struct_pb2.Struct
    defaults: _struct_pb2.Struct
    def __init__(self, overrides: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., defaults: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class AddImagesRequest(_message.Message):
    __slots__ = ("collection", "images", "bulk", "origin", "validate_only", "collection_id")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    BULK_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_ID_FIELD_NUMBER: _ClassVar[int]
    collection: str
    images: _containers.RepeatedCompositeFieldContainer[NewImage]
    bulk: bool
    origin: str
    validate_only: bool
    collection_id: str
    def __init__(self, collection: _Optional[str] = ..., images: _Optional[_Iterable[_Union[NewImage, _Mapping]]] = ..., bulk: _Optional[bool] = ..., origin: _Optional[str] = ..., validate_only: _Optional[bool] = ..., collection_id: _Optional[str] = ...) -> None: ...

class WriteResult(_message.Message):
    __slots__ = ("id", "outcome", "error", "error_kind", "identical")
    ID_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    ERROR_KIND_FIELD_NUMBER: _ClassVar[int]
    IDENTICAL_FIELD_NUMBER: _ClassVar[int]
    id: str
    outcome: Outcome
    error: str
    error_kind: str
    identical: bool
    def __init__(self, id: _Optional[str] = ..., outcome: _Optional[_Union[Outcome, str]] = ..., error: _Optional[str] = ..., error_kind: _Optional[str] = ..., identical: _Optional[bool] = ...) -> None: ...

class AddImagesResponse(_message.Message):
    __slots__ = ("results", "collection_id")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_ID_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[WriteResult]
    collection_id: str
    def __init__(self, results: _Optional[_Iterable[_Union[WriteResult, _Mapping]]] = ..., collection_id: _Optional[str] = ...) -> None: ...

class GetImageRequest(_message.Message):
    __slots__ = ("collection", "id", "vectors")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    collection: str
    id: str
    vectors: bool
    def __init__(self, collection: _Optional[str] = ..., id: _Optional[str] = ..., vectors: _Optional[bool] = ...) -> None: ...

class ListImagesRequest(_message.Message):
    __slots__ = ("collection", "state", "where", "limit", "page_token", "order_by")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    ORDER_BY_FIELD_NUMBER: _ClassVar[int]
    collection: str
    state: ImageState
    where: _struct_pb2.Struct
    limit: int
    page_token: str
    order_by: str
    def __init__(self, collection: _Optional[str] = ..., state: _Optional[_Union[ImageState, str]] = ..., where: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., limit: _Optional[int] = ..., page_token: _Optional[str] = ..., order_by: _Optional[str] = ...) -> None: ...

class ListImagesResponse(_message.Message):
    __slots__ = ("images", "next_page_token")
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    images: _containers.RepeatedCompositeFieldContainer[Image]
    next_page_token: str
    def __init__(self, images: _Optional[_Iterable[_Union[Image, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class CountImagesRequest(_message.Message):
    __slots__ = ("collection", "state", "where")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    collection: str
    state: ImageState
    where: _struct_pb2.Struct
    def __init__(self, collection: _Optional[str] = ..., state: _Optional[_Union[ImageState, str]] = ..., where: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class Count(_message.Message):
    __slots__ = ("count",)
    COUNT_FIELD_NUMBER: _ClassVar[int]
    count: int
    def __init__(self, count: _Optional[int] = ...) -> None: ...

class ListFingerprintsRequest(_message.Message):
    __slots__ = ("collection", "origin", "page_token")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    collection: str
    origin: str
    page_token: str
    def __init__(self, collection: _Optional[str] = ..., origin: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class Fingerprint(_message.Message):
    __slots__ = ("id", "fingerprint", "state", "unread", "digest")
    ID_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    id: str
    fingerprint: str
    state: ImageState
    unread: bool
    digest: str
    def __init__(self, id: _Optional[str] = ..., fingerprint: _Optional[str] = ..., state: _Optional[_Union[ImageState, str]] = ..., unread: _Optional[bool] = ..., digest: _Optional[str] = ...) -> None: ...

class ListFingerprintsResponse(_message.Message):
    __slots__ = ("fingerprints", "next_page_token")
    FINGERPRINTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    fingerprints: _containers.RepeatedCompositeFieldContainer[Fingerprint]
    next_page_token: str
    def __init__(self, fingerprints: _Optional[_Iterable[_Union[Fingerprint, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class UpdateMetadataRequest(_message.Message):
    __slots__ = ("collection", "id", "set", "remove", "version", "add", "discard")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    SET_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    ADD_FIELD_NUMBER: _ClassVar[int]
    DISCARD_FIELD_NUMBER: _ClassVar[int]
    collection: str
    id: str
    set: _struct_pb2.Struct
    remove: _containers.RepeatedScalarFieldContainer[str]
    version: int
    add: _struct_pb2.Struct
    discard: _struct_pb2.Struct
    def __init__(self, collection: _Optional[str] = ..., id: _Optional[str] = ..., set: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., remove: _Optional[_Iterable[str]] = ..., version: _Optional[int] = ..., add: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., discard: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class DeleteImagesRequest(_message.Message):
    __slots__ = ("collection", "ids", "where", "version", "missing_ok", "origin")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    MISSING_OK_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    collection: str
    ids: _containers.RepeatedScalarFieldContainer[str]
    where: _struct_pb2.Struct
    version: int
    missing_ok: bool
    origin: str
    def __init__(self, collection: _Optional[str] = ..., ids: _Optional[_Iterable[str]] = ..., where: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., version: _Optional[int] = ..., missing_ok: _Optional[bool] = ..., origin: _Optional[str] = ...) -> None: ...

class RetryImagesRequest(_message.Message):
    __slots__ = ("collection", "ids")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    collection: str
    ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, collection: _Optional[str] = ..., ids: _Optional[_Iterable[str]] = ...) -> None: ...

class GetRenditionRequest(_message.Message):
    __slots__ = ("collection", "id", "kind", "region")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    collection: str
    id: str
    kind: RenditionKind
    region: int
    def __init__(self, collection: _Optional[str] = ..., id: _Optional[str] = ..., kind: _Optional[_Union[RenditionKind, str]] = ..., region: _Optional[int] = ...) -> None: ...

class Rendition(_message.Message):
    __slots__ = ("data", "content_type", "revision")
    DATA_FIELD_NUMBER: _ClassVar[int]
    CONTENT_TYPE_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    content_type: str
    revision: str
    def __init__(self, data: _Optional[bytes] = ..., content_type: _Optional[str] = ..., revision: _Optional[str] = ...) -> None: ...
