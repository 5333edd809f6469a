"""Drive a real cluster through seeded operations and faults, comparing it with a model. Prints JSON.

python -m tests.faults.run [OPERATIONS [FAULTS [SEED [PROFILE]]]]
"""

import json
import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import regionseek
from deploy.local.cluster import Cluster
from deploy.local.servers import temporary_servers
from tests.events.sites import running_site
from tests.faults.event_model import FeedAudit, WatchDriver
from tests.faults.faults import Faults
from tests.faults.folder_model import FolderDriver
from tests.faults.model import Driver, Insisting

SETTINGS = {
    "EXACT_BELOW": "0",
    "WORKERS": "1",
    "LEASE_SECONDS": "4",
    "PURGE_SECONDS": "60",
    "FETCH_HOSTS": "127.0.0.1",
    "FETCH_SECONDS": "10",
    "LOG_LEVEL": "WARNING",
}
_IDS = 400
_WARM_UP = 200


def run(servers, folder, operations, fault_count, seed, profile):
    variables = servers.installation(f"faults{seed}") | {
        f"REGIONSEEK_{name}": value for name, value in (SETTINGS | {"PROFILES": profile}).items()
    }
    with Cluster(folder, variables, shards=2) as cluster, running_site() as site, ExitStack() as closing:

        def connect(key=None):
            return closing.enter_context(regionseek.connect(cluster.address, key, timeout=20))

        store, insist, chance = connect(connect().create_key("admin").secret), Insisting(), random.Random(seed)
        photos, began = store.create_collection("photos", profile), time.monotonic()
        tenant = connect(store.create_key("write", where={"group": 0}).secret).get_collection("photos")
        driver, faults = Driver(store, photos, tenant, insist, seed, _IDS), Faults(servers, cluster, photos, seed)
        files = FolderDriver(store.create_collection("files", profile), folder / "files", insist, seed)
        deep = "dinov2" if profile.startswith("classic") else profile  # a saved search needs a confidence
        audit = FeedAudit(photos, site, insist)
        watched = WatchDriver(store.create_collection("watched", deep), site, insist, seed)
        weights = driver.weights | files.weights | watched.weights
        for _ in range(_WARM_UP):
            driver.add()
        driver.verify()
        plan, due = faults.plan(fault_count), threading.Semaphore(0)

        def harm():
            for kind in plan:
                due.acquire()
                if not finished:
                    faults.kinds[kind]()

        finished = False
        with ThreadPoolExecutor(1) as thread:
            harming, done = thread.submit(harm), 0
            try:
                # Faults strike from another thread, in the middle of whatever is running.
                while done < operations or not harming.done():
                    if done % max(1, operations // fault_count) == 0:
                        due.release()
                    step = chance.choices(list(weights), list(weights.values()))[0] if driver.images else driver.add
                    step()
                    insist.counts[step.__name__] += 1
                    done += 1
                    if done > operations:
                        time.sleep(0.02)
            finally:
                finished = True
                due.release(fault_count)
            harming.result()
        driver.verify()
        files.verify()
        audit.verify(driver.images, driver.deletions, {name: len(seen) for name, seen in driver.seen_ready.items()})
        return {
            "operations": done,
            "by_kind": dict(insist.counts),
            "matches": watched.verify(),
            "events": len(audit.streamed) + len(watched.audit.streamed),
            "faults": dict(Counter(plan)),
            "codebook_version": insist(photos.status).codebook_version,
            "longest_outage_seconds": round(insist.longest_outage, 1),
            "seconds": round(time.monotonic() - began),
        }


if __name__ == "__main__":
    *numbers, chosen = [*sys.argv[1:], *[10_000, 104, 1, "hybrid"][len(sys.argv) - 1 :]]
    with temporary_servers() as running:
        print(f"Logs are in {running.folder}", file=sys.stderr)
        print(json.dumps(run(running, running.folder, *map(int, numbers), chosen)))
