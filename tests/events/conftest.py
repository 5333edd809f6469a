import pytest

import regionseek
from tests.events.sites import running_site
from tests.serving import ADMIN_KEY, serving


@pytest.fixture(scope="package")
def site():
    with running_site() as running:
        yield running


@pytest.fixture(scope="package")
def server(tmp_path_factory, site):
    """It may call the site, and no other port."""
    chosen = {"admin_key": ADMIN_KEY, "fetch_hosts": site.host, "fetch_seconds": 2, "workers": 1}
    with serving(tmp_path_factory.mktemp("events"), **chosen) as running:
        yield running


@pytest.fixture
def served(server, name):
    """A collection, over gRPC."""
    with regionseek.connect(server.address, ADMIN_KEY) as store:
        yield store.create_collection(name, "classic-firm")
        store.delete_collection(name)


@pytest.fixture
def api(server, served):
    with server.client(served.name, ADMIN_KEY) as client:
        yield client
