import signal
import socket
import subprocess
import sys
import time

import pytest
import redis

from deploy.local.process import Process, free_port
from deploy.local.programs import install
from deploy.local.servers import PACKAGES
from regionseek import InvalidArgument
from regionseek_core.storage.bus import LIVE_IMAGES
from regionseek_core.storage.redis_bus import RedisBus
from regionseek_services.clustering import celery_jobs
from tests.waiting import eventually

WORKER = """
import sys, threading
from regionseek_services.clustering import celery_jobs
celery_jobs.work(sys.argv[1], "i", lambda key: print("ran", key, flush=True), threading.Event(), lambda: None)
"""


@pytest.fixture
def valkey(tmp_path, request):
    """Starts a server with these lines of settings, and gives its process, with the port."""

    def start(*lines, program="valkey-server"):
        port = free_port()
        (folder := tmp_path / str(port)).mkdir()
        (folder / "settings").write_text("\n".join(["bind 127.0.0.1", f"port {port}", *lines, ""]))

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        command = [install(*PACKAGES) / program, folder / "settings"]
        process = Process(command, folder / "log", listens, stop_signal=signal.SIGKILL, cwd=folder)
        request.addfinalizer(process.stop)
        process.port = port
        return process.start().wait_until_ready()

    return start


def passes_a_message(bus):
    bus.publish(LIVE_IMAGES, "1")
    return [message.body for message in bus.listen([LIVE_IMAGES], "group").receive(1, 0)] == ["1"]


@pytest.mark.parametrize(
    "url",
    [
        "redis://:p%40ss%3B@127.0.0.1:{port}/3?socket_timeout=0.1&socket_keepalive=true&retry_on_timeout=true",
        "redis://127.0.0.1:{port}?password=p%40ss%3B&db=3&health_check_interval=5&protocol=3&client_name=a",
        "redis://default:p%40ss%3B@127.0.0.1:{port}/3?decode_responses=True&max_connections=20",
        "unix://:p%40ss%3B@{socket}?db=3",
    ],
)
def test_the_bus_and_celery_read_a_url_alike(valkey, tmp_path_factory, url):
    path = tmp_path_factory.mktemp("s") / "socket"
    port = valkey("requirepass p@ss;", f"unixsocket {path}").port
    url = url.format(port=port, socket=path)
    assert passes_a_message(RedisBus(url, "test", 60))
    celery_jobs.dispatcher(url, "i")("a")
    assert redis.Redis("127.0.0.1", port, 3, "p@ss;").llen("regionseek.i.codebooks") == 1


def test_the_bus_and_celery_trust_only_the_authority_that_the_url_names(valkey, tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    making = "openssl req -x509 -newkey ed25519 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    server = valkey(f"tls-port {port}", f"tls-key-file {key}", f"tls-cert-file {certificate}", "tls-auth-clients no")
    for options, trusted in (("", False), (f"?ssl_ca_certs={certificate}", True)):
        url = f"rediss://127.0.0.1:{port}{options}"
        celery_jobs.dispatcher(url, "i")("a")
        queued = redis.Redis("127.0.0.1", server.port).llen("regionseek.i.codebooks")
        assert (passes_a_message(RedisBus(url, "test", 60)), queued) == (trusted, trusted)


def test_dispatch_to_a_frozen_server_returns_and_works_again_later(valkey, caplog, monkeypatch):
    monkeypatch.setattr("regionseek_core.storage.redis_server._SOCKET_SECONDS", 0.2)
    server = valkey()
    dispatch = celery_jobs.dispatcher(f"redis://127.0.0.1:{server.port}", "i")
    dispatch("connects")
    server.signal(signal.SIGSTOP)
    began = time.monotonic()
    dispatch("on the open connection")
    dispatch("on a new one")
    assert (time.monotonic() - began < 15, caplog.text.count("took no codebook job")) == (True, 2)
    server.signal(signal.SIGCONT)
    client = redis.Redis("127.0.0.1", server.port)
    client.flushall()
    eventually(lambda: dispatch("again") or client.llen("regionseek.i.codebooks"), 10)


def test_one_wait_for_a_frozen_server_spares_the_next_callers(valkey, monkeypatch):
    monkeypatch.setattr("regionseek_core.storage.redis_server._SOCKET_SECONDS", 0.2)
    server = valkey()
    bus = RedisBus(f"redis://127.0.0.1:{server.port}", "test", 60)
    server.signal(signal.SIGSTOP)
    assert bus.listen([LIVE_IMAGES], "group").receive(1, 0) == []
    with monkeypatch.context() as patched:
        patched.setattr(redis.Connection, "send_packed_command", lambda *_, **__: pytest.fail("It asked Redis again."))
        assert not passes_a_message(bus)


def test_the_bus_and_a_worker_follow_sentinel_to_a_new_master(valkey, tmp_path, request):
    secure = ("requirepass secret", "masterauth secret", "repl-diskless-sync-delay 0")
    master = valkey(*secure)
    replica = valkey(*secure, f"replicaof 127.0.0.1 {master.port}")
    promoted = redis.Redis("127.0.0.1", replica.port, password="secret")
    eventually(lambda: promoted.info()["master_link_status"] == "up")
    watching = [f"monitor main 127.0.0.1 {master.port} 1", "auth-pass main secret", "down-after-milliseconds main 1000"]
    sentinel = valkey("requirepass other", *(f"sentinel {line}" for line in watching), program="valkey-sentinel")
    dead, alive = f"127.0.0.1:{free_port()}", f"127.0.0.1:{sentinel.port}"
    url = f"sentinel://:secret@{dead},{alive}/main/2?sentinel_password=other"
    celerys_form = f"sentinel://:secret@{dead}/2;sentinel://:secret@{alive}/2?master_name=main&sentinel_password=other"

    worker = Process([sys.executable, "-c", WORKER, url], tmp_path / "log", bool, stop_signal=signal.SIGKILL).start()
    request.addfinalizer(worker.stop)
    bus, dispatch = RedisBus(url, "test", 60), celery_jobs.dispatcher(celerys_form, "i")
    dispatch("before")
    assert passes_a_message(bus)
    eventually(lambda: "ran before" in worker.log.read_text())
    master.stop()
    eventually(lambda: promoted.info()["role"] == "master")
    eventually(lambda: passes_a_message(bus))
    eventually(lambda: dispatch("after") or "ran after" in worker.log.read_text())


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("valkey://:hidden@127.0.0.1:{port}", "Write redis://"),
        ("valkeys://:hidden@127.0.0.1:{port}", "Write rediss://"),
        ("redis+cluster://:hidden@127.0.0.1:{port}", "cluster mode"),
        (":hidden@127.0.0.1:{port}", "must start with"),
        ("redis://:hidden@127.0.0.1:{port}?colour=red", "'colour'"),
        ("redis://:hidden@127.0.0.1:{port}?ssl_cert_reqs=none", "'ssl_cert_reqs'"),
        ("redis://:hidden@127.0.0.1:{port}?socket_timeout=soon", "'socket_timeout'"),
        ("redis://:hidden/1@127.0.0.1:{port}", "percent-encode"),
        ("redis://:hidden@127.0.0.1:{port},127.0.0.1:{port}", "one host"),
        ("sentinel://:hidden@127.0.0.1:{port}/0", "MASTER_NAME"),
    ],
)
def test_a_url_that_cannot_work_is_refused_without_its_password(url, cause):
    with pytest.raises(InvalidArgument, match=f"REGIONSEEK_REDIS_URL.*{cause}") as raised:
        RedisBus(url.format(port=free_port()), "test", 60)
    assert "hidden" not in str(raised.value)


@pytest.mark.parametrize(
    ("program", "setting", "path", "cause"),
    [
        ("valkey-server", "cluster-enabled yes\ncluster-port {port}", "", "cluster mode"),
        ("valkey-server", "requirepass secret", "", "password"),
        ("valkey-server", "databases 1", "/5", "database"),
        ("valkey-sentinel", "", "", "Sentinel"),
    ],
)
def test_a_server_that_cannot_work_is_refused_at_start(valkey, program, setting, path, cause):
    server = valkey(setting.format(port=free_port()), program=program)
    with pytest.raises(InvalidArgument, match=f"REGIONSEEK_REDIS_URL.*{cause}"):
        RedisBus(f"redis://127.0.0.1:{server.port}{path}", "test", 60)


def test_a_server_that_is_down_does_not_stop_a_start():
    assert not passes_a_message(RedisBus(f"redis://127.0.0.1:{free_port()}", "test", 60))
