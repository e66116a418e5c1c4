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
from ._renyi import enumerated_rho_above, enumerated_rho_below
from ._tails.argument import TailBounds


@attrs.define
class LossBounds:
    """Bounds over the pairs compared so far. The upper ones hold only once it is `complete`."""

    claim: ExactClaim
    ratio_lower: Ratio = Fraction(1)
    ratio_upper: Ratio = Fraction(1)
    delta_lower: Fraction = Fraction(0)
    delta_upper: Fraction = Fraction(0)
    rho_lower: Ratio = Fraction(0)
    rho_upper: Ratio = Fraction(0)
    order: float | None = None
    worst: WorstCase | None = None
    pairs: int = 0
    complete: bool = False
    tails: TailBounds = attrs.field(factory=TailBounds)

    @property
    def verdict(self) -> Verdict:
        """What the bounds decide."""
        if not self._allows(self.ratio_lower, self.rho_lower):
            return "violation"
        enumerated = self.complete and self._allows(self.ratio_upper, self.rho_upper)
        return "proved" if enumerated or self.tails.holds else "undecided"

    def _allows(self, ratio: Ratio, rho: Ratio) -> bool:
        return self.claim.allows(ratio) if self.claim.rho is None else rho <= self.claim.rho

    @property
    def upper_bounds(self) -> tuple[Ratio, Fraction, Ratio]:
        """Bounds on e^ε, on δ and on ρ that hold for the whole domain."""
        ratio: Ratio = math.inf
        rho: Ratio = math.inf
        delta = Fraction(1)
        if self.complete:
            ratio, delta, rho = self.ratio_upper, self.delta_upper, self.rho_upper
        tails = self.tails
        if tails.holds and self.claim.rho is None:
            ratio = min(ratio, self.claim.ratio_bounds()[1])
        return min(ratio, tails.ratio), min(delta, tails.delta), min(rho, tails.rho)

    def take(self, tails: TailBounds) -> None:
        """Add the bounds from symbolic execution."""
        self.tails, worst = tails, tails.worst
        if worst is None:
            return
        p, q = worst.first_probability, worst.second_probability
        if self.claim.rho is None and p / q > self.ratio_lower:
            self.ratio_lower, self.worst = p / q, worst
            self.delta_lower = max(self.delta_lower, p - self.claim.ratio_bounds()[1] * q)
        if self.claim.rho is not None and tails.rho_lower > self.rho_lower:
            self.rho_lower, self.order, self.worst = tails.rho_lower, 2.0, worst

    def add(self, loss: Loss) -> int:
        """Take in one ordered pair. Return the size of its event if it is the worst yet, else 0."""
        delta, (low, high) = self.claim.privacy.delta, self.claim.ratio_bounds()
        self.delta_lower = max(self.delta_lower, loss.delta_lower(high))
        self.delta_upper = max(self.delta_upper, loss.delta_upper(low))
        self.ratio_upper = max(self.ratio_upper, loss.ratio_upper(delta))
        ratio, size = loss.ratio_lower(delta)
        is_worst = ratio > self.ratio_lower
        self.ratio_lower = max(self.ratio_lower, ratio)
        if self.claim.rho is not None:
            is_worst = self._add_divergence(loss, self.claim.rho)
        return size if is_worst else 0

    def _add_divergence(self, loss: Loss, claimed: Fraction) -> bool:
        if self.rho_upper < math.inf:
            above = enumerated_rho_above(*loss.at_worst, known=self.rho_upper, claimed=claimed)
            self.rho_upper = max(self.rho_upper, above)
            if above <= self.rho_lower:
                return False
        below, order = enumerated_rho_below(*loss.found)
        if is_worst := below > self.rho_lower:
            self.rho_lower, self.order = below, order
        return is_worst


def compare(
    claim: ExactClaim,
    domain: FiniteDomain,
    explored: Mapping[Positions, Exploration],
    possible: Collection[Hashable] | None,
    out_of_time: Callable[[], bool],
) -> LossBounds:
    """Compare the explored neighbours in both orders. It is complete if none was left out."""
    comparison = LossBounds(claim)
    # Many datasets share one distribution, and each pair of distributions is compared once.
    numbers: dict[Hashable, int] = {}
    number = {
        each: numbers.setdefault((frozenset(law.masses.items()), law.scale), len(numbers))
        for each, law in ((each, each.law()) for each in dict.fromkeys(explored.values()))
    }
    seen: set[tuple[int, int]] = set()
    for dataset in explored:
        for neighbour in domain.neighbours(dataset):
            if out_of_time():
                return comparison
            if domain.representative(neighbour) not in explored:
                continue
            comparison.pairs += 1
            for pair in ((dataset, neighbour), (neighbour, dataset)):
                first, second = (explored[domain.representative(each)] for each in pair)
                if (number[first], number[second]) in seen:
                    continue
                seen.add((number[first], number[second]))
                loss = Loss(first.law(), second.law(), possible)
                if size := comparison.add(loss):
                    comparison.worst = _worst_case(domain, pair, first, loss, size)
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
    if (law := first.law()).leftover:  # Outputs far out in a tail would come first.
        keys.sort(key=lambda key: -law.masses.get(key, 0))
    return WorstCase(
        first=domain.data(pair[0]),
        second=domain.data(pair[1]),
        event=[first.outputs[key] for key in keys if key in first.outputs],
        first_probability=at_least,
        second_probability=at_most,
    )
