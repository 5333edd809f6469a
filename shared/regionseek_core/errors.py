"""The errors that users see, the same embedded and remote."""


class Error(Exception):
    """The base of every RegionSeek error."""

    status = "INTERNAL"
    """The gRPC status code that carries this error."""


class InvalidArgument(Error, ValueError):
    """The request can never succeed as written."""

    status = "INVALID_ARGUMENT"


class UnreadableImage(InvalidArgument):
    """The bytes are no picture that can be decoded within the limits."""


class NotFound(Error, LookupError):
    """No such collection, image, session, source or key is visible to the caller."""

    status = "NOT_FOUND"


class Superseded(NotFound):
    """The collection was deleted or reindexed during the request, which the gateway then makes again."""


class AlreadyExists(Error):
    """The name or id belongs to something else."""

    status = "ALREADY_EXISTS"


class FailedPrecondition(Error):
    """The request is well formed, but the store is in no state to serve it."""

    status = "FAILED_PRECONDITION"


class ModelUnavailable(FailedPrecondition):
    """A profile's model is neither on disk nor downloadable."""


class CursorExpired(FailedPrecondition):
    """Events after the cursor are no longer kept."""


class Unauthenticated(Error):
    """The API key is missing, unknown, revoked or expired."""

    status = "UNAUTHENTICATED"


class PermissionDenied(Error):
    """The API key's role, collections or filter forbid the request."""

    status = "PERMISSION_DENIED"


class Overloaded(Error):
    """The backlog is full: slow down and send the same request again."""

    status = "RESOURCE_EXHAUSTED"


class Unavailable(Error):
    """A service, a shard or a storage system did not answer; trying again may work."""

    status = "UNAVAILABLE"


class Timeout(Error, TimeoutError):
    """The deadline passed first."""

    status = "DEADLINE_EXCEEDED"


def _family(kind: type[Error]) -> list[type[Error]]:
    return [kind, *(member for child in kind.__subclasses__() for member in _family(child))]


BY_NAME = {kind.__name__: kind for kind in _family(Error)}
