import subprocess
import sys

import pytest

from regionseek import Store
from regionseek_services.runtime.caches import CollectionCache
from regionseek_services.settings import Settings
from regionseek_services.wiring.embedded import Embedded
from tests.pictures import fill
from tests.waiting import eventually

SCRIPT = """
import gc, sys, regionseek
from tests.pictures import fill
photos = regionseek.open(sys.argv[1]).create_collection("photos", "classic-irurf")
for start in range(0, 1500, 500):
    fill(photos, 500, start)
    gc.collect()
    print(sys.getallocatedblocks())
"""


def test_adding_images_leaves_nothing_behind_in_memory(home):
    """benchmarks/soak.py watches the whole process, over 20,000."""
    _, second, third = map(
        int, subprocess.run([sys.executable, "-c", SCRIPT, home], check=True, capture_output=True).stdout.split()
    )
    assert third - second < 500


@pytest.mark.parametrize(("purge_seconds", "deleting"), [(86_400, True), (8, False)])
def test_what_searches_kept_leaves_memory_with_its_collection_or_within_the_purge_time(home, purge_seconds, deleting):
    services = Embedded(home, Settings(purge_seconds=purge_seconds))
    with Store(services.gateway.guarded, services.close, embedded=True) as store:
        photos = fill(store.create_collection("photos", "classic-drm"), 110)
        session = photos.start_session(image_id="1")
        session.feedback(relevant=["2", "3"])
        session.finish()
        photos.start_session(image_id="1", boxes=[(0, 0, 0.5, 0.5)])
        assert any(services.caches.collections())
        if deleting:
            store.delete_collection("photos")
        eventually(lambda: not any(services.caches.collections()))


def test_a_cache_keeps_one_version_of_the_things_last_used():
    cache = CollectionCache(capacity=2)
    assert [cache.get("a", lambda n=n: n, version=n // 2) for n in range(4)] == [0, 0, 2, 2]
    assert len(cache.entries) == 1
    for collection in "bac":
        cache.get(collection, lambda: "kept", version=1)
    assert [cache.get(collection, lambda: "loaded", version=1) for collection in "acb"] == [2, "kept", "loaded"]
