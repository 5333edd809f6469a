"""Drive a real cluster through seeded operations and faults, comparing it with a model. Prints JSON.

python -m tests.faults.run [OPERATIONS [FAULTS [SEED [PROFILE]]]]
"""

import json
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import regionseek
from deploy.local.cluster import Cluster
from deploy.local.servers import temporary_servers
from tests.faults.faults import Faults
from tests.faults.model import Driver

SETTINGS = {
    "EXACT_BELOW": "0",
    "WORKERS": "1",
    "LEASE_SECONDS": "4",
    "PURGE_SECONDS": "60",
    "LOG_LEVEL": "WARNING",
}
_IDS = 400
_WARM_UP = 200


def run(servers, folder, operations, fault_count, seed, profile):
    variables = servers.installation(f"faults{seed}") | {
        f"REGIONSEEK_{name}": value for name, value in (SETTINGS | {"PROFILES": profile}).items()
    }
    with Cluster(folder, variables, shards=2) as cluster, regionseek.connect(cluster.address, timeout=20) as store:
        photos, began = store.create_collection("photos", profile), time.monotonic()
        driver, faults = Driver(photos, seed, _IDS), Faults(servers, cluster, photos, seed)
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
                    driver.step()
                    done += 1
                    if done > operations:
                        time.sleep(0.02)
            finally:
                finished = True
                due.release(fault_count)
            harming.result()
        driver.verify()
        return {
            "operations": done,
            "by_kind": dict(driver.counts),
            "faults": dict(Counter(plan)),
            "codebook_version": driver.insist(photos.status).codebook_version,
            "longest_outage_seconds": round(driver.longest_outage, 1),
            "seconds": round(time.monotonic() - began),
        }


if __name__ == "__main__":
    *numbers, chosen = [*sys.argv[1:], *[10_000, 104, 1, "dinov2"][len(sys.argv) - 1 :]]
    with temporary_servers() as running:
        print(f"Logs are in {running.folder}", file=sys.stderr)
        print(json.dumps(run(running, running.folder, *map(int, numbers), chosen)))
