"""From a Redis URL to connections. The bus and Celery both connect through here, so they accept the same URLs."""

import re
from typing import Any
from urllib.parse import SplitResult, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry
from redis.sentinel import Sentinel, SentinelConnectionPool, SentinelManagedConnection, SentinelManagedSSLConnection

from regionseek_core.errors import InvalidArgument

_SOCKET_SECONDS = 3.0  # at least; the bus and Celery both block for a second at a time
_SENTINEL_PORT = 26_379
_SENTINEL_SCHEMES = {"sentinel": "redis", "redis+sentinel": "redis", "rediss+sentinel": "rediss"}
_SENTINEL_EXAMPLE = "sentinel://:password@host1:26379,host2:26379/MASTER_NAME"
_FIRST_WITH_XAUTOCLAIM = (6, 2)


class RedisServer:
    """One Redis or Valkey server, or whichever one a group of Sentinels names as its master."""

    def __init__(self, url: str) -> None:
        """Raises InvalidArgument for a URL that can never work. Connects to nothing."""
        self._sentinel: Sentinel | None = None
        self._master_name = ""
        scheme = url.partition("://")[0].lower() if "://" in url else ""
        if scheme not in ("redis", "rediss", "unix", *_SENTINEL_SCHEMES):
            raise _refusal(_why_not(scheme))
        try:
            self._options = self._read_sentinel_url(url) if scheme in _SENTINEL_SCHEMES else _options_of(url)
            self.connection_class: type = self._options.setdefault("connection_class", redis.Connection)
            self.pool().make_connection()  # checks the options' names and values
        except TypeError as error:
            unknown = re.search(r"argument ('\w+')", str(error))
            raise _refusal(f"has the unknown option {unknown[1]}" if unknown else f"is malformed: {error}") from None
        except (ValueError, redis.RedisError) as error:
            # urllib's message about a port quotes it, and with a stray / or # in a password, that is the password.
            reason = "give one host and port, and percent-encode the password" if "Port" in str(error) else error
            raise _refusal(f"is malformed: {reason}") from None

    def pool(self, **overrides: Any) -> redis.ConnectionPool:
        options = self._options | overrides
        if self._sentinel:
            return SentinelConnectionPool(self._master_name, self._sentinel, **options)
        return redis.ConnectionPool(**options)

    def check(self) -> None:
        """Refuse a server that can never work. One that is down passes, since the services run without Redis."""
        try:
            with redis.Redis.from_pool(self.pool()) as client:
                facts: Any = client.info("server")
        except redis.AuthenticationError as error:
            raise _refusal(f"has a user or password that the server refuses: {error}") from None
        except redis.ResponseError as error:
            if re.search("SELECT|DB index", str(error)):
                raise _refusal(f"names a database that the server refuses: {error}") from None
            return  # some hosted servers forbid INFO
        except redis.RedisError:
            return
        mode, version = facts.get("server_mode", facts.get("redis_mode")), str(facts.get("redis_version", "7.0"))
        if mode == "cluster":
            raise _refusal("names a server in cluster mode, which Celery cannot use. Use one server, or Sentinel")
        if mode == "sentinel":
            raise _refusal(f"names a Sentinel. Write it as {_SENTINEL_EXAMPLE}")
        if tuple(map(int, re.findall(r"\d+", version))) < _FIRST_WITH_XAUTOCLAIM:
            raise _refusal(f"names Redis {version}. Use Redis 7.0 or later, or Valkey")

    def _read_sentinel_url(self, url: str) -> dict[str, Any]:
        """Also reads Celery's form, `sentinel://a;sentinel://b/0`, with the option `master_name`."""
        parts = [urlsplit(each) for each in re.split(r";(?=sentinel://)", url)]
        hosts = [urlsplit(f"//{host}") for part in parts for host in part.netloc.rpartition("@")[2].split(",")]
        first, query = parts[0], "&".join(part.query for part in parts)
        credentials = first.netloc.rpartition("@")[0]
        options = _options_of(f"{_SENTINEL_SCHEMES[first.scheme]}://{credentials}@?{query}")
        path = next((part.path for part in parts if part.path.strip("/")), "").strip("/").split("/")
        self._master_name = options.pop("master_name", "") or ("" if path[0].isdigit() else path.pop(0))
        if not self._master_name or not all(host.hostname for host in hosts):
            raise ValueError(f"name the Sentinels and their master, as in {_SENTINEL_EXAMPLE}")
        options.setdefault("db", int(path[0] or 0) if path else 0)

        tls = options.pop("connection_class", None) is redis.SSLConnection
        own = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
        shared = {name: value for name, value in options.items() if name.startswith(("socket_", "ssl_", "protocol"))}
        to_sentinels = shared | own | {"ssl": tls, "socket_timeout": options["socket_connect_timeout"]}
        self._sentinel = Sentinel([_address(host) for host in hosts], sentinel_kwargs=to_sentinels)
        return options | {"connection_class": SentinelManagedSSLConnection if tls else SentinelManagedConnection}


def _options_of(url: str) -> dict[str, Any]:
    options = {"socket_connect_timeout": 1.0} | parse_url(url)
    options["socket_timeout"] = max(options.get("socket_timeout", 0), _SOCKET_SECONDS)
    # The form of the replies is the readers' business, whatever the URL asks for.
    return options | {"protocol": 2, "decode_responses": False, "retry": Retry(NoBackoff(), 1)}


def _address(host: SplitResult) -> tuple[str, int]:
    return host.hostname or "", host.port or _SENTINEL_PORT


def _why_not(scheme: str) -> str:
    if scheme in ("valkey", "valkeys"):
        return f"starts with {scheme}://. Write {scheme.replace('valkey', 'redis')}://, which also reaches Valkey"
    if "cluster" in scheme:
        return f"starts with {scheme}://, but Celery cannot use cluster mode. Use one server, or Sentinel"
    return "must start with redis://, rediss://, unix://, sentinel:// or rediss+sentinel://"


def _refusal(reason: str) -> InvalidArgument:
    return InvalidArgument(f"REGIONSEEK_REDIS_URL {reason.rstrip('.')}.")
