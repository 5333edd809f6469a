from regionseek_core.v1 import admin_pb2 as _admin_pb2
from regionseek_core.v1 import events_pb2 as _events_pb2
from regionseek_core.v1 import images_pb2 as _images_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class JobState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    JOB_STATE_UNSPECIFIED: _ClassVar[JobState]
    JOB_STATE_QUEUED: _ClassVar[JobState]
    JOB_STATE_RUNNING: _ClassVar[JobState]
    JOB_STATE_STAGED: _ClassVar[JobState]
    JOB_STATE_PUBLISHED: _ClassVar[JobState]
    JOB_STATE_REJECTED: _ClassVar[JobState]
    JOB_STATE_FAILED: _ClassVar[JobState]
JOB_STATE_UNSPECIFIED: JobState
JOB_STATE_QUEUED: JobState
JOB_STATE_RUNNING: JobState
JOB_STATE_STAGED: JobState
JOB_STATE_PUBLISHED: JobState
JOB_STATE_REJECTED: JobState
JOB_STATE_FAILED: JobState

class Collection(_message.Message):
    __slots__ = ("name", "profile", "profile_version", "methods", "reads_text", "id", "role", "id_prefix", "followed", "folder_problem", "gps")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    PROFILE_VERSION_FIELD_NUMBER: _ClassVar[int]
    METHODS_FIELD_NUMBER: _ClassVar[int]
    READS_TEXT_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    ID_PREFIX_FIELD_NUMBER: _ClassVar[int]
    FOLLOWED_FIELD_NUMBER: _ClassVar[int]
    FOLDER_PROBLEM_FIELD_NUMBER: _ClassVar[int]
    GPS_FIELD_NUMBER: _ClassVar[int]
    name: str
    profile: str
    profile_version: str
    methods: _containers.RepeatedScalarFieldContainer[str]
    reads_text: bool
    id: str
    role: _admin_pb2.Role
    id_prefix: str
    followed: bool
    folder_problem: str
    gps: bool
    def __init__(self, name: _Optional[str] = ..., profile: _Optional[str] = ..., profile_version: _Optional[str] = ..., methods: _Optional[_Iterable[str]] = ..., reads_text: _Optional[bool] = ..., id: _Optional[str] = ..., role: _Optional[_Union[_admin_pb2.Role, str]] = ..., id_prefix: _Optional[str] = ..., followed: _Optional[bool] = ..., folder_problem: _Optional[str] = ..., gps: _Optional[bool] = ...) -> None: ...

class CreateCollectionRequest(_message.Message):
    __slots__ = ("collection", "profile", "exist_ok", "gps")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    EXIST_OK_FIELD_NUMBER: _ClassVar[int]
    GPS_FIELD_NUMBER: _ClassVar[int]
    collection: str
    profile: str
    exist_ok: bool
    gps: bool
    def __init__(self, collection: _Optional[str] = ..., profile: _Optional[str] = ..., exist_ok: _Optional[bool] = ..., gps: _Optional[bool] = ...) -> None: ...

class CollectionRequest(_message.Message):
    __slots__ = ("collection",)
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    collection: str
    def __init__(self, collection: _Optional[str] = ...) -> None: ...

class ListCollectionsResponse(_message.Message):
    __slots__ = ("collections",)
    COLLECTIONS_FIELD_NUMBER: _ClassVar[int]
    collections: _containers.RepeatedCompositeFieldContainer[Collection]
    def __init__(self, collections: _Optional[_Iterable[_Union[Collection, _Mapping]]] = ...) -> None: ...

class Download(_message.Message):
    __slots__ = ("name", "done_bytes", "total_bytes")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DONE_BYTES_FIELD_NUMBER: _ClassVar[int]
    TOTAL_BYTES_FIELD_NUMBER: _ClassVar[int]
    name: str
    done_bytes: int
    total_bytes: int
    def __init__(self, name: _Optional[str] = ..., done_bytes: _Optional[int] = ..., total_bytes: _Optional[int] = ...) -> None: ...

class ListDownloadsResponse(_message.Message):
    __slots__ = ("downloads",)
    DOWNLOADS_FIELD_NUMBER: _ClassVar[int]
    downloads: _containers.RepeatedCompositeFieldContainer[Download]
    def __init__(self, downloads: _Optional[_Iterable[_Union[Download, _Mapping]]] = ...) -> None: ...

class WaitRequest(_message.Message):
    __slots__ = ("collection", "seconds", "mark")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    MARK_FIELD_NUMBER: _ClassVar[int]
    collection: str
    seconds: float
    mark: str
    def __init__(self, collection: _Optional[str] = ..., seconds: _Optional[float] = ..., mark: _Optional[str] = ...) -> None: ...

class WaitResponse(_message.Message):
    __slots__ = ("done", "mark", "ready", "pending", "failed", "failures")
    DONE_FIELD_NUMBER: _ClassVar[int]
    MARK_FIELD_NUMBER: _ClassVar[int]
    READY_FIELD_NUMBER: _ClassVar[int]
    PENDING_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    done: bool
    mark: str
    ready: int
    pending: int
    failed: int
    failures: _containers.RepeatedCompositeFieldContainer[_images_pb2.Image]
    def __init__(self, done: _Optional[bool] = ..., mark: _Optional[str] = ..., ready: _Optional[int] = ..., pending: _Optional[int] = ..., failed: _Optional[int] = ..., failures: _Optional[_Iterable[_Union[_images_pb2.Image, _Mapping]]] = ...) -> None: ...

class CodebookJob(_message.Message):
    __slots__ = ("state", "optimiser", "progress", "attempts", "error")
    STATE_FIELD_NUMBER: _ClassVar[int]
    OPTIMISER_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    state: JobState
    optimiser: str
    progress: float
    attempts: int
    error: str
    def __init__(self, state: _Optional[_Union[JobState, str]] = ..., optimiser: _Optional[str] = ..., progress: _Optional[float] = ..., attempts: _Optional[int] = ..., error: _Optional[str] = ...) -> None: ...

class LearnCodebookRequest(_message.Message):
    __slots__ = ("collection", "optimiser", "clusters")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    OPTIMISER_FIELD_NUMBER: _ClassVar[int]
    CLUSTERS_FIELD_NUMBER: _ClassVar[int]
    collection: str
    optimiser: str
    clusters: int
    def __init__(self, collection: _Optional[str] = ..., optimiser: _Optional[str] = ..., clusters: _Optional[int] = ...) -> None: ...

class ReindexCollectionRequest(_message.Message):
    __slots__ = ("collection", "profile", "drop_log")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    DROP_LOG_FIELD_NUMBER: _ClassVar[int]
    collection: str
    profile: str
    drop_log: bool
    def __init__(self, collection: _Optional[str] = ..., profile: _Optional[str] = ..., drop_log: _Optional[bool] = ...) -> None: ...

class ShardStatus(_message.Message):
    __slots__ = ("shard", "loaded", "images", "lag", "error")
    SHARD_FIELD_NUMBER: _ClassVar[int]
    LOADED_FIELD_NUMBER: _ClassVar[int]
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    LAG_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    shard: int
    loaded: bool
    images: int
    lag: int
    error: str
    def __init__(self, shard: _Optional[int] = ..., loaded: _Optional[bool] = ..., images: _Optional[int] = ..., lag: _Optional[int] = ..., error: _Optional[str] = ...) -> None: ...

class CollectionStatus(_message.Message):
    __slots__ = ("collection", "ready", "pending", "failed", "oldest_pending_seconds", "failures", "problem", "shards", "codebook_version", "codebook_clusters", "job", "logged_sessions", "next_profile", "reindexed", "webhooks")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    READY_FIELD_NUMBER: _ClassVar[int]
    PENDING_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    OLDEST_PENDING_SECONDS_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    CODEBOOK_VERSION_FIELD_NUMBER: _ClassVar[int]
    CODEBOOK_CLUSTERS_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    LOGGED_SESSIONS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PROFILE_FIELD_NUMBER: _ClassVar[int]
    REINDEXED_FIELD_NUMBER: _ClassVar[int]
    WEBHOOKS_FIELD_NUMBER: _ClassVar[int]
    collection: Collection
    ready: int
    pending: int
    failed: int
    oldest_pending_seconds: float
    failures: _containers.RepeatedCompositeFieldContainer[_images_pb2.Image]
    problem: str
    shards: _containers.RepeatedCompositeFieldContainer[ShardStatus]
    codebook_version: int
    codebook_clusters: int
    job: CodebookJob
    logged_sessions: int
    next_profile: str
    reindexed: int
    webhooks: _containers.RepeatedCompositeFieldContainer[_events_pb2.Webhook]
    def __init__(self, collection: _Optional[_Union[Collection, _Mapping]] = ..., ready: _Optional[int] = ..., pending: _Optional[int] = ..., failed: _Optional[int] = ..., oldest_pending_seconds: _Optional[float] = ..., failures: _Optional[_Iterable[_Union[_images_pb2.Image, _Mapping]]] = ..., problem: _Optional[str] = ..., shards: _Optional[_Iterable[_Union[ShardStatus, _Mapping]]] = ..., codebook_version: _Optional[int] = ..., codebook_clusters: _Optional[int] = ..., job: _Optional[_Union[CodebookJob, _Mapping]] = ..., logged_sessions: _Optional[int] = ..., next_profile: _Optional[str] = ..., reindexed: _Optional[int] = ..., webhooks: _Optional[_Iterable[_Union[_events_pb2.Webhook, _Mapping]]] = ...) -> None: ...
