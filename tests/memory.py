"""This process's memory, on Linux."""

import re
from pathlib import Path


def peak_bytes():
    """`getrusage` will not do in a child process, since it starts from its parent's peak."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
