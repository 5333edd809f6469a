"""A real PgBouncer in transaction mode. conda-forge has none, so it is Debian's, unpacked into a folder."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from sqlalchemy import make_url

from deploy.local.process import Process, free_port
from deploy.local.programs import private_folder

_LIBRARIES = re.compile(r"Depends: (libevent\S*|libc-?ares\S*)")  # the others are part of every system


def _program():
    """The program, and the variables that lead it to its libraries."""
    if installed := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin"):
        return installed, {}
    folder = private_folder("programs", Path(tempfile.gettempdir())) / "pgbouncer"
    if not folder.exists():
        if not shutil.which("apt-get"):
            pytest.skip("Install PgBouncer to run this test.")
        with tempfile.TemporaryDirectory() as downloads:
            needs = subprocess.run(["apt-cache", "depends", "pgbouncer"], capture_output=True, text=True).stdout
            download = ["apt-get", "download", "-qq", "pgbouncer", *_LIBRARIES.findall(needs)]
            if subprocess.run(download, cwd=downloads).returncode:
                pytest.skip("Install PgBouncer, or run `apt-get update`, to run this test.")
            for package in Path(downloads).glob("*.deb"):
                subprocess.run(["dpkg", "--extract", package, f"{downloads}/root"], check=True)
            shutil.move(f"{downloads}/root", folder)
    libraries = {str(path.parent) for path in folder.rglob("*.so.*")}
    return folder / "usr/sbin/pgbouncer", {"LD_LIBRARY_PATH": ":".join(libraries)}


def pgbouncer(folder, database_url):
    """Its process, unstarted, and the URL that leads through it. All clients share two server connections."""
    url, port = make_url(database_url), free_port()
    settings = folder / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\n{url.database} = host={url.host} port={url.port} user={url.username} password={url.password}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
    )

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    program, variables = _program()
    as_whom = ["--user", "nobody"] if os.getuid() == 0 else []  # it refuses root
    process = Process([program, *as_whom, settings], folder / "pgbouncer.log", listens, variables)
    return process, url.set(port=port).render_as_string(hide_password=False)
