"""Counts an optimiser's evaluations of the summed distance, and reports them as progress."""

from collections.abc import Callable
from dataclasses import dataclass

from regionseek_core.codebook.partition import Partition
from regionseek_core.features import Floats

Progress = Callable[[float], None]
"""A callback that receives the finished share of the work. It may raise an exception to cancel the rest."""


@dataclass
class Budget:
    points: Floats
    evaluations: int
    progress: Progress
    reserved: int = 0  # evaluations that are kept for the final refinement
    spent: int = 0

    @property
    def left(self) -> int:
        return self.evaluations - self.reserved - self.spent

    def evaluate(self, centres: Floats, similar: Partition | None = None) -> Partition:
        """Assign the points to `centres`, which counts as one evaluation.

        It is quicker when given a `similar` partition, most of whose centres are the same and in the same order.
        """
        partition = similar.moved(centres) if similar else Partition.around(centres, self.points)
        self.spent += 1
        self.progress(min(1.0, self.spent / self.evaluations))
        return partition
