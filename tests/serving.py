"""A whole server in this process, on ports of its own."""

from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import requests

from regionseek import Store
from regionseek_services.gateway.servicer import Gateway
from regionseek_services.runtime.observing import Observer
from regionseek_services.settings import Settings
from regionseek_services.wiring.embedded import Embedded
from regionseek_services.wiring.listeners import start_listeners

ADMIN_KEY = "the-admin-key-of-these-tests"


class Client(requests.Session):
    def __init__(self, base, key=None):
        super().__init__()
        self.base, self.trust_env = base, False
        if key:
            self.headers["authorization"] = f"Bearer {key}"

    def request(self, method, url, **options):
        return super().request(method, self.base + url, timeout=60, **options)


class Server(NamedTuple):
    store: Store  # which needs no key
    port: int
    url: str
    gateway: Gateway
    address: str  # for gRPC

    def client(self, collection=None, key=None):
        return Client(self.url + (f"/v1/collections/{collection}" if collection else ""), key)


@contextmanager
def serving(folder, **chosen):
    settings = Settings.load(**{"port": 0, "http_port": 0, "shutdown_seconds": 2} | chosen)
    with ExitStack() as closing:
        services = Embedded(folder, settings, serving="search_processes" in chosen)
        store = closing.enter_context(Store(services.gateway.guarded, services.close, embedded=True))
        ports = start_listeners(services.gateway, settings, Observer("test", settings), closing)
        yield Server(store, ports.http, f"http://127.0.0.1:{ports.http}", services.gateway, f"127.0.0.1:{ports.grpc}")
