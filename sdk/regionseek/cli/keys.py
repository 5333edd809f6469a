"""`regionseek key ...`."""

import argparse
import re
import sys
from datetime import datetime

from regionseek.cli import options as shared
from regionseek.cli import output
from regionseek_core import v1
from regionseek_core.metadata import from_struct

_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400}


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
    expiry = parser.add_mutually_exclusive_group()
    expiry.add_argument("--expires-in", type=_duration, metavar="DURATION", help="such as 90s, 15m, 12h or 30d")
    expiry.add_argument(
        "--expires-at", type=_moment, metavar="TIME", help="such as 2030-01-31T18:00; local time if it has no offset"
    )
    shared.store_command(keys, "list", "list keys", _list_keys, collection=False)
    shared.store_command(keys, "revoke", "revoke a key", _revoke_key, collection=False).add_argument("id")


def _duration(text: str) -> float:
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?)([smhd]?)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is no duration. Write one such as 90s, 15m, 12h or 30d.")
    return float(found[1]) * _SECONDS[found[2] or "s"]


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone()
    except OverflowError, ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is no time. Write one such as 2030-01-31T18:00.") from None


def _create_key(options: argparse.Namespace) -> None:
    with shared.open_store(options, create=True) as store:
        key = store.create_key(
            options.role,
            options.name,
            options.collections,
            options.where,
            id_prefix=options.id_prefix,
            unlogged=options.unlogged,
            expires_in=options.expires_in,
            expires_at=options.expires_at,
        )
    if options.json:
        names = ("id", "secret", "id_prefix", "expires_at")
        output.print_json({name: getattr(key, name) for name in names if getattr(key, name)})
    else:
        ids = f" It can create ids that start with {key.id_prefix!r}." if key.id_prefix else ""
        expiry = f" It expires at {key.expires_at}." if key.expires_at else ""
        print(f"Key {key.id}.{ids}{expiry} Its secret is shown only now:", file=sys.stderr)
        print(key.secret)


def _list_keys(options: argparse.Namespace) -> None:
    with shared.open_store(options) as store:
        keys = store.list_keys()
    rows = [
        {"id": key.id, "name": key.name, "role": v1.Role.Name(key.role).removeprefix("ROLE_").lower()}
        | {"collections": key.collections[:], "where": from_struct(key.where), "revoked": key.revoked}
        | {"id_prefix": key.id_prefix, "unlogged": key.unlogged, "lapsed": key.lapsed_collections[:]}
        | {"expires_at": key.expires_at or None, "expired": key.expired}
        for key in keys
    ]
    rights = ("id", "name", "role", "collections", "lapsed", "where", "id_prefix", "unlogged")
    output.print_rows((*rights, "expires_at", "expired", "revoked"), rows, options.json)


def _revoke_key(options: argparse.Namespace) -> None:
    with shared.open_store(options) as store:
        store.revoke_key(options.id)
