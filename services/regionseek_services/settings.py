"""Every setting. Each is read from the variable REGIONSEEK_<NAME>."""

import os
import socket
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from regionseek_core import hosts
from regionseek_core.errors import InvalidArgument
from regionseek_core.resources import cpu_count
from regionseek_core.rpc.addresses import is_loopback as is_loopback
from regionseek_services import web_addresses

PREFIX = "REGIONSEEK_"
_MOST_SEARCH_PROCESSES = 8  # the gateway, which is one process, cannot keep more of them busy
Names = Annotated[list[str], NoDecode]


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "regionseek")


def _default_profiles() -> list[str]:
    from regionseek_core.profiles.registry import DEFAULT_PROFILE  # loads the numeric libraries

    return [DEFAULT_PROFILE]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    # Models and work
    model_folder: Path | None = None
    cache: Path = Field(default_factory=_cache_folder)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    workers: int = Field(default_factory=cpu_count, ge=0)
    search_processes: int = Field(default_factory=lambda: min(cpu_count() - 1, _MOST_SEARCH_PROCESSES), ge=0)
    profiles: Names = Field(default_factory=_default_profiles)
    max_backlog: int = Field(default=100_000, ge=1)
    lease_seconds: float = Field(default=60, gt=0)
    exact_below: int = Field(default=4_000, ge=0)

    # Retention
    session_idle_seconds: float = Field(default=7 * 86_400, gt=0)
    max_sessions: int = Field(default=10_000, ge=1)
    purge_seconds: float = Field(default=86_400, gt=0)
    event_seconds: float = Field(default=7 * 86_400, gt=0)

    # Calling other hosts
    fetch_hosts: Names = []
    fetch_seconds: float = Field(default=30, gt=0)

    # Listening
    host: str = "127.0.0.1"
    port: int = Field(default=7400, ge=0, le=65_535)
    http_port: int = Field(default=7401, ge=0, le=65_535)
    metrics_port: int | None = Field(default=None, ge=1, le=65_535)
    admin_key: SecretStr = SecretStr("")
    requests_per_second: float = Field(default=1_000, gt=0)
    request_seconds: float = Field(default=120, gt=0)
    shutdown_seconds: float = Field(default=20, ge=0)
    tls_certificate: Path | None = None
    tls_key: Path | None = None
    tls_ca: Path | None = None
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    otlp_endpoint: str = ""

    # Browsers
    public_url: str = ""
    url_seconds: int = Field(default=7_200, ge=2, le=30 * 86_400)
    cors_origins: Names = []

    # The cluster's storage
    database_url: SecretStr = SecretStr("")
    redis_url: SecretStr = SecretStr("")
    s3_endpoint: str = ""
    s3_access_key: str = ""
    s3_secret_key: SecretStr = SecretStr("")
    s3_region: str = ""
    s3_bucket: str = "regionseek"
    source_seconds: float = Field(default=300, gt=0)

    # The cluster's services
    cluster_secret: SecretStr = SecretStr("")
    ingestion_address: str = "127.0.0.1:7410"
    clustering_address: str = "127.0.0.1:7411"
    matching_address: str = "127.0.0.1:7412"
    prediction_address: str = "127.0.0.1:7413"
    shard_addresses: Names = ["127.0.0.1:7420"]
    shard: int = Field(default=0, ge=0)

    @field_validator("cors_origins", "fetch_hosts", "profiles", "shard_addresses", mode="before")
    @classmethod
    def _between_commas(cls, value: object) -> object:
        return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value

    @field_validator("fetch_hosts")
    @classmethod
    def _hosts(cls, entries: list[str]) -> list[str]:
        for entry in entries:
            hosts.check_entry(entry)
        return entries

    @field_validator("host")
    @classmethod
    def _bindable(cls, host: str) -> str:
        """`::` means every interface, IPv4 and IPv6, so it must also work on a machine without IPv6."""
        host = host.strip("[]")
        return "0.0.0.0" if host == "::" and not socket.has_dualstack_ipv6() else host

    @field_validator("public_url")
    @classmethod
    def _base_url(cls, address: str) -> str:
        if address and not (address := web_addresses.base_url(address.strip()) or ""):
            raise ValueError("give an address such as https://pictures.example.com, in ASCII and without a query")
        return address

    @field_validator("cors_origins")
    @classmethod
    def _origins(cls, entries: list[str]) -> list[str]:
        return [entry if entry == "*" else web_addresses.origin(entry) for entry in entries]

    @classmethod
    def load(cls, **given: Any) -> Settings:
        """Read the environment. Keyword arguments override its variables."""
        try:
            return cls(**given)
        except ValidationError as error:
            faults = (f"The setting {PREFIX}{str(each['loc'][0]).upper()}: {each['msg']}." for each in error.errors())
            raise InvalidArgument(" ".join(faults)) from None

    @classmethod
    def for_service(cls, service: str) -> Settings:
        """Unless a port is set, an inner service listens where the others look for it."""
        settings = cls.load()
        addresses = settings.shard_addresses[settings.shard :] if service == "indexing" else []
        address = getattr(settings, f"{service}_address", addresses[0] if addresses else "")
        if not address or "port" in settings.model_fields_set:
            return settings
        return cls.load(port=address.rpartition(":")[2])

    def require(self, *names: str) -> None:
        if missing := [PREFIX + name.upper() for name in names if not getattr(self, name)]:
            raise InvalidArgument(f"Set {', '.join(missing)}: the cluster's services need them.")

    def address(self, port: int) -> str:
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"

    def listener_url(self, port: int) -> str:
        """Where a browser on this machine finds the HTTP listener."""
        return f"{self.scheme}://{f'localhost:{port}' if self.on_every_interface else self.address(port)}"

    @property
    def scheme(self) -> str:
        return "https" if self.tls_certificate else "http"

    @property
    def on_every_interface(self) -> bool:
        return self.host in ("0.0.0.0", "::")

    @property
    def on_loopback(self) -> bool:
        return is_loopback(self.host)
