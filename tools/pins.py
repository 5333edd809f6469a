"""Pin the latest releases in constraints.txt, or with --check, confirm that it installs from wheels on every platform.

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
PYTHON = (ROOT / ".python-version").read_text().strip()
LINUX, MAC, OLDEST_MACOS = "x86_64-manylinux_2_28", "aarch64-apple-darwin", "14.0"
PLATFORMS = (LINUX, "aarch64-manylinux_2_28", "x86_64-pc-windows-msvc", MAC)


def resolve(*options: str, preferred: Iterable[str] = ()) -> list[str]:
    """The pins that uv chooses. It keeps the preferred ones wherever it can."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "pins.txt")
        output.write_text("\n".join(preferred))
        command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate"]
        command += ["--python-version", PYTHON, "--all-extras", "pyproject.toml"]
        command += ["--output-file", str(output), *options]
        if subprocess.run(command, cwd=ROOT, env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}).returncode:
            sys.exit(f"The install does not resolve with {' '.join(options)}.")
        return output.read_text().splitlines()


def wheels_for(platform: str) -> tuple[str, ...]:
    return "--only-binary", ":all:", "--python-platform", platform


def recompile() -> None:
    """Pin one version for all platforms, and an older one for Macs where they have no wheel of it."""
    common = resolve("--universal", "--group", "dev", "--group", "qdrant")
    pins = {line.partition(" ;")[0] for line in common}
    on_macs = set(resolve(*wheels_for(MAC), "--group", "dev", preferred=common)) - pins
    lines = [f"{pin} ; sys_platform == 'darwin'" for pin in on_macs]
    for line in common:
        differs = name(line) in map(name, on_macs)
        lines.append(f"{line} ; sys_platform != 'darwin'" if differs and " ; " not in line else line)
    CONSTRAINTS.write_text("".join(f"{line}\n" for line in sorted(lines, key=lambda line: (name(line), line))))


def name(pin: str) -> str:
    return pin.partition("==")[0]


def pinned_for(platform: str) -> list[str]:
    return resolve(*wheels_for(platform), "--constraints", str(CONSTRAINTS))


def check() -> None:
    for platform in PLATFORMS:
        pinned_for(platform)
        print(f"Resolved from wheels, not run: {platform}, Python {PYTHON}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--older-on-macs", action="store_true", help="only print the pins in which Macs differ")
    options = parser.parse_args()
    if options.older_on_macs:
        print("\n".join(sorted(set(pinned_for(MAC)) - set(pinned_for(LINUX)))))
    else:
        if not options.check:
            recompile()
        check()
