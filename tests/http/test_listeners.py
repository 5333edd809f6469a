import socket
import subprocess
import threading
from http.client import HTTPConnection

import pytest

import regionseek
from deploy.local.process import fetch
from tests.pictures import picture
from tests.serving import Client, serving
from tests.waiting import eventually


def test_a_port_in_use_is_named(server, tmp_path):
    with (
        pytest.raises(regionseek.FailedPrecondition, match=f"{server.port}.*REGIONSEEK_HTTP_PORT"),
        serving(tmp_path, http_port=server.port),
    ):
        pass


def test_http_uses_the_tls_certificate(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with serving(tmp_path / "store", tls_certificate=certificate, tls_key=key) as secure:
        with Client(f"https://127.0.0.1:{secure.port}") as client:
            assert client.get("/v1/collections", verify=str(certificate)).json() == {"collections": []}
        with pytest.raises(OSError):
            secure.client().get("/v1/collections")


def test_an_upload_that_has_begun_is_finished_before_the_server_stops(tmp_path):
    data, statuses = picture(), []

    def finish_once_the_door_has_closed():
        eventually(lambda: fetch(running.port, "/v1/collections") is None)
        connection.send(data[10:])
        statuses.append(connection.getresponse().status)

    with serving(tmp_path, shutdown_seconds=30) as running:
        running.store.create_collection("photos", "classic-firm")
        connection = HTTPConnection("127.0.0.1", running.port)
        connection.request("PUT", "/v1/collections/photos/image?id=a", data[:10], {"content-length": len(data)})
        assert fetch(running.port, "/v1/collections")
        sender = threading.Thread(target=finish_once_the_door_has_closed)
        sender.start()
    sender.join()
    assert statuses == [200]


def test_a_body_that_never_arrives_times_out(tmp_path):
    with (
        serving(tmp_path, request_seconds=0.2) as running,
        socket.create_connection(("127.0.0.1", running.port)) as line,
    ):
        line.sendall(b"POST /v1/collections HTTP/1.1\r\nhost: localhost\r\ncontent-length: 5\r\n\r\n")
        assert line.recv(12) == b"HTTP/1.1 504"
