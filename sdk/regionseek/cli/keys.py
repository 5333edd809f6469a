"""`regionseek key ...`."""

import argparse
import sys

from regionseek.cli import options as shared
from regionseek.cli import output
from regionseek_core import v1
from regionseek_core.metadata import from_struct


def register(commands: shared.Commands) -> None:
    keys = shared.group(commands, "key", "create, list and revoke API keys")
    parser = shared.store_command(
        keys, "create", "create a key, and print its secret once", _create_key, collection=False
    )
    parser.add_argument("role", choices=("read", "write", "admin"))
    parser.add_argument("--name", default="")
    parser.add_argument("--collections", nargs="+", metavar="NAME", help="default: all")
    parser.add_argument("--where", type=shared.json_object, metavar="JSON", help="a filter that binds all that it does")
    parser.add_argument(
        "--id-prefix", default="", help="a write key with a filter creates only such ids (default: from the filter)"
    )
    parser.add_argument("--unlogged", action="store_true", help="keep its sessions out of the feedback log")
    shared.store_command(keys, "list", "list keys", _list_keys, collection=False)
    shared.store_command(keys, "revoke", "revoke a key", _revoke_key, collection=False).add_argument("id")


def _create_key(options: argparse.Namespace) -> None:
    with shared.open_store(options, create=True) as store:
        key = store.create_key(
            options.role,
            options.name,
            options.collections,
            options.where,
            id_prefix=options.id_prefix,
            unlogged=options.unlogged,
        )
    if options.json:
        output.print_json(
            {"id": key.id, "secret": key.secret} | ({"id_prefix": key.id_prefix} if key.id_prefix else {})
        )
    else:
        ids = f" It can create ids that start with {key.id_prefix!r}." if key.id_prefix else ""
        print(f"Key {key.id}.{ids} Its secret is shown only now:", file=sys.stderr)
        print(key.secret)


def _list_keys(options: argparse.Namespace) -> None:
    with shared.open_store(options) as store:
        keys = store.list_keys()
    rows = [
        {"id": key.id, "name": key.name, "role": v1.Role.Name(key.role).removeprefix("ROLE_").lower()}
        | {"collections": key.collections[:], "where": from_struct(key.where), "revoked": key.revoked}
        | {"id_prefix": key.id_prefix, "unlogged": key.unlogged, "lapsed": key.lapsed_collections[:]}
        for key in keys
    ]
    output.print_rows(
        ("id", "name", "role", "collections", "lapsed", "where", "id_prefix", "unlogged", "revoked"), rows, options.json
    )


def _revoke_key(options: argparse.Namespace) -> None:
    with shared.open_store(options) as store:
        store.revoke_key(options.id)
