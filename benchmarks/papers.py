"""The three papers' comparisons, through the public API.

    python benchmarks/papers.py corel1k.tar corel5k.tar                      # every comparison
    python benchmarks/papers.py corel1k.tar --parts drm prediction           # some of them
    python benchmarks/papers.py corel1k.tar corel5k.tar --parts speed        # the speed goals, on a quiet machine

Each archive holds images/ and labels.json. The figures are printed as JSON, progress on standard error.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean

import mga
import numpy as np
import papers_speed
from labelled_sets import unpack

import regionseek
from regionseek.cli.output import progress
from regionseek.evaluation import measures
from regionseek.evaluation.experiment import Outcome, Round, run_system
from regionseek.evaluation.labels import LabelledQuery, Labels
from regionseek.evaluation.protocol import Protocol, System
from regionseek.evaluation.simulation import simulate_session
from regionseek.evaluation.testbed import Testbed

DRM = Protocol(queries=160, rounds=3, page=50, depth=100, cutoffs=(100,), rank_judged=True)
FIRM = Protocol(queries=160, rounds=4, page=30, depth=30, cutoffs=(30,), rank_judged=True)
IRURF = Protocol(queries=100, rounds=1, page=100, cutoffs=(100,), rank_judged=True)
LOGGED_SESSIONS, TARGETS, MAX_ROUNDS = 200, 100, 8  # together they fill DRM's log of 300


class Dataset:
    def __init__(self, archive: Path, scratch: Path, store: regionseek.Store) -> None:
        (self.folder, objects), self.labels = unpack(archive, scratch, keep_names=True), Labels()
        for image, found in objects.items():
            self.labels.add(image, found[0]["label"])
        self.testbed = cache(lambda profile: self._index(store, profile))

    def _index(self, store: regionseek.Store, profile: str) -> Testbed:
        testbed = Testbed(store, profile, twins=True)
        testbed.index(self.folder, self.labels, progress)
        return testbed

    def run(self, system: System, protocol: Protocol) -> list[Sequence[Outcome]]:
        return run_system(self.testbed(system.profile), system, protocol, self.labels, progress)


def compare(data: Dataset, systems: Sequence[System], protocol: Protocol) -> dict:
    """Precision at the paper's cutoff by round, with the judged images ranked again as in the papers.

    `new` is the precision of each page when they are not, so that learning them by heart earns nothing. Each
    `lead` is that of the first system over this one after the last round, with its standard error over queries.
    """

    def precisions(rounds: list[Sequence[Outcome]], k: int) -> np.ndarray:
        return np.array([[measures.precision_at(outcome.hits, k) for outcome in each] for each in rounds])

    def lead(gaps: np.ndarray) -> list[float]:
        return [gaps.mean(), gaps.std(ddof=1) / len(gaps) ** 0.5]

    figures, first = {}, None
    for system in systems:
        rounds = data.run(system, protocol)
        again = precisions(rounds, protocol.cutoffs[0])
        new = precisions(data.run(system, replace(protocol, rank_judged=False)), protocol.page)
        first = first or (again, new)
        figures[system.name] = {
            "precision": again.mean(axis=1).tolist(),
            "lead": lead(first[0][-1] - again[-1]),
            "new": new.mean(axis=1).tolist(),
            "new after feedback": new[1:].mean(),
            "lead on new": lead((first[1] - new)[1:].mean(axis=0)),
        }
        if protocol is FIRM:
            figures[system.name]["anmrr"] = [fmean(page_nmrr(outcome.hits) for outcome in each) for each in rounds]
    return figures


def page_nmrr(found: np.ndarray) -> float:
    """FIRM's Eq. 9: only the relevant images on the page count. A page without one scores 1."""
    ranks = np.flatnonzero(found) + 1
    best = (1 + len(ranks)) / 2
    return (ranks.mean() - best) / (len(found) + 1 - best) if len(ranks) else 1.0


def drm(data: Dataset) -> dict:
    return compare(data, [System("classic-drm", method) for method in ("drm", "srm", "global")], DRM)


def firm(data: Dataset) -> dict:
    systems = [System("classic-firm", method) for method in ("firm", "irm", "drm")]
    return compare(data, [*systems, System("classic-firm", "firm", exhaustive=True)], FIRM)


def irurf(data: Dataset) -> dict:
    rounds = data.run(System("classic-irurf", "irurf"), replace(IRURF, depth=len(data.labels.images)))
    return {f"round {number}": Round.of(number, each, ()).precision_by_recall for number, each in enumerate(rounds)}


def prediction(data: Dataset) -> dict:
    """DRM's Table 4: the rounds of feedback until one chosen image of the query's class is shown.

    Suggestions put twice as many images before the user, so a page of twice the hits is the control.
    """
    testbed, labels, chance = data.testbed("classic-drm"), data.labels, random.Random(0)
    system, protocol = System("classic-drm", "drm"), replace(DRM, rank_judged=False)
    queries = labels.draw(TARGETS + LOGGED_SESSIONS, seed=0)
    targets = {
        query: chance.choice(sorted(labels.images_by_label[query.label] - {query.image})) for query in queries[:TARGETS]
    }

    def log(query: LabelledQuery) -> None:
        *_, last = simulate_session(testbed, system, protocol, query, labels.images_by_label[query.label])
        last.session.finish()

    def rounds_needed(query: LabelledQuery) -> dict[str, int]:
        needed = dict.fromkeys(("hits", "hits and suggestions", "twice the hits"), MAX_ROUNDS)
        turns = simulate_session(
            testbed, system, replace(protocol, rounds=MAX_ROUNDS - 1), query, labels.images_by_label[query.label]
        )
        for done, (session, hits, _) in enumerate(turns):
            page, suggested = hits[: DRM.page], [testbed.picture_of(hit.id) for hit in session.suggestions[: DRM.page]]
            for view, shown in zip(needed, (page, page + suggested, hits[: 2 * DRM.page]), strict=True):
                needed[view] = min(needed[view], done if targets[query] in shown else MAX_ROUNDS)
            if targets[query] in page:
                break
        return needed

    figures = {}
    for name, logged in (("log of other queries", queries[TARGETS:]), ("log with the same queries", queries[:TARGETS])):
        for query in logged:
            log(query)
        needed = [*map(rounds_needed, targets)]
        figures[name] = {view: fmean(each[view] for each in needed) for view in needed[0]}
    testbed.collection.clear_log()
    return figures


COMPARISONS = {"drm": drm, "firm": firm, "irurf": irurf, "prediction": prediction}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("archives", type=Path, nargs="+")
    parser.add_argument("--parts", nargs="+", choices=[*COMPARISONS, "mga", "speed"], default=[*COMPARISONS, "mga"])
    args = parser.parse_args()
    figures, folders = {}, []
    with tempfile.TemporaryDirectory() as scratch:
        for archive in args.archives:
            home = Path(scratch, archive.stem)
            with regionseek.open(home / "store") as store:
                data = Dataset(archive, home, store)
                for part in [part for part in COMPARISONS if part in args.parts]:
                    figures.setdefault(archive.stem, {})[part] = COMPARISONS[part](data)
            folders.append(data.folder)
        if "speed" in args.parts:
            figures["speed"] = papers_speed.measure(folders, Path(scratch))
    if "mga" in args.parts:
        regions = mga.embed(args.archives, "classic-firm", mga.PAPER_REGIONS).regions
        figures["mga"] = mga.compare(regions[: mga.PAPER_REGIONS])
    print(json.dumps(json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 3)), indent=2))


if __name__ == "__main__":
    main()
