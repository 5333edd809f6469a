"""Format version 2."""

from regionseek_core.catalog.migrations import (
    format_2_browsers,
    format_2_events,
    format_2_images,
    format_2_listing,
    format_2_saved_searches,
    format_2_sessions,
    format_2_text,
)

revision = "2"
down_revision = "1"


def upgrade() -> None:
    format_2_listing.upgrade()
    format_2_images.upgrade()
    format_2_browsers.upgrade()
    format_2_sessions.upgrade()
    format_2_text.upgrade()
    format_2_saved_searches.upgrade()
    format_2_events.upgrade()
