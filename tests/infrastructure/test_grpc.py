import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, nullcontext, suppress

import grpc
import pytest

import regionseek
from deploy.local.process import free_port
from regionseek_core import v1
from regionseek_core.rpc import channel
from regionseek_core.rpc.addresses import is_local
from regionseek_core.rpc.remote import SIZE_HEADER
from regionseek_services.runtime.grpc_server import GrpcServer
from regionseek_services.runtime.observing import Observer
from regionseek_services.runtime.peers import Peers
from regionseek_services.settings import Settings
from tests.infrastructure.name_server import NameServer
from tests.waiting import eventually

REPLICA = """
import sys
from tests.infrastructure.test_grpc import serve
server = serve(int(sys.argv[1]))
print(flush=True)
sys.stdin.read()
"""


class Gateway:
    """Answers every call with one collection, named after the server's port."""

    def __init__(self, port, seconds):
        self.port, self.seconds = port, seconds

    def __getattr__(self, _):
        def answer(_):
            time.sleep(self.seconds)
            return v1.ListCollectionsResponse(collections=[v1.Collection(name=str(self.port))])

        return answer


def serve(port, seconds=0):
    settings = Settings(port=port, shutdown_seconds=0)
    server = GrpcServer(settings, Observer("gateway", settings), lambda _: nullcontext(), mutual_tls=False)
    server.start({v1.GatewayService: Gateway(port, seconds)})
    return server


def who_answers(store):
    with suppress(regionseek.Timeout, regionseek.Unavailable):
        return int(store.list_collections()[0].name)


@pytest.fixture
def closing():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def names():
    with NameServer() as server:
        yield server
        server.shutdown()


def test_a_frozen_replica_stops_getting_calls_until_it_thaws(closing, monkeypatch):
    monkeypatch.setattr(channel, "PING_SECONDS", 1)
    healthy, freezing = free_port(), free_port()
    closing.callback(serve(healthy).stop)
    command = [sys.executable, "-c", REPLICA, str(freezing)]
    replica = closing.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    closing.callback(replica.kill)
    replica.stdout.readline()
    store = closing.enter_context(regionseek.connect(f"ipv4:127.0.0.1:{healthy},127.0.0.1:{freezing}", timeout=0.3))
    eventually(lambda: {who_answers(store) for _ in range(4)} == {healthy, freezing})
    replica.send_signal(signal.SIGSTOP)
    eventually(lambda: all(who_answers(store) == healthy for _ in range(10)), 20)
    replica.send_signal(signal.SIGCONT)
    eventually(lambda: who_answers(store) == freezing)


def test_the_server_accepts_pings_during_a_long_call(closing, monkeypatch):
    options = [*channel.keepalive(1.1)[:2], ("grpc.http2.max_pings_without_data", 0)]
    monkeypatch.setattr(channel, "keepalive", lambda _: options)
    closing.callback(serve(port := free_port(), seconds=5).stop)  # by default, the fourth ping ends the connection
    assert who_answers(closing.enter_context(regionseek.connect(f"127.0.0.1:{port}"))) == port


@pytest.mark.parametrize("seen_before", [False, True])
def test_the_first_call_after_a_name_returns_to_dns_succeeds(closing, names, seen_before):
    port = free_port()
    store = closing.enter_context(regionseek.connect(names.target(port)))
    if seen_before:
        server = serve(port)
        assert who_answers(store) == port
        server.stop()
    names.present = False
    assert who_answers(store) is None
    before = names.lookups
    eventually(lambda: names.lookups > before)  # gRPC now waits a second or more before it asks again
    time.sleep(0.3)
    closing.callback(serve(port).stop)
    names.present = True
    assert who_answers(store) == port


def test_only_a_clients_calls_to_another_machine_use_the_proxy(closing, names, monkeypatch):
    proxy = closing.enter_context(socket.create_server(("127.0.0.1", 0)))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
    closing.callback(serve(port := free_port()).stop)
    for host in ("127.0.0.1", "localhost"):
        assert who_answers(closing.enter_context(regionseek.connect(f"{host}:{port}", timeout=10))) == port

    settings = Settings(matching_address=names.target(port), request_seconds=10)
    with pytest.raises(regionseek.Error, match="Method not found"):  # the server's own answer
        Peers(settings, Observer("gateway", settings)).matching().Search(v1.SearchRequest())

    assert who_answers(closing.enter_context(regionseek.connect(names.target(port), timeout=0.3))) is None
    proxy.settimeout(10)
    assert closing.enter_context(proxy.accept()[0]).recv(100).startswith(b"CONNECT service.test")


def test_local_addresses_are_known_in_every_spelling():
    local = ["LocalHost.:1", "a.localhost:1", "127.3.2.1:1", "[::1]:1", "0.0.0.0:1", "dns:///localhost:1", "localhost"]
    assert all(map(is_local, [*local, "ipv4:127.0.0.1:1,127.0.0.1:2"]))
    assert not any(map(is_local, ["localhost.example:1", "192.0.2.1:1", "ipv4:127.0.0.1:1,192.0.2.1:1"]))


def test_a_request_larger_than_it_declares_is_refused(closing):
    """The server reserves memory by the declared size."""
    closing.callback(serve(port := free_port()).stop)
    opened = closing.enter_context(grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]))
    send, data = opened.unary_unary("/regionseek.v1.GatewayService/Search"), v1.SearchRequest(collection="a")
    assert send(data.SerializeToString(), metadata=[(SIZE_HEADER, str(data.ByteSize()))])
    with pytest.raises(grpc.RpcError, match=SIZE_HEADER):
        send(data.SerializeToString(), metadata=[(SIZE_HEADER, "1")])
