"""Every service as a process of its own."""

import os
import secrets
import sys
from collections.abc import Mapping
from pathlib import Path

from deploy.local.process import Process, fetch, free_port

_INNER = ("ingestion", "clustering", "matching", "prediction")


class Cluster:
    def __init__(
        self, folder: Path, variables: Mapping[str, str], shards: int = 1, ports: tuple[int, int] | None = None
    ) -> None:
        """`ports` are the gateway's, for gRPC and HTTP."""
        self._folder = folder
        self.port, self.http_port = ports or (free_port(), free_port())
        self.address = f"127.0.0.1:{self.port}"
        self.variables = {
            "REGIONSEEK_HOST": "127.0.0.1",
            "REGIONSEEK_CLUSTER_SECRET": secrets.token_hex(16),
            "REGIONSEEK_SHARD_ADDRESSES": ",".join(f"127.0.0.1:{free_port()}" for _ in range(shards)),
            **{f"REGIONSEEK_{service.upper()}_ADDRESS": f"127.0.0.1:{free_port()}" for service in _INNER},
            **variables,
        }
        self.processes: dict[str, Process] = {}
        self.metrics_ports: dict[str, int] = {}
        for service in (*_INNER, "worker"):
            self.add(service, service)
        for shard in range(shards):
            self.add(f"indexing-{shard}", "indexing", shard=shard)
        self.add("gateway", "gateway", port=self.port, http_port=self.http_port)

    def add(self, name: str, service: str, **settings: object) -> Process:
        port = self.metrics_ports[name] = free_port()
        own = {f"REGIONSEEK_{key.upper()}": str(value) for key, value in (settings | {"metrics_port": port}).items()}
        inherited = {key: value for key, value in os.environ.items() if key != "REGIONSEEK_PORT"}
        self.processes[name] = Process(
            [sys.executable, "-m", "regionseek", "run", service],
            self._folder / f"{name}.log",
            lambda: fetch(port, "/readyz") is not None,
            inherited | self.variables | own,
        )
        return self.processes[name]

    def __enter__(self) -> Cluster:
        """The gateway's port opens last."""
        inner = [process for name, process in self.processes.items() if name != "gateway"]
        try:
            for process in [process.start() for process in inner]:
                process.wait_until_ready()
            self.processes["gateway"].start().wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.processes["gateway"].stop()
        for process in self.processes.values():
            process.signal()
        for process in self.processes.values():
            process.wait()
