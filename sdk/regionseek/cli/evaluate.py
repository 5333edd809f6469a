"""`regionseek evaluate`."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from regionseek.cli import options as shared
from regionseek.cli import output
from regionseek.evaluation.protocol import Protocol
from regionseek_core.errors import InvalidArgument

if TYPE_CHECKING:
    from regionseek.evaluation.experiment import Report

_COUNTS = {
    "queries": "spread evenly over the classes",
    "rounds": "of feedback after the first search",
    "page": "images judged in a round",
    "depth": "hits measured in a round",
    "seed": "draws the queries and the mistakes",
}


def register(commands: shared.Commands) -> None:
    parser = shared.command(commands, "evaluate", "measure search and feedback on your own labelled pictures", _run)
    parser.add_argument("folder", type=Path, help="pictures, in a subfolder per class unless --labels is given")
    parser.add_argument("--labels", type=Path, metavar="CSV", help="a table of files and their labels")
    parser.add_argument("--label-column", metavar="HEADING", help="its column of labels, if there is a choice")
    parser.add_argument(
        "--profile", type=_names, action="extend", default=[], metavar="A,B", help="default: a new collection's"
    )
    parser.add_argument(
        "--method", type=_names, action="extend", default=[], metavar="A,B", help="default: each profile's own"
    )
    parser.add_argument("--exhaustive", action="store_true", help="score every image")
    user = parser.add_argument_group("the simulated user")
    for name, meaning in _COUNTS.items():
        default = getattr(Protocol, name)
        user.add_argument(f"--{name}", type=int, default=default, metavar="N", help=f"{meaning} (default {default})")
    user.add_argument("-k", type=int, action="append", help="for precision at k; may be repeated (default 10, 20, 50)")
    user.add_argument("--mistakes", type=float, default=0.0, metavar="SHARE", help="wrong judgements, from 0 to 1")
    user.add_argument("--rank-judged", action="store_true", help="rank judged images again, as the papers do")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="also write report.json and plots there")


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _run(options: argparse.Namespace) -> None:
    from regionseek.evaluation.experiment import evaluate, read_labels, systems_of

    cutoffs = options.k or [k for k in Protocol.cutoffs if k <= options.depth] or [options.depth]
    given = {name: getattr(options, name) for name in (*_COUNTS, "mistakes", "rank_judged")}
    protocol = Protocol(cutoffs=tuple(dict.fromkeys(cutoffs)), **given)
    systems = systems_of(options.profile, options.method, options.exhaustive)
    if options.label_column and not options.labels:
        raise InvalidArgument("--label-column names a column of a CSV: give that with --labels.")
    labels = read_labels(options.folder.expanduser(), options.labels, options.label_column)
    if options.out:
        _make_folder(options.out)
    report = evaluate(options.folder.expanduser(), labels, systems, protocol, output.progress)
    for note in report.notes:
        print(output.printable(note), file=sys.stderr)
    if options.json:
        output.print_json(asdict(report))
    else:
        _print_report(report)
    if options.out:
        _save(report, options.out)


def _print_report(report: Report) -> None:
    print(f"{report.images:,} images, {report.classes:,} classes, {report.queries:,} queries\n")
    rows = []
    for name, rounds in report.systems.items():
        for each in rounds:
            figures = (each.precision, each.recall, *each.precision_at.values(), each.map, each.anmrr)
            rows.append((name, each.round, *(f"{figure:.3f}" for figure in figures)))
    cutoffs = (f"P@{k}" for k in report.protocol.cutoffs)
    output.print_table(("system", "round", "precision", "recall", *cutoffs, "mAP", "ANMRR"), rows)


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidArgument(f"Cannot make the folder {folder}: {error.strerror}.") from None


def _save(report: Report, folder: Path) -> None:
    from regionseek.evaluation.plots import save_plots

    path = folder / "report.json"
    try:
        path.write_text(json.dumps(asdict(report), indent=2) + "\n")
        written = [path, *save_plots(report, folder)]
    except OSError as error:
        raise InvalidArgument(f"Cannot write in {folder}: {error.strerror}.") from None
    print("Wrote", ", ".join(map(str, written)), file=sys.stderr)
