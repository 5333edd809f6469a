"""The `regionseek` command. Nothing here, or in a command's options, loads a numeric library."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from regionseek import installation
from regionseek_core.errors import Error

_COMMANDS = (
    "serve",
    "add",
    "search",
    "saved",
    "duplicates",
    "status",
    "evaluate",
    "images",
    "metadata",
    "collections",
    "keys",
    "sources",
    "events",
    "cluster",
    "backups",
)
_INTERRUPTED = 130


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="regionseek", description="Image search that looks for the things in a picture, and learns from feedback."
    )
    root.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        import_module(f"regionseek.cli.{name}").register(commands)
    return root


def main(arguments: Sequence[str] | None = None) -> int:
    # Workers and requests each take a core already; libraries' own threads would only contend with them.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if arguments is None and sys.getfilesystemencoding() == "ascii":
        # Accented arguments and file names mean nothing in such a locale, and the encoding is fixed at start-up.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):  # what the output's encoding lacks is escaped, as on standard error
        sys.stdout.reconfigure(errors="backslashreplace")
    options = parser().parse_args(arguments)
    try:
        with installation.explaining_missing_modules():
            return options.run(options) or 0
    except Error as error:
        print(f"regionseek: {error}", file=sys.stderr)
        return 1
    except UnicodeEncodeError as error:
        print(f"regionseek: {error.object!r:.80} is not valid text. Give it in UTF-8.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(installation.version())
        parser.exit()
