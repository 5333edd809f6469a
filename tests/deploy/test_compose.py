import json
import re
import shutil
import subprocess
import tomllib

import pytest
import yaml

from deploy.local.programs import install
from regionseek.cli.cluster import SERVICES
from regionseek.cli.main import parser
from tests.deploy.chart import CHART, ROOT
from tests.deploy.program import addresses, image_instruction, settings_of

EXAMPLE = (ROOT / ".env.example").read_text()
SECRETS = {name: f"secret{number}" for number, name in enumerate(re.findall(r"^(\w+)=", EXAMPLE, re.MULTILINE))}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def configure(folder, variables):
    """As after `cp .env.example .env`. No engine is asked."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text(EXAMPLE)
    command = [install("docker-compose") / "docker-compose", "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder), **variables}, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    result = configure(tmp_path_factory.mktemp("compose"), SECRETS)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


@pytest.fixture(scope="module")
def settings(services):
    own = {name: each for name, each in services.items() if each["image"].startswith("regionseek:")}
    return {name: settings_of(each["command"], each["environment"]) for name, each in own.items()}


@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_has_a_default(tmp_path, secret):
    result = configure(tmp_path, {name: value for name, value in SECRETS.items() if name != secret})
    assert result.returncode != 0
    assert f"{secret} is missing a value: set it in .env" in result.stderr


def test_the_example_names_every_variable():
    used = set(re.findall(r"\$\{(\w+)", (ROOT / "docker-compose.yml").read_text()))
    assert used == set(re.findall(r"^#?(\w+)=", EXAMPLE, re.MULTILINE))


def test_every_service_runs_and_finds_the_others(services, settings):
    assert {services[name]["command"][-1] for name in settings} == {*SERVICES, "migrate"}
    for caller in settings.values():
        assert not caller.on_loopback
        for address, (command, shard) in addresses(caller).items():
            host, port = address.split(":")
            assert (services[host]["command"][-1], settings[host].shard, settings[host].port) == (
                command,
                shard,
                int(port),
            )
    assert (settings["ingestion"].workers, settings["queue"].workers) == (0, 2)


def test_services_have_the_credentials_that_the_servers_ask_for(services, settings):
    postgres, minio = services["postgres"]["environment"], services["minio"]["environment"]
    for each in settings.values():
        database = "postgresql://{POSTGRES_USER}:{POSTGRES_PASSWORD}@postgres:5432/{POSTGRES_USER}".format(**postgres)
        assert each.database_url.get_secret_value() == database
        assert each.redis_url.get_secret_value() == f"redis://:{services['valkey']['command'][-1]}@valkey:6379"
        assert each.s3_access_key == minio["MINIO_ROOT_USER"]
        assert each.s3_secret_key.get_secret_value() == minio["MINIO_ROOT_PASSWORD"]


def test_only_the_gateway_is_published_on_loopback_and_with_a_key(services, settings):
    published = [
        (name, port["host_ip"], port["target"]) for name, each in services.items() for port in each.get("ports", [])
    ]
    gateway = settings["gateway"]
    assert published == [("gateway", "127.0.0.1", gateway.port), ("gateway", "127.0.0.1", gateway.http_port)]
    assert [name for name, each in settings.items() if each.admin_key] == ["gateway"]


def test_the_catalog_and_the_blobs_outlive_their_containers(services):
    for name, folder in {"postgres": "/var/lib/postgresql/data", "minio": services["minio"]["command"][-1]}.items():
        (volume,) = services[name]["volumes"]
        assert (volume["type"], volume["target"]) == ("volume", folder)
        assert volume["source"]


def test_services_start_after_the_migration_and_are_checked_where_they_report(services, settings):
    def awaited(name):
        return {each for other in services[name].get("depends_on", {}) for each in (other, *awaited(other))}

    for name in set(settings) - {"migrate"}:
        assert awaited(name) >= {"migrate", "postgres", "valkey", "minio"}
        assert f":{settings[name].metrics_port}/readyz" in services[name]["healthcheck"]["test"][-1]


def test_the_image_runs_the_program_with_every_extra():
    assert json.loads(image_instruction("ENTRYPOINT")) == list(PROJECT["project"]["scripts"])
    with pytest.raises(SystemExit, match="0"):
        parser().parse_args(json.loads(image_instruction("CMD")))
    assert f"[{','.join(sorted(PROJECT['project']['optional-dependencies']))}]" in (ROOT / "Dockerfile").read_text()


def test_the_image_is_built_from_all_that_the_wheel_needs():
    packages = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    needed = {
        "pyproject.toml",
        "constraints.txt",
        PROJECT["project"]["readme"],
        *(path.split("/")[0] for path in packages),
    }
    assert needed <= set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))


def test_the_chart_and_the_compose_file_name_this_release(services, settings):
    version = PROJECT["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version
    assert {services[name]["image"] for name in settings} == {f"regionseek:{version}"}
