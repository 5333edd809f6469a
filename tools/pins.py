"""Recompile constraints.txt, or with --check, confirm that it installs from wheels on every supported platform.

The check only resolves the install. It runs nothing on those platforms.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).parent.parent
CONSTRAINTS = ROOT / "constraints.txt"
OLDEST_MACOS = "13.0"
PYTHONS = ("3.11", "3.12", "3.13")
MACS = {"x86_64": "x86_64-apple-darwin", "arm64": "aarch64-apple-darwin"}  # by their platform_machine
PLATFORMS = ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "x86_64-pc-windows-msvc", *MACS.values())
_ON_MAC = "sys_platform == 'darwin' and platform_machine == '{}'"
_NOT_ON_MAC = "(sys_platform != 'darwin' or platform_machine != '{}')"


def resolve(*options: str, preferred: Iterable[str] = ()) -> list[str]:
    """The pins that uv chooses. It keeps the preferred ones wherever it can."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "pins.txt")
        output.write_text("\n".join(preferred))
        command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate"]
        command += ["--all-extras", "pyproject.toml", "--output-file", str(output), *options]
        if subprocess.run(command, cwd=ROOT, env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}).returncode:
            sys.exit(f"The install does not resolve with {' '.join(options)}.")
        return output.read_text().splitlines()


def wheels_for(platform: str, python: str) -> tuple[str, ...]:
    return "--only-binary", ":all:", "--python-platform", platform, "--python-version", python


def recompile() -> None:
    """Pin one version for all platforms, and an older one for each kind of Mac that has no wheel of it."""
    current = [line.partition(" ;")[0] for line in CONSTRAINTS.read_text().splitlines() if "== 'darwin'" not in line]
    groups = ("--group", "dev", "--group", "qdrant")
    common = resolve("--universal", "--python-version", PYTHONS[0], *groups, preferred=current)
    pins = {line.partition(" ;")[0] for line in common}
    on_macs = {
        machine: set(resolve(*wheels_for(platform, PYTHONS[0]), "--group", "dev", preferred=common)) - pins
        for machine, platform in MACS.items()
    }
    lines = [f"{pin} ; {_ON_MAC.format(machine)}" for machine, own in on_macs.items() for pin in own]
    for line in common:
        pin, _, marker = line.partition(" ; ")
        markers = [_NOT_ON_MAC.format(machine) for machine, own in on_macs.items() if name(pin) in map(name, own)]
        lines.append(f"{pin} ; {' and '.join([f'({marker})'] * bool(marker) + markers)}" if markers else line)
    CONSTRAINTS.write_text("".join(f"{line}\n" for line in sorted(lines, key=lambda line: (name(line), line))))


def name(pin: str) -> str:
    return pin.partition("==")[0]


def pinned_for(platform: str, python: str) -> list[str]:
    return resolve(*wheels_for(platform, python), "--constraints", str(CONSTRAINTS))


def check() -> None:
    for platform in PLATFORMS:
        for python in PYTHONS:
            pinned_for(platform, python)
        print(f"Resolved from wheels, not run: {platform}, Python {', '.join(PYTHONS)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--older-on", choices=MACS, help="only print the pins in which this Mac differs from Linux")
    options = parser.parse_args()
    if options.older_on:
        mac, linux = (set(pinned_for(platform, PYTHONS[0])) for platform in (MACS[options.older_on], PLATFORMS[0]))
        print("\n".join(sorted(mac - linux)))
    else:
        if not options.check:
            recompile()
        check()
