"""Running the same queries through several systems, and averaging each round."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

import regionseek
from regionseek.evaluation import measures
from regionseek.evaluation.label_table import from_csv
from regionseek.evaluation.labels import LabelledQuery, Labels, from_subfolders
from regionseek.evaluation.measures import Found
from regionseek.evaluation.protocol import Protocol, System
from regionseek.evaluation.simulation import simulate_session
from regionseek.evaluation.testbed import Progress, Testbed, no_progress
from regionseek.folder_scan import scan
from regionseek_core.errors import InvalidArgument
from regionseek_core.methods.registry import method_for
from regionseek_core.profiles.registry import DEFAULT_PROFILE, profile_named


class Outcome(NamedTuple):
    """The result of one round of one query. Each array says which of its positions hold a relevant image."""

    relevant: int  # how many images in the collection are relevant, not counting the query
    hits: Found
    ranking: Found  # the judged images and then the hits; only the hits if judged images are ranked again
    shown: Found  # the first page of every round so far, including this one


@dataclass(frozen=True)
class Round:
    """The measures of one round, averaged over the queries."""

    round: int
    precision: float
    recall: float
    precision_at: dict[int, float]
    map: float
    anmrr: float
    precision_by_recall: list[float]

    @classmethod
    def of(cls, number: int, outcomes: Sequence[Outcome], cutoffs: Sequence[int]) -> Round:
        most = max(each.relevant for each in outcomes)
        return cls(
            number,
            fmean(each.shown.mean() for each in outcomes),
            fmean(each.shown.sum() / each.relevant for each in outcomes),
            {k: fmean(measures.precision_at(each.hits, k) for each in outcomes) for k in cutoffs},
            fmean(measures.average_precision(each.ranking, each.relevant) for each in outcomes),
            fmean(measures.nmrr(each.ranking, each.relevant, most) for each in outcomes),
            np.mean([measures.precision_by_recall(each.ranking, each.relevant) for each in outcomes], axis=0).tolist(),
        )


@dataclass(frozen=True)
class Report:
    images: int
    classes: int
    queries: int
    protocol: Protocol
    systems: dict[str, list[Round]]
    notes: list[str]


def run_query(
    testbed: Testbed, system: System, protocol: Protocol, labels: Labels, query: LabelledQuery
) -> Iterator[Outcome]:
    wanted = labels.images_by_label[query.label] - {query.image}
    for _, hits, judged in simulate_session(testbed, system, protocol, query, wanted):
        ranking = hits if protocol.rank_judged else (judged + hits)[: protocol.depth]
        shown = dict.fromkeys(judged + hits[: protocol.page])
        found = (np.array([picture in wanted for picture in pictures], np.bool_) for pictures in (hits, ranking, shown))
        yield Outcome(len(wanted), *found)


def run_system(
    testbed: Testbed, system: System, protocol: Protocol, labels: Labels, progress: Progress = no_progress
) -> list[Sequence[Outcome]]:
    """Run every query, and return the outcomes grouped by round."""
    queries, sessions = labels.draw(protocol.queries, protocol.seed), []
    with progress(system.name) as update:
        for query in queries:
            sessions.append([*run_query(testbed, system, protocol, labels, query)])
            update(len(sessions), len(queries))
    return [*zip(*sessions, strict=True)]


def systems_of(profiles: Sequence[str], methods: Sequence[str], exhaustive: bool = False) -> list[System]:
    """Pair each profile with the methods that it supports, or with its default method if it supports none of them."""
    chosen = [profile_named(name) for name in dict.fromkeys(profiles or [DEFAULT_PROFILE])]
    for method in methods:
        if not any(method in profile.methods for profile in chosen):
            method_for(chosen[0], method)  # raises an error that names the method
    return [
        System(profile.name, method, exhaustive)
        for profile in chosen
        for method in [each for each in dict.fromkeys(methods) if each in profile.methods] or profile.methods[:1]
    ]


def read_labels(folder: Path, table: Path | None = None, label_column: str | None = None) -> Labels:
    pictures = scan(folder).pictures
    if not pictures:
        raise InvalidArgument(f"There are no pictures in {folder}.")
    labels = from_csv(table, folder.resolve(), pictures, label_column) if table else from_subfolders(pictures)
    labels.check()
    return labels


def evaluate(
    folder: Path,
    labels: Labels,
    systems: Sequence[System],
    protocol: Protocol,
    progress: Progress = no_progress,
) -> Report:
    """Index the folder in a temporary store, run every system on it, and remove the store."""
    with tempfile.TemporaryDirectory(prefix="regionseek-evaluate-") as scratch, regionseek.open(scratch) as store:
        profiles = dict.fromkeys(system.profile for system in systems)
        testbeds = {profile: Testbed(store, profile, twins=protocol.rank_judged) for profile in profiles}
        for testbed in testbeds.values():
            testbed.index(folder, labels, progress)
        labels.check()
        singletons = [label for label, images in sorted(labels.images_by_label.items()) if len(images) == 1]
        labels.note("Classes of one picture, perhaps misspelt, give no query", singletons)
        results = {}
        for system in systems:
            rounds = run_system(testbeds[system.profile], system, protocol, labels, progress)
            results[system.name] = [Round.of(number, each, protocol.cutoffs) for number, each in enumerate(rounds)]
    queries = len(labels.draw(protocol.queries, protocol.seed))
    return Report(len(labels.images), len(labels.images_by_label), queries, protocol, results, labels.notes)
