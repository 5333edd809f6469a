from contextlib import ExitStack

import pytest

import regionseek
from regionseek_services.runtime.observing import Observer
from regionseek_services.settings import Settings
from regionseek_services.wiring.embedded import Embedded
from regionseek_services.wiring.listeners import start_listeners


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    """The gRPC address of a server in this process."""
    settings = Settings.load(port=0, http_port=0, shutdown_seconds=2)
    with ExitStack() as closing:
        services = Embedded(tmp_path_factory.mktemp("client"), settings)
        closing.callback(services.close)
        yield f"127.0.0.1:{start_listeners(services.gateway, settings, Observer('test', settings), closing).grpc}"


@pytest.fixture(scope="session")
def blocking(address):
    with regionseek.connect(address) as store:
        yield store
