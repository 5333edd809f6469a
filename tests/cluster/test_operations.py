import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

import regionseek
from deploy.local.process import fetch, free_port
from deploy.local.programs import install
from tests.cluster.inspecting import log_lines, metrics
from tests.pictures import fill, ids, picture
from tests.waiting import eventually


def health(address):
    with grpc.insecure_channel(address) as channel:
        status = (
            health_pb2_grpc.HealthStub(channel)
            .Check(health_pb2.HealthCheckRequest(), timeout=30, wait_for_ready=True)
            .status
        )
    return health_pb2.HealthCheckResponse.ServingStatus.Name(status)


def test_grpcurl_can_search_and_its_request_id_reaches_every_log(cluster, remote, name):
    expected = ids(fill(remote.create_collection(name, "classic-firm"), 5).search(image_id="0"))
    request = json.dumps({"collection": name, "image_id": "0", "where": {"n": {"$gte": 0}}})
    command = [
        install("grpcurl") / "grpcurl",
        "-plaintext",
        "-H",
        "x-request-id: trail-1",
        "-d",
        request,
        cluster.address,
    ]
    answer = subprocess.run([*command, "regionseek.v1.GatewayService/Search"], check=True, capture_output=True).stdout
    assert [hit["id"] for hit in json.loads(answer)["hits"]] == expected
    for service, method in (("gateway", "Search"), ("matching", "Search"), ("indexing-2", "Rank")):
        lines = [line for line in log_lines(cluster.processes[service]) if line.get("request_id") == "trail-1"]
        assert {(line["message"], line["status"]) for line in lines} == {(method, "OK")}


def test_every_service_is_healthy_and_counts_its_requests(cluster, remote, name):
    inner = [value for variable, value in cluster.variables.items() if variable.endswith(("ADDRESS", "ADDRESSES"))]
    assert {health(address) for address in [cluster.address, *",".join(inner).split(",")]} == {"SERVING"}
    counter = 'regionseek_requests_total{method="GetImage",status="NOT_FOUND"}'
    before = metrics(cluster, "gateway").get(counter, 0)
    with pytest.raises(regionseek.NotFound):
        remote.create_collection(name, "classic-firm").get("absent")
    assert metrics(cluster, "gateway")[counter] == before + 1
    assert "regionseek_backlog_oldest_seconds" in metrics(cluster, "gateway")
    eventually(lambda: metrics(cluster, "indexing-0")["regionseek_shard_lag_changes"] == 0)


def test_ingestion_is_alive_but_not_ready_without_its_model(small, tmp_path):
    port = free_port()
    process = small.add("modelless", "ingestion", port=port, profiles="dinov2", model_folder=tmp_path, cache=tmp_path)
    small.processes.pop("modelless").start()
    try:
        eventually(lambda: "hf download" in process.log.read_text())
        assert (health(f"127.0.0.1:{port}"), process.is_ready()) == ("NOT_SERVING", False)
        assert fetch(small.metrics_ports["modelless"], "/healthz") == ""
    finally:
        assert process.stop() == 0


def test_a_stopping_service_finishes_its_calls(small, fragile):
    small.processes["worker"].stop()
    fragile.add_many(picture(n) for n in range(110))
    eventually(lambda: fragile.count() == 110)
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(fragile.wait, timeout=3)  # for a codebook, which needs the worker
        asked = 'regionseek_requests_total{method="LearnCodebookIfDue",status="OK"}'
        before = metrics(small, "clustering").get(asked, 0)
        eventually(lambda: metrics(small, "clustering").get(asked, 0) > before)
        assert small.processes["gateway"].stop() == 0
        with pytest.raises(regionseek.Timeout, match="codebook"):
            waiting.result()
    assert log_lines(small.processes["worker"])[-1]["message"] == "Stopped"


def test_a_call_ends_at_its_deadline(small, fragile):
    fill(fragile, 2)
    small.processes["indexing-0"].signal(signal.SIGSTOP)
    try:
        with regionseek.connect(small.address, timeout=1) as store, pytest.raises(regionseek.Timeout):
            store.get_collection(fragile.name).search(image_id="0")
        eventually(
            lambda: any(line.get("status") == "DEADLINE_EXCEEDED" for line in log_lines(small.processes["matching"])),
            20,
        )
    finally:
        small.processes["indexing-0"].signal(signal.SIGCONT)


def test_tls_guards_every_hop_and_traces_span_them(make_cluster, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    spans = []

    class Collector(trace_service_pb2_grpc.TraceServiceServicer):
        def Export(self, request, context):
            spans.extend(
                span for resource in request.resource_spans for scope in resource.scope_spans for span in scope.spans
            )
            return trace_service_pb2.ExportTraceServiceResponse()

    collector = grpc.server(ThreadPoolExecutor(2))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(Collector(), collector)
    traces = f"http://127.0.0.1:{collector.add_insecure_port('127.0.0.1:0')}"
    collector.start()
    secure = make_cluster(
        profiles="classic-firm", tls_key=key, tls_certificate=certificate, tls_ca=certificate, otlp_endpoint=traces
    )
    for name in ("worker", "prediction"):
        del secure.processes[name]
    with secure, regionseek.connect(secure.address, tls_ca=certificate) as store:
        assert ids(fill(store.create_collection("photos", "classic-firm"), 2).search(image_id="0")) == ["1"]
        for stranger in (regionseek.connect(secure.address), regionseek.connect(secure.address, tls=True)):
            with pytest.raises(regionseek.Unavailable):
                stranger.list_collections()
        with pytest.raises(regionseek.Unavailable):  # an inner service wants a certificate from its caller too
            regionseek.connect(secure.variables["REGIONSEEK_MATCHING_ADDRESS"], tls_ca=certificate).list_collections()
    collector.stop(0)
    searches = [span for span in spans if span.name in ("Search", "Rank")]
    assert (len(searches), len({span.trace_id for span in searches})) == (3, 1)


def test_a_service_names_the_settings_that_it_lacks():
    done = subprocess.run([sys.executable, "-m", "regionseek", "run", "matching"], capture_output=True, text=True)
    assert (done.returncode, "REGIONSEEK_DATABASE_URL" in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_a_server_that_is_not_there_is_named():
    address = f"127.0.0.1:{free_port()}"
    with regionseek.connect(address) as store, pytest.raises(regionseek.Unavailable, match=address):
        store.list_collections()
