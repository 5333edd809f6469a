"""Real servers, real clusters and real photos, each made once for the whole run."""

import itertools
import os

import pytest
from hypothesis import settings

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
for variable in [name for name in os.environ if name.startswith("REGIONSEEK_") and name != "REGIONSEEK_MODEL_FOLDER"]:
    del os.environ[variable]

import regionseek  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_names = itertools.count()


@pytest.fixture(scope="session")
def servers():
    from deploy.local.servers import temporary_servers

    with temporary_servers() as running:
        yield running


@pytest.fixture(scope="session")
def make_cluster(servers, tmp_path_factory):
    """An unstarted cluster, on an installation of its own unless one is named."""
    from deploy.local.cluster import Cluster

    def make(shards=1, installation=None, **chosen):
        variables = servers.installation(installation or f"test{next(_names)}")
        variables |= {f"REGIONSEEK_{name.upper()}": str(value) for name, value in chosen.items()}
        return Cluster(tmp_path_factory.mktemp("cluster"), variables, shards)

    return make


@pytest.fixture(scope="session")
def cluster(make_cluster):
    """Three shards, shared by every test that leaves it running and without keys."""
    with make_cluster(shards=3, installation="shared", source_seconds=3600, profiles="classic-firm") as running:
        yield running


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    with regionseek.open(tmp_path_factory.mktemp("store")) as store:
        yield store


@pytest.fixture(scope="session")
def remote(cluster):
    with regionseek.connect(cluster.address) as store:
        yield store


@pytest.fixture(scope="session", params=["embedded", "remote"])
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def name():
    return f"collection-{next(_names)}"


@pytest.fixture
def photos(store, name):
    """An empty collection with a profile that is quick."""
    yield store.create_collection(name, "classic-firm")
    store.delete_collection(name)


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A folder of 120 photos, and the boxes of the things in each."""
    from tools import sample_photos

    folder = tmp_path_factory.mktemp("sample")
    return folder, sample_photos.make(folder)
