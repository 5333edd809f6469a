"""The systems that an evaluation compares, and its settings."""

from dataclasses import dataclass
from typing import NamedTuple

from regionseek_core import limits
from regionseek_core.errors import InvalidArgument


class System(NamedTuple):
    profile: str
    method: str
    exhaustive: bool = False

    @property
    def name(self) -> str:
        return f"{self.profile}/{self.method}" + (" (exhaustive)" if self.exhaustive else "")


@dataclass(frozen=True)
class Protocol:
    queries: int = 100
    rounds: int = 3  # of feedback, after the first search
    page: int = 20  # images judged in a round
    depth: int = 1_000  # hits measured in a round
    cutoffs: tuple[int, ...] = (10, 20, 50)  # the k of precision at k
    mistakes: float = 0.0  # the share of judgements that are wrong
    rank_judged: bool = False  # whether judged images are ranked again, as in the papers
    seed: int = 0

    def __post_init__(self) -> None:
        if self.queries < 1:
            raise InvalidArgument(f"queries must be 1 or more, not {self.queries}.")
        limits.check_range("depth", self.depth, 1, limits.MAX_OFFSET)
        limits.check_range("page", self.page, 1, min(self.depth, limits.MAX_JUDGEMENTS))
        limits.check_range(f"With a page of {self.page}, rounds", self.rounds, 0, limits.MAX_JUDGEMENTS // self.page)
        limits.check_range("mistakes", self.mistakes, 0, 1)
        for cutoff in self.cutoffs:
            limits.check_range(f"With a depth of {self.depth}, k", cutoff, 1, self.depth)
