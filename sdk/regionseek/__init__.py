"""Image search that looks for the things in a picture, and learns from feedback."""

from regionseek.adding import AddResult, NewImage
from regionseek.cataloguing import Facets, SessionSummary
from regionseek.collection import Collection
from regionseek.duplicates import Duplicate
from regionseek.events import Event
from regionseek.folder_comparison import FolderReport
from regionseek.results import Box, Hit, Hits, Image, Match, Region, Vectors, WaitReport
from regionseek.saved_searches import SavedSearch
from regionseek.session import Session
from regionseek.store import Store, connect, open
from regionseek_core.errors import (
    AlreadyExists,
    CursorExpired,
    Error,
    FailedPrecondition,
    InvalidArgument,
    ModelUnavailable,
    NotFound,
    Overloaded,
    PermissionDenied,
    Timeout,
    Unauthenticated,
    Unavailable,
    UnreadableImage,
)

__all__ = [
    "AddResult",
    "AlreadyExists",
    "Box",
    "Collection",
    "CursorExpired",
    "Duplicate",
    "Error",
    "Event",
    "Facets",
    "FailedPrecondition",
    "FolderReport",
    "Hit",
    "Hits",
    "Image",
    "InvalidArgument",
    "Match",
    "ModelUnavailable",
    "NewImage",
    "NotFound",
    "Overloaded",
    "PermissionDenied",
    "Region",
    "SavedSearch",
    "Session",
    "SessionSummary",
    "Store",
    "Timeout",
    "Unauthenticated",
    "Unavailable",
    "UnreadableImage",
    "Vectors",
    "WaitReport",
    "connect",
    "open",
]
