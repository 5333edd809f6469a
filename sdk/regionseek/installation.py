"""Which distribution is installed: `regionseek`, or `regionseek-client`, which lacks the services."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from regionseek_core.errors import FailedPrecondition


def is_client_only() -> bool:
    return find_spec("regionseek_services") is None


def version() -> str:
    from importlib import metadata

    return metadata.version("regionseek-client" if is_client_only() else "regionseek")


@contextmanager
def explaining_missing_modules() -> Iterator[None]:
    """In the client alone, turn a failed import into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        if not is_client_only():
            raise
        raise FailedPrecondition(
            "This needs the full regionseek package, and only regionseek-client is installed. Use a server, with "
            "regionseek.connect() or --server, or install regionseek in its place: `pip uninstall regionseek-client`, "
            "then `pip install .` in the root of RegionSeek's repository."
        ) from error
