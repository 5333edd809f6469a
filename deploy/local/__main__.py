"""Run the whole cluster on this machine, on loopback, until Ctrl-C. A service that dies is started again."""

import argparse
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from deploy.local.cluster import Cluster
from deploy.local.programs import private_folder
from deploy.local.servers import Servers
from regionseek_services.settings import Settings

parser = argparse.ArgumentParser(prog="python -m deploy.local", description=__doc__)
parser.add_argument("--shards", type=int, default=1)
parser.add_argument("--data", type=Path, help="where data and logs are kept (default: a folder in /var/tmp)")
parser.add_argument("--profiles", help="those to load at the start, between commas; others load on first use")
options = parser.parse_args()
folder = options.data.absolute() if options.data else private_folder("cluster", Path("/var/tmp"))
folder.mkdir(parents=True, exist_ok=True)
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, signal.default_int_handler)
settings = Settings.load()

print(f"Starting; data and logs are in {folder}", flush=True)
try:
    with suppress(KeyboardInterrupt), FileLock(folder / "running.lock", timeout=0), Servers(folder) as servers:
        storage = servers.installation("regionseek")
        (folder / "variables").touch(0o600)
        (folder / "variables").write_text("".join(f"export {name}={value}\n" for name, value in storage.items()))
        chosen = {"REGIONSEEK_PROFILES": options.profiles or ",".join(settings.profiles)}
        with Cluster(folder, storage | chosen, options.shards, (settings.port, settings.http_port)) as cluster:
            print(f"Ready: gRPC on {cluster.address}, HTTP on http://127.0.0.1:{cluster.http_port}", flush=True)
            print(f"The servers' addresses and credentials are in {folder / 'variables'}", flush=True)
            while True:
                time.sleep(2)
                for process in (*servers.all, *cluster.processes.values()):
                    if not process.running:
                        print(f"Starting {process.log.stem} again; see {process.log}", flush=True)
                        process.start()
except Timeout:
    sys.exit(f"A cluster is already running on {folder}.")
except RuntimeError as error:
    sys.exit(str(error))
