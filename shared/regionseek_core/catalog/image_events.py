"""Which event a change to an image's row is."""

from collections.abc import Mapping
from typing import Any

from regionseek_core import v1
from regionseek_core.catalog.events import IMAGE_DELETED, IMAGE_FAILED, IMAGE_READY, NewEvent
from regionseek_core.catalog.images import DELETED, FAILED, READY, ImageRow


def event_of(old: ImageRow | None, new: Mapping[str, Any]) -> NewEvent | None:
    """None for a change that reports nothing, such as queueing an image or editing its metadata."""
    state = old.state if old else DELETED
    if new["state"] == READY and (old is None or (state, old.shown) != (READY, new["shown"])):
        return NewEvent(IMAGE_READY, new["id"], new["metadata"], new["picture"] or "")
    if new["state"] == FAILED and state != FAILED:
        details = v1.Event(error=new["error"]).SerializeToString()
        return NewEvent(IMAGE_FAILED, new["id"], new["guarded"] or new["metadata"], details=details)
    if old and state != DELETED and (new["state"] == DELETED or (old.picture and not new["picture"])):
        return NewEvent(IMAGE_DELETED, old.id, old.metadata)
    return None
