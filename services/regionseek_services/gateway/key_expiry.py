"""When a new key expires."""

from datetime import UTC, datetime, timedelta

from regionseek_core import v1
from regionseek_core.errors import InvalidArgument


def expiry_of(request: v1.CreateKeyRequest) -> str:
    """In RFC 3339 form and UTC, or empty for never."""
    if request.HasField("expires_in") and request.HasField("expires_at"):
        raise InvalidArgument("Give expires_in or expires_at, not both.")
    now = datetime.now(UTC)
    if request.HasField("expires_in"):
        moment = _after(now, request.expires_in)
    elif request.HasField("expires_at"):
        moment = _parsed(request.expires_at)
    else:
        return ""
    text = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if moment <= now:
        raise InvalidArgument(f"A key must expire in the future, and {text} is not.")
    return text


def _after(now: datetime, seconds: float) -> datetime:
    try:
        return now + timedelta(seconds=seconds)
    except OverflowError, ValueError:
        raise InvalidArgument(f"A key cannot expire in {seconds:g} seconds. For never, leave expires_in out.") from None


def _parsed(text: str) -> datetime:
    try:
        if (moment := datetime.fromisoformat(text.upper())).tzinfo:
            return moment.astimezone(UTC)
    except OverflowError, ValueError:
        pass
    raise InvalidArgument(
        f"expires_at must be a time with its offset, such as 2030-01-31T12:00:00Z, not {text[:80]!r}."
    )
