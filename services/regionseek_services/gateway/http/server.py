"""An application behind uvicorn, on a thread of its own."""

import asyncio
import math
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import uvicorn
from starlette.types import ASGIApp

from regionseek_core.errors import FailedPrecondition, InvalidArgument
from regionseek_services.settings import Settings

_THREADS = 512  # started on demand; enough that one collection's waiting calls hold up no others
_IDLE_SECONDS = 75  # longer than load balancers keep a connection, or they would reuse a closed one


class HttpServer:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._settings = settings
        config = uvicorn.Config(
            app,
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=math.ceil(settings.shutdown_seconds),
            ssl_certfile=settings.tls_certificate,
            ssl_keyfile=settings.tls_key,
        )
        try:
            config.load()
        except OSError as error:
            raise InvalidArgument(
                f"REGIONSEEK_TLS_CERTIFICATE and REGIONSEEK_TLS_KEY cannot be used: {error}"
            ) from None
        self._server = uvicorn.Server(config)

    def start(self) -> int:
        """Returns the port."""
        listener = self._listen()
        port = listener.getsockname()[1]
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(listener)], name="regionseek-http")
        self._thread.start()
        return port

    def stop_listening(self) -> None:
        self._server.should_exit = True

    def stop(self) -> None:
        """Let running calls finish."""
        self.stop_listening()
        self._thread.join()

    async def _serve(self, listener: socket.socket) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS, "regionseek-http"))
        await self._server.serve([listener])

    def _listen(self) -> socket.socket:
        host, port = self._settings.host, self._settings.http_port
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
        except OSError:
            raise FailedPrecondition(
                f"Cannot listen on {self._settings.address(port)}. Stop what uses it, or set REGIONSEEK_HTTP_PORT."
            ) from None
        # Connections inherit this. Without it, a body waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
