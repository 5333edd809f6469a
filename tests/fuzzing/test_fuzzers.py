"""A short seeded run of each fuzzer, in a process of its own because of its caps."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(("fuzzer", "cases"), [("filters", 300), ("http_requests", 600)])
def test_no_input_crashes_hangs_or_exhausts_memory(fuzzer, cases):
    done = subprocess.run([sys.executable, "-m", f"tests.fuzzing.{fuzzer}", f"--cases={cases}"], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()[-4_000:]
