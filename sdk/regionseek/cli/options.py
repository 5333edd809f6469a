"""The options that commands share, and the store and collection that they name."""

import argparse
import atexit
import gc
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import regionseek
from regionseek.folder_sync import origin_of
from regionseek_core import v1
from regionseek_core.errors import InvalidArgument, NotFound, PermissionDenied
from regionseek_core.storage.store_files import CATALOG_FILE

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]

Run = Callable[[argparse.Namespace], int | None]
DEFAULT_STORE, DEFAULT_COLLECTION = "regionseek-data", "photos"
_NAMES_SHOWN = 10
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def command(commands: Commands, name: str, summary: str, run: Run) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
    parser.set_defaults(run=run)
    return parser


def group(commands: Commands, name: str, summary: str) -> Commands:
    return commands.add_parser(name, help=summary).add_subparsers(metavar="ACTION", required=True)


def store_command(
    commands: Commands, name: str, summary: str, run: Run, collection: bool = True
) -> argparse.ArgumentParser:
    """A command that works on an embedded store or on a server."""
    parser = command(commands, name, summary, run)
    where = parser.add_argument_group("where")
    place = where.add_mutually_exclusive_group()
    add_store_option(place)
    place.add_argument(
        "--server", metavar="HOST:PORT", help="a server instead (REGIONSEEK_SERVER; key in REGIONSEEK_API_KEY)"
    )
    where.add_argument("--tls", action="store_true", help="the server has TLS")
    where.add_argument(
        "--tls-ca", metavar="FILE", default=os.environ.get("REGIONSEEK_TLS_CA"), help="trust this authority"
    )
    if collection:
        where.add_argument("-c", "--collection", metavar="NAME", help=f"default: the only one, or {DEFAULT_COLLECTION}")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")
    return parser


def add_store_option(parser: Any) -> None:
    parser.add_argument("--store", metavar="FOLDER", help=f"the store (REGIONSEEK_STORE; default ./{DEFAULT_STORE})")


def add_folder_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", help="for a new collection (default: hybrid)")
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="PATTERN",
        help="leave out such files and subfolders, as drafts or '*.tif'; may be repeated",
    )


def store_folder(options: argparse.Namespace) -> Path:
    return Path(options.store or os.environ.get("REGIONSEEK_STORE") or DEFAULT_STORE).expanduser()


def open_store(options: argparse.Namespace, create: bool = False, work: bool = False) -> regionseek.Store:
    """Only a command that does `work` embeds pending images and learns codebooks."""
    if server := options.server or (not options.store and os.environ.get("REGIONSEEK_SERVER")):
        return regionseek.connect(server, tls=options.tls, tls_ca=options.tls_ca)
    folder = store_folder(options)
    if not create and not (folder / CATALOG_FILE).exists():
        raise NotFound(
            f"There is no store in {folder}. Run `regionseek add FOLDER` first, or give --store or --server."
        )
    if work:
        return regionseek.open(folder)
    # Such a command mostly loads libraries, whose objects the collector would go through many times, and at the exit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    return regionseek.open(folder, workers=0)


def collection_name(
    store: regionseek.Store, options: argparse.Namespace, folder: Path | None = None, prefix: str = ""
) -> str:
    """The one that was named, or else the one that the folder feeds, the default one, or the only one."""
    if options.collection:
        return str(options.collection)
    names = []
    if folder:
        request = v1.ListFoldersRequest(origin=str(origin_of(folder, prefix)))
        names = [each.collection for each in store.stub.ListFolders(request).folders]
    if not names:
        with suppress(NotFound, PermissionDenied):
            return store.get_collection(DEFAULT_COLLECTION).name
        names = [collection.name for collection in store.list_collections()]
    if len(names) > 1 and DEFAULT_COLLECTION not in names:
        more = ", ..." if len(names) > _NAMES_SHOWN else "."
        raise InvalidArgument(f"Choose a collection with --collection: {', '.join(names[:_NAMES_SHOWN])}{more}")
    return names[0] if len(names) == 1 else DEFAULT_COLLECTION


@contextmanager
def open_collection(options: argparse.Namespace, work: bool = False) -> Iterator[regionseek.Collection]:
    with open_store(options, work=work) as store:
        yield store.get_collection(collection_name(store, options))


def json_object(text: str) -> dict[str, Any]:
    try:
        if isinstance(value := json.loads(text), dict):
            return value
    except ValueError, RecursionError:
        pass
    raise argparse.ArgumentTypeError(f"""{text!r} is no JSON object. Write it like '{{"brand": "acme"}}'.""")


def box(text: str) -> regionseek.Box:
    try:
        return regionseek.Box(*map(float, text.split(",")))
    except TypeError, ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is no box. Write left,top,right,bottom, like 0.1,0.2,0.5,0.9."
        ) from None
