"""A child process on loopback that can be stopped, killed and started again."""

import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

_START_SECONDS = 900  # the first start may download up to 1.6 GB of models
_given_ports: set[int] = set()


def free_port() -> int:
    """Below the range of outgoing connections, one of which might take it while its server is down."""
    for port in range(20_000 + time.time_ns() % 10_000, 32_000):
        with socket.socket() as probe:
            if port not in _given_ports and _binds(probe, port):
                _given_ports.add(port)
                return port
    raise OSError("No port is free.")


def _binds(probe: socket.socket, port: int) -> bool:
    try:
        probe.bind(("127.0.0.1", port))
    except OSError:
        return False
    return True


def fetch(port: int, path: str) -> str | None:
    try:
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}", timeout=5) as response:
            return response.read().decode()
    except OSError:
        return None


class Process:
    def __init__(
        self,
        command: Sequence[object],
        log: Path,
        is_ready: Callable[[], object],
        environment: Mapping[str, str] | None = None,
        stop_signal: int = signal.SIGTERM,
        **options: Any,
    ) -> None:
        self.log, self.is_ready, self.environment = log, is_ready, environment
        self._command, self._stop_signal, self._options = [str(part) for part in command], stop_signal, options
        self.child: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self.child is not None and self.child.poll() is None

    def start(self) -> Process:
        with self.log.open("ab") as log:
            # Its own session, so that Ctrl-C reaches the launcher alone, which stops things in order.
            self.child = subprocess.Popen(
                self._command, env=self.environment, stdout=log, stderr=log, start_new_session=True, **self._options
            )
        return self

    def wait_until_ready(self) -> Process:
        deadline = time.monotonic() + _START_SECONDS
        while not self.is_ready():
            if not self.running or time.monotonic() > deadline:
                raise RuntimeError(f"{self.log.stem} did not start:\n{self.log.read_text()[-3000:]}")
            time.sleep(0.05)
        return self

    def signal(self, number: int | None = None) -> None:
        if self.child and self.running:
            self.child.send_signal(self._stop_signal if number is None else number)

    def wait(self) -> int | None:
        if self.child is None:
            return None
        try:
            return self.child.wait(60)
        except subprocess.TimeoutExpired:
            self.child.kill()
            return self.child.wait()

    def stop(self, number: int | None = None) -> int | None:
        self.signal(number)
        return self.wait()
