"""The programs in examples/, run as a reader would run them."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.photos import CAT, CROPPED_CAT, OTHERS, SMALL_CAT, photo

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def run(tmp_path):
    files = {
        "cat/front.jpg": CAT,
        "cat/small.jpg": SMALL_CAT,
        "cup/a.jpg": OTHERS["coffee"],
        "toy/a.jpg": OTHERS["rocket"],
    }
    for name, content in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(content)
    (tmp_path / "query.jpg").write_bytes(CROPPED_CAT)
    (tmp_path / "absent.jpg").write_bytes(photo("astronaut"))

    def example(name, *arguments, typed=""):
        command = [sys.executable, EXAMPLES / name, *arguments]
        done = subprocess.run(command, cwd=tmp_path, input=typed, capture_output=True, text=True, timeout=500)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    return example


def test_the_product_finder_names_one_product_or_none(run):
    found, absent = run("product_finder.py", "in", "query.jpg", "absent.jpg")
    assert (found.startswith("query.jpg: cat ("), "," in found) == (True, False)
    assert absent == "absent.jpg: not in the catalogue"


def test_the_brand_alert_receives_each_sighting(run):
    sightings = sorted(line.rpartition(" (")[0] for line in run("brand_alert.py", "query.jpg", "in"))
    assert sightings == ["the logo is in cat/front.jpg", "the logo is in cat/small.jpg"]


def test_one_session_tags_the_library(run):
    assert run("tag_library.py", "in", "a cat", "pets", typed="1, 2\n")[-1].endswith(
        "Tagged: cat/front.jpg cat/small.jpg"
    )
