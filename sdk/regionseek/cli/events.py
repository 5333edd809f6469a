"""`regionseek events` and `regionseek webhook ...`."""

import argparse
import json
from itertools import islice

from regionseek import Event, InvalidArgument
from regionseek.cli import options as shared
from regionseek.cli import output
from regionseek_core import v1


def register(commands: shared.Commands) -> None:
    parser = shared.store_command(commands, "events", "print a collection's events, one on each line", _events)
    _add_selection(parser, "a cursor, or now (default: from the oldest event)")
    parser.add_argument("-f", "--follow", action="store_true", help="go on waiting for new events")
    parser.add_argument("--newest-first", action="store_true", help="read into the past")
    parser.add_argument("--limit", type=int, metavar="N", help="stop after this many")

    webhooks = shared.group(commands, "webhook", "send events to a URL")
    parser = shared.store_command(webhooks, "create", "create a webhook, and print its signing secret", _create)
    parser.add_argument("url", help="its host must be in the server's REGIONSEEK_FETCH_HOSTS")
    _add_selection(parser, "a cursor, to deliver past events too")
    shared.store_command(webhooks, "list", "list the webhooks, and how each is doing", _list)
    shared.store_command(webhooks, "delete", "delete a webhook", _delete).add_argument("id")


def _add_selection(parser: argparse.ArgumentParser, about_after: str) -> None:
    parser.add_argument("--after", metavar="CURSOR", help=about_after)
    parser.add_argument("--type", action="append", dest="types", metavar="TYPE", help="as image.ready; may be repeated")
    parser.add_argument("--search", metavar="NAME", help="only the matches of this saved search")


def _events(options: argparse.Namespace) -> None:
    if options.limit is not None and options.limit < 1:
        raise InvalidArgument("--limit must be at least 1.")
    chosen = {name: getattr(options, name) for name in ("follow", "types", "search", "newest_first")}
    with shared.open_collection(options) as collection:
        for event in islice(collection.events(options.after, **chosen), options.limit):
            line = json.dumps(vars(event) | {"time": event.time.isoformat()}) if options.json else _line(event)
            print(line, flush=True)


def _line(event: Event) -> str:
    detail = f"{event.search} {event.confidence:.2f}" if event.search else event.error or ""
    when = f"{event.time.astimezone():%Y-%m-%d %H:%M:%S}"
    return output.printable(f"{event.cursor}  {when}  {event.type:<14}  {event.image_id}  {detail}".rstrip())


def _create(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        webhook = collection.create_webhook(options.url, options.types, search=options.search, after=options.after)
    if options.json:
        output.print_json(webhook_json(webhook) | {"secret": webhook.secret})
    else:
        print(f"Created the webhook {webhook.id}. Its signing secret is shown this once:\n{webhook.secret}")


def _list(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        webhooks = collection.list_webhooks()
    if options.json:
        output.print_json([*map(webhook_json, webhooks)])
    else:
        rows = ((each.id, each.url, " ".join(each.types) or "all", each.search, health(each)) for each in webhooks)
        output.print_table(("id", "url", "types", "search", "state"), rows)


def _delete(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        collection.delete_webhook(options.id)


def webhook_json(webhook: v1.Webhook) -> dict[str, object]:
    fields = ("id", "url", "search", "failures", "error", "lag_seconds", "missed")
    return {name: getattr(webhook, name) for name in fields} | {"types": list(webhook.types)}


def health(webhook: v1.Webhook) -> str:
    state = f"{webhook.lag_seconds:,.0f} s behind" if webhook.lag_seconds else "up to date"
    missed = f", missed up to {webhook.missed:,} expired events" if webhook.missed else ""
    return state + missed + (f", failed {webhook.failures:,} times: {webhook.error}" if webhook.failures else "")
