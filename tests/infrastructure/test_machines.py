"""Machines that differ from a developer's: other systems, old libraries, containers and full disks."""

import errno
import os
import socket
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest
from starlette.responses import Response

import regionseek
from regionseek_core import resources
from regionseek_core.storage.folder_blobs import FolderBlobs
from regionseek_services.gateway.http.server import HttpServer
from regionseek_services.settings import Settings

KERNEL = """
from regionseek_core.compiled import kernel
@kernel
def double(number):
    return 2 * number
"""
BAD_CACHES = """
import importlib, pathlib, resource, numba, doubling
def run():
    double = importlib.reload(doubling).double
    print(double(21), sum(double.stats.cache_hits.values()))
run()
run()
for path in pathlib.Path("__pycache__").glob("*.nb?"):
    path.write_bytes(b"damaged")
run()
pathlib.Path("__pycache__").rename("elsewhere")
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))  # a full disk
run()
pathlib.Path("__pycache__").rename("away")
pathlib.Path("__pycache__").touch()  # no folder can be made, here or in the home folder
run()
"""
FULL_DISK = """
import contextlib, os, pathlib, subprocess, sys, regionseek
from tests.pictures import picture
disk = pathlib.Path(sys.argv[1])
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m,nr_inodes=100", "tmpfs", disk], check=True)

def take_every_byte():
    (disk / "filler0").write_bytes(os.urandom(2**21))
def take_every_inode():
    for number in range(100):
        (disk / f"filler{number}").touch()
def fails(attempt, fills=(take_every_byte, take_every_inode)):
    for fill in fills:
        with contextlib.suppress(OSError):
            fill()
        try:
            attempt(fill.__name__)
            print("accepted")
        except Exception as error:
            print(type(error).__name__, error)
        for filler in disk.glob("filler*"):
            filler.unlink()

with regionseek.open(disk / "store", workers=0) as store:
    photos = store.create_collection("photos", "classic-firm")
    photos.add(picture(), "kept")
    fails(lambda name: photos.add(picture(), name))
    fails(lambda _: [store.create_collection(f"c{n}", "classic-firm") for n in range(99)], [take_every_byte])
fails(lambda _: regionseek.open(disk / "store", workers=0), [take_every_byte])
fails(lambda name: regionseek.open(disk / name, workers=0))
with regionseek.open(disk / "store", workers=0) as store:
    assert store.get_collection("photos").count("pending") == 1
"""


def test_a_full_disk_is_named_whether_the_store_is_open_closed_or_new(tmp_path):
    private_mounts = ["unshare", "--map-root-user", "--mount"]
    if sys.platform != "linux" or subprocess.run([*private_mounts, "mount", "-t", "tmpfs", "a", tmp_path]).returncode:
        pytest.skip("This machine does not let a process mount a small disk of its own.")
    output = subprocess.check_output([*private_mounts, sys.executable, "-c", FULL_DISK, tmp_path], text=True)
    outcomes = output.splitlines()
    assert [line for line in outcomes if not (line.startswith("Unavailable") and "is full" in line)] == []
    assert len(outcomes) == 6


def test_kernels_run_whatever_the_state_of_their_cache(tmp_path):
    (tmp_path / "doubling.py").write_text(KERNEL)
    variables = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    variables |= {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull}
    output = subprocess.check_output([sys.executable, "-B", "-c", BAD_CACHES], cwd=tmp_path, env=variables, text=True)
    assert output.splitlines() == ["42 0", "42 1", "42 0", "42 0", "42 0"]


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(regionseek.FailedPrecondition, match=r"SQLite 3\.31\.1.*3\.35"):
        regionseek.open(tmp_path)


@pytest.mark.parametrize(("call", "number"), [("open", errno.EACCES), ("fsync", errno.EINVAL), ("fsync", errno.EIO)])
def test_blobs_are_written_where_a_folder_cannot_be_synced_but_not_where_it_fails(tmp_path, monkeypatch, call, number):
    """Windows refuses to open a folder, and some network file systems to sync one."""
    real = getattr(os, call)

    def refusing_folders(target, *rest, **options):
        if os.path.exists(target) and stat.S_ISDIR(os.stat(target).st_mode):  # noqa: PTH110, PTH116 - or a descriptor
            raise OSError(number, os.strerror(number))
        return real(target, *rest, **options)

    monkeypatch.setattr(os, call, refusing_folders)
    blobs = FolderBlobs(tmp_path)
    if number == errno.EIO:
        with pytest.raises(regionseek.Unavailable, match="Input/output"):
            blobs.put("abc", "original", b"data")
    else:
        blobs.put("abc", "original", b"data")
        assert blobs.get("abc", "original") == b"data"


def test_the_worker_count_follows_a_cgroup_quota(tmp_path, monkeypatch):
    (tmp_path / "own").write_text("0::/\n")
    (tmp_path / "cpu.max").write_text("250000 100000\n")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(resources, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(resources, "_CGROUP_ROOT", tmp_path)
    assert Settings().workers == 3


def test_every_interface_means_ipv4_alone_on_a_machine_without_ipv6(monkeypatch):
    for has_ipv6, host in ((True, "::"), (False, "0.0.0.0")):
        monkeypatch.setattr(socket, "has_dualstack_ipv6", lambda has_ipv6=has_ipv6: has_ipv6)
        assert Settings(host="::").host == Settings(host="[::]").host == host


def test_http_listens_on_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("This machine has no IPv6.")
    server = HttpServer(Response("here"), Settings(host="[::1]", http_port=0))
    with closing(HTTPConnection("::1", server.start(), timeout=20)) as connection:
        connection.request("GET", "/")
        answer = connection.getresponse().read()
    server.stop()
    assert answer == b"here"
