"""Retrieval quality on labelled sets: RegionSeek beside the usual whole-image systems. Prints a JSON line for each.

    python benchmarks/quality.py voc.tar logos.tar corel5k.tar [--systems regionseek dinov2 siglip2] [--exhaustive]

The systems `dinov2` and `siglip2` keep one vector of that model for each image. They need PyTorch, and are given their
best formula for each task. quality_tasks.py defines the tasks.
"""

import argparse
import json
from pathlib import Path

from labelled_sets import unpack
from quality_tasks import Labels, Scorer
from real_images import indexed, store_of

import regionseek
from regionseek_core.profiles.registry import DEFAULT_PROFILE

TASKS = {"voc": "object,pair,feedback,noisy,rounds,words,parts,history", "logos": "object"}
SYSTEMS = ("regionseek", "dinov2", "siglip2")
_SESSION_TASKS, _OURS_ALONE = ("feedback", "noisy", "rounds"), ("words", "parts", "history")


def ours(archive: Path, labels: Labels, tasks: str, profile: str, exhaustive: bool) -> dict[str, float]:
    with regionseek.open(store_of(archive)) as store:
        collection = indexed(archive, store, profile)
        collection.clear_log()
        return Scorer(collection, labels, exhaustive=exhaustive).run(tasks)


def usual(folder: Path, labels: Labels, tasks: str, model: str) -> dict[str, object]:
    from usual_system import FEEDBACKS, SEARCHES, UsualCollection, Vectors

    vectors, figures = Vectors(folder, model), {}
    for task in (each for each in tasks.split(",") if each not in _OURS_ALONE):
        formulas = FEEDBACKS if task in _SESSION_TASKS else SEARCHES
        runs = {formula: Scorer(UsualCollection(vectors, formula), labels).run(task) for formula in formulas}
        chosen = (min if task == "rounds" else max)(runs, key=lambda formula: runs[formula][task])
        figures |= runs[chosen] | {f"{task}_formula": chosen}
    figures.pop("tagging", None)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("archives", nargs="+", type=Path)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--profile", default=DEFAULT_PROFILE)
    parser.add_argument("--tasks", help="separated by commas; by default all that suit the set")
    parser.add_argument("--exhaustive", action="store_true")
    options = parser.parse_args()
    for archive in options.archives:
        (folder, objects), tasks = unpack(archive), options.tasks or TASKS.get(archive.stem, "whole")
        labels = Labels(objects)
        for system in options.systems:
            if system == "regionseek":
                figures = ours(archive, labels, tasks, options.profile, options.exhaustive)
            else:
                figures = usual(folder, labels, tasks, system)
            print(json.dumps({"set": archive.stem, "system": system} | figures), flush=True)


if __name__ == "__main__":
    main()
