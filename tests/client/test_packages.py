"""Both distributions, installed as users install them. These tests need a package registry."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from tests.pictures import picture

ROOT = Path(__file__).parent.parent.parent
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
MAX_CLIENT_BYTES = 60 * 10**6
FULL_PROGRAM = """
import pathlib, sys, regionseek, regionseek.aio, regionseek_core, regionseek_services
for package in (regionseek, regionseek_core, regionseek_services):
    assert pathlib.Path(package.__file__).is_relative_to(sys.argv[1])
assert (pathlib.Path(regionseek_services.__file__).parent / "gateway/http/page/index.html").exists()
with regionseek.open("store", workers=0) as store:
    assert store.create_collection("photos", "classic-firm").count() == 0
"""


def run(*command, cwd=None, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    done = subprocess.run([*map(str, command)], cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def uv(command, *arguments):
    return run(sys.executable, "-m", "uv", *command.split(), *arguments, UV_PYTHON=sys.executable)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the working tree's sources."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("sdk", "services", "shared"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", "node_modules"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit --no-gpg-sign -m Sources"):
        run("git", *command.split(), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def sources(repository, tmp_path_factory):
    """What to give pip, for each distribution and way of getting it. Each wheel is built from its sdist."""
    built, url = tmp_path_factory.mktemp("built"), f"git+{repository.as_uri()}"
    for project in (repository, repository / "sdk"):
        uv("build", project, "--out-dir", built)
    return {
        ("full", "wheel"): built / f"regionseek-{VERSION}-py3-none-any.whl",
        ("full", "git"): f"regionseek @ {url}",
        ("client", "wheel"): built / f"regionseek_client-{VERSION}-py3-none-any.whl",
        ("client", "git"): f"regionseek-client @ {url}#subdirectory=sdk",
    }


@pytest.mark.parametrize(
    ("source", "protobuf", "resolution"),
    [("wheel", "5", "lowest-direct"), ("git", "6", "highest"), ("wheel", "7", "highest")],
)
def test_the_client_works_alone(source, protobuf, resolution, sources, address, name, tmp_path):
    environment, python = tmp_path / "environment", tmp_path / "environment/bin/python"
    # The oldest versions are those that the client's own requirements allow.
    required = ["--requirements", ROOT / "sdk/pyproject.toml", f"protobuf>={protobuf},<{int(protobuf) + 1}"]
    uv("venv", environment)
    uv("pip install", "--python", python, "--resolution", resolution, sources["client", source], *required)
    (tmp_path / "pictures").mkdir()
    for number in range(3):
        (tmp_path / f"pictures/{number}.png").write_bytes(picture(number))
    run(python, Path(__file__).with_name("client_program.py"), address, name, protobuf, cwd=tmp_path)
    assert run(environment / "bin/regionseek", "--version").strip() == VERSION
    assert sum(path.lstat().st_size for path in environment.rglob("*")) < MAX_CLIENT_BYTES


def test_neither_wheel_holds_the_typescript_client(sources):
    for distribution in ("full", "client"):
        with zipfile.ZipFile(sources[distribution, "wheel"]) as wheel:
            assert [name for name in wheel.namelist() if "typescript" in name] == []


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_full_distribution_opens_a_store(source, sources, tmp_path):
    """Its libraries are those of the test environment."""
    target = tmp_path / "installed"
    uv("pip install", "--no-deps", "--target", target, sources["full", source])
    run(sys.executable, "-c", FULL_PROGRAM, target, cwd=tmp_path, PYTHONPATH=str(target))
