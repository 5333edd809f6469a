"""`regionseek search`."""

import argparse
from pathlib import Path

from regionseek import Collection, Hit, Hits, InvalidArgument
from regionseek.cli import options as shared
from regionseek.cli import output
from regionseek.searching import SearchOptions


def register(commands: shared.Commands) -> None:
    parser = shared.store_command(
        commands, "search", "find images by a picture, the things boxed in it, or words", _run
    )
    add_query_options(parser)
    parser.add_argument("--copies", action="store_true", help="only verified copies of the picture, whole or in part")
    parser.add_argument("--group-by", metavar="FIELD", help="gather hits by this field; --limit then counts groups")
    parser.add_argument("--per-group", type=int, metavar="N", help="default: 1")
    parser.add_argument("--limit", type=int, default=20)
    parser.add_argument("--offset", type=int, default=0)
    parser.add_argument("--method", help="default: the profile's own")
    parser.add_argument("--exhaustive", action="store_true", help="score every image")
    parser.add_argument(
        "--sheet", type=Path, metavar="PICTURE", help="draw the hits and their matched regions in this file"
    )


def add_query_options(parser: argparse.ArgumentParser) -> None:
    picture = parser.add_mutually_exclusive_group()
    picture.add_argument("image", nargs="?", type=Path, help="a picture file")
    picture.add_argument("--id", help="a stored image instead")
    parser.add_argument("--text", action="append", help="words, alone or beside a picture; repeat for all of several")
    parser.add_argument(
        "--unwanted-text", action="append", default=[], metavar="TEXT", help="what hits should not show"
    )
    boxes = {"type": shared.box, "action": "append", "metavar": "L,T,R,B"}
    parser.add_argument("--box", **boxes, help="a wanted thing, in fractions of the picture; repeat for all of several")  # type: ignore[arg-type]
    parser.add_argument("--unwanted", **boxes, help="a thing that hits should not show")  # type: ignore[arg-type]
    parser.add_argument(
        "--relevant", nargs="+", action="extend", default=[], metavar="ID", help="images that are right"
    )
    parser.add_argument(
        "--irrelevant", nargs="+", action="extend", default=[], metavar="ID", help="images that are wrong"
    )
    parser.add_argument("--where", type=shared.json_object, metavar="JSON", help="a filter on metadata")
    parser.add_argument("--min-confidence", type=float, metavar="0..1", help="leave out the hits that are less sure")


def query_of(options: argparse.Namespace) -> SearchOptions:
    """What `add_query_options` reads, apart from the picture file and the judgements."""
    return SearchOptions(
        image_id=options.id,
        text=options.text,
        boxes=options.box,
        unwanted=[*(options.unwanted or []), *options.unwanted_text],
        where=options.where,
        min_confidence=options.min_confidence,
    )


def _run(options: argparse.Namespace) -> None:
    with shared.open_collection(options) as collection:
        hits = _search(collection, options)
        if options.sheet:
            from regionseek.cli.contact_sheet import save_sheet

            save_sheet(collection, hits, options)
    if options.json:
        output.print_json({"hits": [*map(_hit_json, hits)], "regions": [*map(output.region_json, hits.regions)]})
    elif not hits:
        print("No image matches.")
    else:
        ranked = enumerate(hits, options.offset + 1)
        rows = [
            (rank, f"{hit.score:.3f}", _sureness(hit), hit.id, _matched(hit, options), output.compact(hit.metadata))
            for rank, hit in ranked
        ]
        output.print_table(("#", "score", "confidence", "id", "matched region", "metadata"), rows)


def _search(collection: Collection, options: argparse.Namespace) -> Hits:
    query = query_of(options) | SearchOptions(
        limit=options.limit,
        offset=options.offset,
        method=options.method,
        exhaustive=options.exhaustive,
        group_by=options.group_by,
        per_group=options.per_group,
    )
    if options.copies and (options.relevant or options.irrelevant):
        raise InvalidArgument("--copies takes no feedback: leave out --relevant and --irrelevant.")
    if options.copies:
        return collection.find_copies(options.image, **query)
    if not options.relevant and not options.irrelevant:
        return collection.search(options.image, **query)
    return collection.start_session(options.image, **query).feedback(options.relevant, options.irrelevant)


def _sureness(hit: Hit) -> str:
    return "" if hit.confidence is None else f"{hit.confidence:.2f}" + " verified" * hit.verified


def _matched(hit: Hit, options: argparse.Namespace) -> str:
    return "  ".join(",".join(f"{side:.2f}" for side in match.box) for match in hit.matches[: len(options.box or [0])])


def _hit_json(hit: Hit) -> dict[str, object]:
    facts = {
        name: getattr(hit, name) for name in ("id", "score", "confidence", "verified", "metadata", "width", "height")
    }
    facts |= {"thumbnail_url": hit.thumbnail_url, "preview_url": hit.preview_url}
    return facts | {"matches": [match._asdict() for match in hit.matches]}
