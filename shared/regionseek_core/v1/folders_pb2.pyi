from regionseek_core.v1 import images_pb2 as _images_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FileMatch(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FILE_MATCH_UNSPECIFIED: _ClassVar[FileMatch]
    FILE_MATCH_UNKNOWN: _ClassVar[FileMatch]
    FILE_MATCH_UNCHANGED: _ClassVar[FileMatch]
    FILE_MATCH_MOVED: _ClassVar[FileMatch]
    FILE_MATCH_STORED: _ClassVar[FileMatch]
    FILE_MATCH_DELETED: _ClassVar[FileMatch]
    FILE_MATCH_REFUSED: _ClassVar[FileMatch]
FILE_MATCH_UNSPECIFIED: FileMatch
FILE_MATCH_UNKNOWN: FileMatch
FILE_MATCH_UNCHANGED: FileMatch
FILE_MATCH_MOVED: FileMatch
FILE_MATCH_STORED: FileMatch
FILE_MATCH_DELETED: FileMatch
FILE_MATCH_REFUSED: FileMatch

class MatchFilesRequest(_message.Message):
    __slots__ = ("collection", "collection_id", "origin", "left", "files", "restore_deleted")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_ID_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    RESTORE_DELETED_FIELD_NUMBER: _ClassVar[int]
    collection: str
    collection_id: str
    origin: str
    left: _containers.RepeatedCompositeFieldContainer[_images_pb2.Fingerprint]
    files: _containers.RepeatedCompositeFieldContainer[_images_pb2.NewImage]
    restore_deleted: bool
    def __init__(self, collection: _Optional[str] = ..., collection_id: _Optional[str] = ..., origin: _Optional[str] = ..., left: _Optional[_Iterable[_Union[_images_pb2.Fingerprint, _Mapping]]] = ..., files: _Optional[_Iterable[_Union[_images_pb2.NewImage, _Mapping]]] = ..., restore_deleted: _Optional[bool] = ...) -> None: ...

class MatchedFile(_message.Message):
    __slots__ = ("id", "match", "previous_id", "error")
    ID_FIELD_NUMBER: _ClassVar[int]
    MATCH_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_ID_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    id: str
    match: FileMatch
    previous_id: str
    error: str
    def __init__(self, id: _Optional[str] = ..., match: _Optional[_Union[FileMatch, str]] = ..., previous_id: _Optional[str] = ..., error: _Optional[str] = ...) -> None: ...

class MatchFilesResponse(_message.Message):
    __slots__ = ("files",)
    FILES_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[MatchedFile]
    def __init__(self, files: _Optional[_Iterable[_Union[MatchedFile, _Mapping]]] = ...) -> None: ...

class ListFoldersRequest(_message.Message):
    __slots__ = ("collection", "origin")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    collection: str
    origin: str
    def __init__(self, collection: _Optional[str] = ..., origin: _Optional[str] = ...) -> None: ...

class Folder(_message.Message):
    __slots__ = ("collection", "origin")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    collection: str
    origin: str
    def __init__(self, collection: _Optional[str] = ..., origin: _Optional[str] = ...) -> None: ...

class ListFoldersResponse(_message.Message):
    __slots__ = ("folders",)
    FOLDERS_FIELD_NUMBER: _ClassVar[int]
    folders: _containers.RepeatedCompositeFieldContainer[Folder]
    def __init__(self, folders: _Optional[_Iterable[_Union[Folder, _Mapping]]] = ...) -> None: ...

class MoveFolderRequest(_message.Message):
    __slots__ = ("collection", "collection_id", "origin", "new_origin")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_ID_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    NEW_ORIGIN_FIELD_NUMBER: _ClassVar[int]
    collection: str
    collection_id: str
    origin: str
    new_origin: str
    def __init__(self, collection: _Optional[str] = ..., collection_id: _Optional[str] = ..., origin: _Optional[str] = ..., new_origin: _Optional[str] = ...) -> None: ...
