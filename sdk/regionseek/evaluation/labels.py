"""The ground truth of an evaluation: each label's images, and the queries sampled from them."""

import random
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import NamedTuple

from regionseek_core.errors import InvalidArgument

_EXAMPLES = 3


class LabelledQuery(NamedTuple):
    image: str
    label: str


@dataclass
class Labels:
    images_by_label: dict[str, set[str]] = field(default_factory=dict)  # image ids
    notes: list[str] = field(default_factory=list)  # what was left out, and why

    @property
    def images(self) -> set[str]:
        return set().union(*self.images_by_label.values())

    def add(self, image: str, label: str) -> None:
        self.images_by_label.setdefault(label, set()).add(image)

    def note(self, what: str, examples: Collection[str]) -> None:
        if examples:
            shown = ", ".join([*examples][:_EXAMPLES]) + (", ..." if len(examples) > _EXAMPLES else "")
            self.notes.append(f"{what} ({len(examples):,}): {shown}")

    def leave_out(self, image_ids: Iterable[str]) -> None:
        gone = set(image_ids)
        self.images_by_label = {label: images - gone for label, images in self.images_by_label.items() if images - gone}

    def check(self) -> None:
        if len(self.images_by_label) < 2 or all(len(images) < 2 for images in self.images_by_label.values()):
            found = f"{len(self.images):,} labelled pictures in {len(self.images_by_label):,} classes"
            raise InvalidArgument(
                f"An evaluation needs two classes or more, one of them with two pictures or more; found {found}. "
                "Give a folder with a subfolder per class, or a CSV of files and labels with --labels."
            )

    def draw(self, count: int, seed: int) -> list[LabelledQuery]:
        """Sample queries evenly from the labels that have at least two pictures."""
        chance = random.Random(seed)
        groups = [
            [LabelledQuery(image, label) for image in chance.sample(sorted(images), len(images))]
            for label, images in sorted(self.images_by_label.items())
            if len(images) > 1
        ]
        chance.shuffle(groups)
        return [query for query in chain.from_iterable(zip_longest(*groups)) if query][:count]


def from_subfolders(pictures: Collection[str]) -> Labels:
    labels = Labels()
    for image in pictures:
        if "/" in image:
            labels.add(image, image.partition("/")[0])
    labels.note("Pictures in no subfolder are left out", [image for image in pictures if "/" not in image])
    return labels
