import json
from pathlib import PurePath

import pytest

from regionseek.cli.cluster import SERVICES
from regionseek_services.settings import PREFIX
from tests.deploy.chart import CHART, DEFAULTS, EVERYTHING, helm, of_kind, pods, render
from tests.deploy.program import KNOWN, addresses, image_instruction, image_variables, settings_of

both = pytest.mark.parametrize("options", [DEFAULTS, EVERYTHING], ids=["defaults", "everything"])


def container(pod):
    return pod["spec"]["containers"][0]


def variables(pod):
    return {each["name"]: each.get("value", "from a secret") for each in container(pod)["env"]}


def settings(pod):
    return settings_of(container(pod)["args"], variables(pod))


def selected(selector, documents):
    return {name: pod for name, pod in pods(documents).items() if selector.items() <= pod["metadata"]["labels"].items()}


def is_mounted(path, pod, writable=False):
    mounts = (mount for mount in container(pod)["volumeMounts"] if not (writable and mount.get("readOnly")))
    return any(PurePath(path).is_relative_to(mount["mountPath"]) for mount in mounts)


@both
def test_helm_finds_no_fault(options):
    result = helm("lint", "--strict", CHART, *options)
    assert result.returncode == 0, result.stdout


@both
def test_every_service_runs_with_arguments_and_variables_that_the_program_accepts(options):
    all_pods = pods(render(*options)).values()
    assert {container(pod)["args"][-1] for pod in all_pods} == {*SERVICES, "migrate"}
    for pod in all_pods:
        assert not settings(pod).on_loopback
        assert len(variables(pod)) == len(container(pod)["env"])
        assert pod["spec"]["enableServiceLinks"] is False


@both
def test_every_address_leads_through_a_headless_service_to_the_right_pods(options):
    documents = render(*options)
    services = {
        f"{each['metadata']['name']}.media.svc": each["spec"] for each in of_kind(documents, "Service").values()
    }
    for deployment in of_kind(documents, "Deployment").values():
        caller = settings(deployment["spec"]["template"])
        for address, (command, shard) in addresses(caller).items():
            host, port = address.split(":")
            (pod,) = selected(services[host]["selector"], documents).values()
            called = settings(pod)
            assert services[host]["clusterIP"] == "None"
            assert (container(pod)["args"][-1], called.shard, called.port) == (command, shard, int(port))
            assert command != "indexing" or called.shard_addresses == caller.shard_addresses


@both
def test_ports_and_paths_are_those_that_the_program_uses(options):
    for pod in pods(render(*options)).values():
        chosen, image = settings(pod), image_variables()
        listening = {"grpc": chosen.port, "http": chosen.http_port, "metrics": chosen.metrics_port}
        assert all(listening[port["name"]] == port["containerPort"] for port in container(pod).get("ports", []))
        written = (chosen.cache, image["HOME"], image["HF_HOME"], image["NUMBA_CACHE_DIR"], "/tmp")
        assert all(is_mounted(path, pod, writable=True) for path in written)
        read = (chosen.model_folder, chosen.tls_ca, chosen.tls_certificate, chosen.tls_key)
        assert all(is_mounted(path, pod) for path in read if path)
        assert image_instruction("USER") == "{runAsUser}:{runAsGroup}".format(**pod["spec"]["securityContext"])
        drain = container(pod).get("lifecycle", {"preStop": {"sleep": {"seconds": 0}}})["preStop"]["sleep"]["seconds"]
        assert pod["spec"]["terminationGracePeriodSeconds"] > drain + chosen.shutdown_seconds


def test_every_setting_can_be_given_through_the_chart():
    schema = json.loads((CHART / "values.schema.json").read_text())
    free = {PREFIX + name.upper() for name in schema["definitions"]["settings"]["properties"]}
    given = {
        name for options in (DEFAULTS, EVERYTHING) for pod in pods(render(*options)).values() for name in variables(pod)
    }
    named = {name for name in {*free, *given, *image_variables()} if name.startswith(PREFIX)}
    assert named == KNOWN, "List each new setting in values.schema.json, under definitions.settings."


def test_a_service_has_its_own_values_over_the_defaults():
    documents = render(*EVERYTHING)
    queue, matching = (pods(documents)[name] for name in ("queue", "matching"))
    assert (settings(queue).device, settings(matching).device) == ("cuda", "auto")
    assert (settings(queue).max_backlog, settings(queue).profiles) == (1_000_000, ["dinov2", "classic-firm"])
    assert [container(pod)["image"].split(":")[1] for pod in (queue, matching)] == ["cuda", "1.0"]
    fixed = {name for name, each in of_kind(documents, "Deployment").items() if "replicas" in each["spec"]}
    assert (
        fixed
        == {"clustering"}
        == set(of_kind(documents, "Deployment")) - set(of_kind(documents, "HorizontalPodAutoscaler"))
    )


def test_the_queue_has_the_workers_and_takes_no_calls():
    documents = render(*DEFAULTS, "--set", "defaults.settings.workers=8")
    assert [settings(pods(documents)[name]).workers for name in ("ingestion", "queue")] == [0, 2]
    for service in of_kind(documents, "Service").values():
        assert "queue" not in selected(service["spec"]["selector"], documents)


def test_secrets_are_only_referred_to_and_only_the_gateway_has_the_admin_key():
    all_pods = pods(render(*EVERYTHING))
    assert [name for name, pod in all_pods.items() if settings(pod).admin_key] == ["gateway"]
    sources = {each["name"]: each["valueFrom"] for each in container(all_pods["gateway"])["env"] if "value" not in each}
    assert {name: tuple(source["secretKeyRef"].values()) for name, source in sources.items()} == {
        "REGIONSEEK_DATABASE_URL": ("catalog-app", "uri"),
        "REGIONSEEK_REDIS_URL": ("ours", "redis-url"),
        "REGIONSEEK_CLUSTER_SECRET": ("ours", "cluster-secret"),
        "REGIONSEEK_ADMIN_KEY": ("ours", "admin-key"),
    }


def test_tls_covers_every_service_and_models_reach_those_that_load_them():
    all_pods = pods(render(*EVERYTHING))
    assert all(settings(pod).tls_ca for name, pod in all_pods.items() if not name.startswith("migrate"))
    assert {name for name, pod in all_pods.items() if settings(pod).model_folder} == {"ingestion", "queue"}


def test_changing_to_the_standby_shards_restarts_neither_set():
    before, after = (pods(render(*DEFAULTS, "--set", f"shards.count={a},shards.standby={b}")) for a, b in ("23", "32"))
    shards = [name for name in before if name.startswith("indexing")]
    assert len(shards) == 5
    assert all(before[name] == after[name] for name in shards)
    assert [len(settings(each["matching"]).shard_addresses) for each in (before, after)] == [2, 3]


def test_the_network_policy_opens_only_the_gateway_and_metrics_to_others():
    documents = render(*EVERYTHING)
    opened = {name: set() for name in pods(documents)}
    policies = [policy["spec"] for policy in of_kind(documents, "NetworkPolicy").values()]
    own = {
        "podSelector": {"matchLabels": {"app.kubernetes.io/name": "regionseek", "app.kubernetes.io/instance": "search"}}
    }
    for policy in policies:
        ports = {port["port"] for rule in policy["ingress"] if rule["from"] != [own] for port in rule["ports"]}
        for name in selected(policy["podSelector"]["matchLabels"], documents):
            opened[name] |= ports
    assert opened.pop("gateway") == {7400, 7401, 7402}
    assert all(ports == {7402} for ports in opened.values())


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ("s3.endpoint=", "s3.endpoint"),
        ("s3.endpoint=minio:9000", "endpoint"),
        ("shards.count=0", "count"),
        ("services.matcher.replicas=3", "matcher"),
        ("services.queue.settings.wrokers=3", "wrokers"),
        ("defaults.settings.admin_key=plain", "admin_key"),
    ],
)
def test_a_wrong_value_is_refused_by_name(value, named):
    with pytest.raises(ValueError, match=named):
        render(*DEFAULTS, "--set", value)
