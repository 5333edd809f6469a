"""The gateway's public ports."""

from contextlib import ExitStack
from typing import NamedTuple

from regionseek_core import v1
from regionseek_services.gateway.http.app import create_app
from regionseek_services.gateway.http.server import HttpServer
from regionseek_services.gateway.servicer import Gateway
from regionseek_services.runtime.grpc_server import GrpcServer
from regionseek_services.runtime.observing import Observer
from regionseek_services.settings import Settings


class Ports(NamedTuple):
    grpc: int
    http: int


def start_listeners(gateway: Gateway, settings: Settings, observer: Observer, closing: ExitStack) -> Ports:
    """They close, letting running calls finish, when `closing` does."""
    grpc = GrpcServer(settings, observer, gateway.access.admit, mutual_tls=False)
    http = HttpServer(create_app(gateway, observer, settings), settings)
    http_port = gateway.urls.port = http.start()
    closing.callback(http.stop)
    grpc_port = grpc.start({v1.GatewayService: gateway.guarded})
    closing.callback(grpc.stop)
    closing.callback(http.stop_listening)  # so that both listeners drain at once
    closing.callback(gateway.followers.close)
    grpc.set_ready(True)
    return Ports(grpc_port, http_port)
