"""The TypeScript client, built from today's OpenAPI file and run under Node. These tests need a package registry."""

import json
import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.pictures import picture
from tests.serving import ADMIN_KEY, serving

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "sdk/typescript"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("store"), admin_key=ADMIN_KEY) as running:
        yield running


@pytest.fixture(scope="module")
def run(server, tmp_path_factory):
    """Runs a command in a built copy of the package, which also holds the pictures and the guide's example."""
    if not shutil.which("npm"):
        pytest.fail("These tests need Node 26 or later, with npm.", pytrace=False)
    folder = tmp_path_factory.mktemp("typescript")
    shutil.copytree(PACKAGE, folder, ignore=shutil.ignore_patterns("node_modules", "dist"), dirs_exist_ok=True)
    for number, name in enumerate([*(f"{n}.png" for n in range(5)), "a.jpg", "b.jpg", "query.jpg"]):
        (folder / name).write_bytes(picture(number))
    [example] = re.findall(r"```ts\n(.*?)```", (ROOT / "docs/typescript.md").read_text(), re.DOTALL)
    (folder / "test/guide.ts").write_text(example)
    variables = {"SERVER": server.url, "KEY": ADMIN_KEY, "PICTURES": str(folder)}
    environment = os.environ | variables | {"REGIONSEEK_OPENAPI": f"{server.url}/openapi.json"}

    def command(*arguments):
        done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    command("npm", "ci")
    assert "regionseek-client" in command("npm", "pack")
    command("npm", "run", "build:tests")
    return command


def test_the_clients_own_tests_pass(run):
    assert re.search(r"^# pass [1-9]", run("node", "--test-reporter=tap", "test/dist/client.test.js"), re.MULTILINE)


def test_the_guides_example_runs(run, server):
    shop = server.store.create_collection("shop", "classic-firm")
    hit, count, *events = run("node", "test/dist/guide.js").splitlines()
    image_id, url = hit.split()
    assert (image_id, count, sorted(events)) == ("sku/1", "2", ["image.ready sku/1", "image.ready sku/2"])
    assert server.client().get(url.removeprefix(server.url)).content == shop.preview("sku/1", True)


def test_its_version_is_the_projects_and_its_lock_file_suits_any_registry():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert json.loads((PACKAGE / "package.json").read_text())["version"] == project["version"]
    assert '"resolved"' not in (PACKAGE / "package-lock.json").read_text()
