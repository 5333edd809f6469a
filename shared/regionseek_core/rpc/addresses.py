"""Which hosts and gRPC addresses are this machine's own."""

import ipaddress
import re

_RESOLVER = re.compile(r"^(dns:(//[^/]*/)?|ipv[46]:)")
_PORT = re.compile(r":\d+$")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def hosts_of(address: str) -> list[str]:
    """The hosts in a gRPC address, such as `localhost:7400` or `ipv4:127.0.0.1:1,127.0.0.1:2`."""
    return [_PORT.sub("", each).rstrip(".").lower() for each in _RESOLVER.sub("", address).split(",")]


def is_local(address: str) -> bool:
    """Whether a gRPC address stays on this machine."""
    hosts = hosts_of(address)
    return all(is_loopback(host) or host.endswith(".localhost") or host in ("0.0.0.0", "[::]") for host in hosts)
