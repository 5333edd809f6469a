"""Which URLs the server may call: only those whose host the operator has listed. Nothing here touches the network."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from regionseek_core.errors import InvalidArgument, PermissionDenied

MAX_URL_CHARACTERS = 8_192
_PORTS = {"http": 80, "https": 443}
# Stricter than any URL parser, so that the client which makes the request cannot read another host from it.
_AUTHORITY = re.compile(r"(?P<host>[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:.]+\])\.?(?::(?P<port>[0-9]{1,5}))?")
_WILDCARD = "*."


def check_url(url: str, listed: Sequence[str]) -> None:
    """An entry is a host, on any port, or host:port. "*.example.com" covers every name below example.com."""
    if len(url) > MAX_URL_CHARACTERS or not url.isprintable() or url != url.strip():
        raise InvalidArgument(f"A URL has at most {MAX_URL_CHARACTERS:,} characters, all printable, and no padding.")
    try:
        parts = urlsplit(url)
        default_port = _PORTS[parts.scheme]
        host, port = _split(parts.netloc)
    except ValueError, KeyError:
        raise InvalidArgument(
            "A URL must start with http:// or https:// and a host, and must hold no user name or password."
        ) from None
    if not any(_covers(entry, host, port or default_port) for entry in listed):
        place = f"{host}:{port}" if port else host
        raise PermissionDenied(f"The server may not call {place}. Its operator can list it in REGIONSEEK_FETCH_HOSTS.")


def check_entry(entry: str) -> None:
    try:
        host, _ = _split(entry.removeprefix(_WILDCARD))
        is_valid = not entry.startswith(_WILDCARD) or host.rpartition(".")[2][0].isalpha()  # a name, and no address
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ValueError(f"{entry!r} is no host. Write it like cdn.example.com, *.example.com or 10.0.0.5:8080")


def _covers(entry: str, host: str, port: int) -> bool:
    name, only_port = _split(entry.removeprefix(_WILDCARD))
    return only_port in (None, port) and (host.endswith("." + name) if entry.startswith(_WILDCARD) else host == name)


def _split(authority: str) -> tuple[str, int | None]:
    """The host in lower case, and the port if there is one."""
    found = _AUTHORITY.fullmatch(authority.lower())
    if not found or not 0 < int(found["port"] or 1) < 2**16:
        raise ValueError(authority)
    return found["host"].encode("idna").decode(), int(found["port"]) if found["port"] else None
