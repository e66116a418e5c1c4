"""Calls on the coins, and the paths that their outcomes form."""

import math
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

from ._reals import Real


class RankWeights(Protocol):
    """A weight for each rank."""

    def __getitem__(self, rank: int, /) -> int: ...


class Toss(NamedTuple):
    """One call on the coins: what was asked, and its outcomes from the likeliest down.

    An outcome has probability weight / total. It has at least that if the toss `is_cut`, or if it
    has `chances`, and then the weights add up to less than the total.
    """

    call: tuple[str, object]
    outcomes: Sequence[Any]
    weights: RankWeights | None  # None when the outcomes are equally likely
    total: int
    chances: Sequence[Real] | None = None
    """The exact probabilities, if they are not rational."""
    is_cut: bool = False
    """It has infinitely many outcomes, or not all of them were found."""
    is_for_one_path: bool = False
    """It is a sub-sampler's law that may hold only on this dataset and after these tosses."""

    def weight(self, rank: int) -> int:
        """Return the weight of outcomes[rank]."""
        return 1 if self.weights is None else self.weights[rank]


class PathStep(NamedTuple):
    """The end of a path that gave `toss` its outcome of this `rank`. Paths share their starts."""

    before: "PathStep | None"
    toss: Toss
    rank: int
    numerator: int  # of the whole path's probability, from below and not in lowest terms
    denominator: int
    depth: int

    @staticmethod
    def after(before: "PathStep | None", toss: Toss, rank: int) -> "PathStep":
        """Return the path `before`, extended by one toss."""
        top, bottom, depth = before[3:] if before else (1, 1, 0)
        return PathStep(before, toss, rank, top * toss.weight(rank), bottom * toss.total, depth + 1)

    def sibling(self) -> "PathStep | None":
        """Return the path that ends in the next likeliest outcome instead, if there is one."""
        if self.toss.outcomes[self.rank + 1 : self.rank + 2]:
            return PathStep.after(self.before, self.toss, self.rank + 1)
        return None


def steps_back(path: PathStep | None) -> list[PathStep]:
    """Return the steps of a path, the last one first."""
    steps = []
    while path:
        steps.append(path)
        path = path.before
    return steps


def exact_chance(path: PathStep | None) -> Real:
    """Return the probability of a path on which no toss is cut."""
    steps = steps_back(path)
    plain = [step for step in steps if not step.toss.chances]
    top = math.prod(step.toss.weight(step.rank) for step in plain)
    chance = Real.of(Fraction(top, math.prod(step.toss.total for step in plain)))
    for step in steps:
        if step.toss.chances:
            chance *= step.toss.chances[step.rank]
    return chance


class PathRun(NamedTuple):
    """Where a run got to and, unless it was paused there, its output and the `identity` of that."""

    end: PathStep | None
    paused: bool
    output: Any
    key: Hashable
