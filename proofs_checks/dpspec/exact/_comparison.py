"""The worst loss over all neighbours, and the verdict that follows from it."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping
from fractions import Fraction

import attrs

from ._claim import ExactClaim
from ._domain import FiniteDomain, Positions
from ._exploration import Exploration
from ._loss import Loss, Ratio
from ._proof import Verdict, WorstCase


@attrs.define
class Comparison:
    """Bounds over the pairs compared so far. The upper ones hold only once it is `complete`."""

    claim: ExactClaim
    ratio_lower: Ratio = Fraction(1)
    ratio_upper: Ratio = Fraction(1)
    delta_lower: Fraction = Fraction(0)
    delta_upper: Fraction = Fraction(0)
    worst: WorstCase | None = None
    pairs: int = 0
    complete: bool = False

    @property
    def verdict(self) -> Verdict:
        """What the bounds decide."""
        if not self.claim.allows(self.ratio_lower):
            return "violation"
        return "proved" if self.complete and self.claim.allows(self.ratio_upper) else "undecided"

    @property
    def upper_bounds(self) -> tuple[Ratio, Fraction]:
        """Bounds on e^ε and on δ that hold for the whole domain."""
        return (self.ratio_upper, self.delta_upper) if self.complete else (math.inf, Fraction(1))

    def add(self, loss: Loss) -> int:
        """Take in one ordered pair. Return the size of its event if it is the worst yet, else 0."""
        delta, (low, high) = self.claim.privacy.delta, self.claim.ratio_bounds()
        self.delta_lower = max(self.delta_lower, loss.delta_lower(high))
        self.delta_upper = max(self.delta_upper, loss.delta_upper(low))
        self.ratio_upper = max(self.ratio_upper, loss.ratio_upper(delta))
        ratio, size = loss.ratio_lower(delta)
        if ratio <= self.ratio_lower:
            return 0
        self.ratio_lower = ratio
        return size


def compare(
    claim: ExactClaim,
    domain: FiniteDomain,
    explored: Mapping[Positions, Exploration],
    possible: Collection[Hashable] | None,
    out_of_time: Callable[[], bool],
) -> Comparison:
    """Compare the explored neighbours in both orders. It is complete if none was left out."""
    comparison = Comparison(claim)
    # Many datasets share one distribution, and each pair of distributions is compared once.
    numbers: dict[Hashable, int] = {}
    number = {
        dataset: numbers.setdefault((frozenset(law.masses.items()), law.scale), len(numbers))
        for dataset, law in ((dataset, each.law()) for dataset, each in explored.items())
    }
    seen: set[tuple[int, int]] = set()
    for dataset in explored:
        for neighbour in domain.neighbours(dataset):
            if out_of_time():
                return comparison
            if domain.stand_in(neighbour) not in explored:
                continue
            comparison.pairs += 1
            for pair in ((dataset, neighbour), (neighbour, dataset)):
                first, second = map(domain.stand_in, pair)
                if (number[first], number[second]) in seen:
                    continue
                seen.add((number[first], number[second]))
                loss = Loss(explored[first].law(), explored[second].law(), possible)
                if size := comparison.add(loss):
                    comparison.worst = _worst_case(domain, pair, explored[first], loss, size)
    comparison.complete = all(dataset in explored for dataset in domain.datasets())
    return comparison


def _worst_case(
    domain: FiniteDomain,
    pair: tuple[Positions, Positions],
    first: Exploration,
    loss: Loss,
    size: int,
) -> WorstCase:
    keys, at_least, at_most = loss.event(size)
    return WorstCase(
        first=domain.data(pair[0]),
        second=domain.data(pair[1]),
        event=[first.outputs[key] for key in keys if key in first.outputs],
        first_probability=at_least,
        second_probability=at_most,
    )
