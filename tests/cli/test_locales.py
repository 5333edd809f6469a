import json
import os
import subprocess
import sys

import pytest

from tests.pictures import picture

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    work = tmp_path_factory.mktemp("locale")
    (work / "in").mkdir()
    (work / "in/café.png").write_bytes(picture())
    (work / "table.csv").write_text("id,größe,bought\ncafé.png,写真,01/02/2024\n", "utf-8")

    def command(*arguments, variables=ASCII_LOCALE, status=0):
        line = [sys.executable, "-m", "regionseek", *arguments, "--store", "store"]
        done = subprocess.run(line, cwd=work, env=os.environ | variables, capture_output=True, encoding="utf-8")
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done.stderr if status else done.stdout

    command("add", "in", "--profile", "classic-firm")
    command("import", "table.csv", "--dates", "dmy")
    return command


def test_names_arguments_and_tables_keep_their_accents_in_an_ascii_locale(run):
    assert json.loads(run("show", "café.png"))["metadata"] == {"größe": "写真", "bought": "2024-02-01"}
    assert "café.png" in run("list")


def test_what_the_outputs_encoding_lacks_is_escaped(run):
    assert r"caf\xe9.png" in run("list", variables={"PYTHONIOENCODING": "ascii"})


def test_an_argument_that_is_not_utf8_is_refused_by_name(run):
    assert "caf" in run("show", b"caf\xe9.png", status=1)
