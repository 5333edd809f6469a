"""Web addresses that an operator gives, in the form in which browsers write them."""

import re

_ADDRESS = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]*)://(?P<host>[\w.-]+|\[[0-9a-f:.]+\])(?::(?P<port>\d{1,5}))?(?P<path>/[\w./~%-]*)?",
    re.ASCII | re.IGNORECASE,
)
_DEFAULT_PORTS = {"http": 80, "https": 443}


def split(address: str) -> tuple[str, str] | None:
    """The origin and the path without its last slash. None unless the address is made of those two alone."""
    if not (found := _ADDRESS.fullmatch(address)):
        return None
    scheme, port = found["scheme"].lower(), found["port"] and int(found["port"])
    origin = f"{scheme}://{found['host'].lower()}" + (f":{port}" if port and port != _DEFAULT_PORTS.get(scheme) else "")
    return origin, (found["path"] or "").rstrip("/")


def base_url(address: str) -> str | None:
    """An HTTP address to which a path can be added, or None if it is not one."""
    parts = split(address)
    return "".join(parts) if parts and parts[0].startswith(("http://", "https://")) else None


def origin(address: str) -> str:
    """The address as a browser sends it in the Origin header."""
    parts = split(address)
    if parts is None or parts[1]:
        raise ValueError(f"{address!r} is no origin: give a scheme and an exact host, such as https://shop.example.com")
    return parts[0]
