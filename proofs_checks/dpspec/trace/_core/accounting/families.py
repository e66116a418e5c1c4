"""The families of steps. A step is a row of parameters, and reveals more as any of them grows."""

import abc
import math
from functools import cached_property

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim

from . import pairs
from .costs import Floats
from .grid import Factors, chernoff
from .pairs import FinitePair
from .summary import AdditiveBounds, of_pure, pure_mu

TINY = math.ulp(0.0)
# A step is discretised once but its grid is rounded many times, so cells can be coarser.
_POINTS_PER_CELL, _MIN_CELLS = 8, 256
# The most points of the curve that stands in for Rényi divergences.
_MAX_CURVE_POINTS = 1024
# Beyond this many distinct choices per group, the least revealing are bounded together.
_CHOICES_PER_GROUP = 16
# Above this deviation, the sum of a discrete Gaussian's weights is the same about any centre, to
# the floats' precision. Below it, this many integers on each side make up that sum.
_SMALL_DEVIATION, _SMALL_DEVIATION_TERMS = 1.5, 16


@attrs.frozen
class Resolution:
    """How finely to discretise the steps, and whether for an upper bound (`above`) or a lower.

    Grids have about `points` points. A continuous step is cut into `cells`, with tails of
    exp(`log_tail`) left over, and the steps of a family are merged into `groups`.
    """

    points: int
    groups: int
    log_tail: float
    above: bool

    @property
    def cells(self) -> int:
        return max(min(self.points, _MIN_CELLS), self.points // _POINTS_PER_CELL)


class StepFamily(abc.ABC):
    """Equal families are interchangeable, and can be hashed."""

    symmetric = True

    def size(self, groups: int) -> int:
        """Return about how many factors one step has."""
        return 1

    def merging_error(self, groups: int) -> float:
        """Estimate the relative error in one step's variance from merging into `groups`."""
        return 0.0

    @abc.abstractmethod
    def summary(self, rows: Floats) -> AdditiveBounds:
        """Return the summary of all these steps together."""

    @abc.abstractmethod
    def factors(self, row: Floats, resolution: Resolution) -> Factors:
        """Return finite pairs, with counts, whose product stands in for one step."""

    @abc.abstractmethod
    def cumulants(self, row: Floats, powers: Floats, resolution: Resolution) -> Floats:
        """Return λ times the Rényi divergence of order 1 + λ: a row for each direction, or one."""


@attrs.frozen
class Gaussians(StepFamily):
    """Rows of (shift,)."""

    def summary(self, rows: Floats) -> AdditiveBounds:
        squares = float(np.square(rows).sum())
        return AdditiveBounds(
            gaussian=squares, rho=squares / 2, mu_squared=squares, variance=squares
        )

    def factors(self, row: Floats, resolution: Resolution) -> Factors:
        return [
            (pairs.gaussian(row[0], resolution.cells, resolution.log_tail, resolution.above), 1)
        ]

    def cumulants(self, row: Floats, powers: Floats, resolution: Resolution) -> Floats:
        return np.asarray(powers * (1 + powers) * row[0] ** 2 / 2)


@attrs.frozen
class Laplaces(StepFamily):
    """Rows of (shift,)."""

    def summary(self, rows: Floats) -> AdditiveBounds:
        return of_pure(rows[:, 0])

    def factors(self, row: Floats, resolution: Resolution) -> Factors:
        return [(pairs.laplace(row[0], resolution.cells, resolution.above), 1)]

    def cumulants(self, row: Floats, powers: Floats, resolution: Resolution) -> Floats:
        """Mironov (2017), Proposition 6."""
        odd = 2 * powers + 1
        return np.asarray(powers * row[0] + np.log1p(powers / odd * np.expm1(-odd * row[0])))


@attrs.frozen
class DiscreteLaplaces(StepFamily):
    """Rows of (shift, decay). With a shift of 1 this is randomised response."""

    def summary(self, rows: Floats) -> AdditiveBounds:
        return of_pure(rows[:, 0] * rows[:, 1])

    def factors(self, row: Floats, resolution: Resolution) -> Factors:
        return [(pairs.discrete_laplace(row[0], row[1], resolution.cells, resolution.above), 1)]

    def cumulants(self, row: Floats, powers: Floats, resolution: Resolution) -> Floats:
        shift, decay = row
        steep, largest = (2 * powers + 1) * decay, shift * decay
        # How far the outcomes between and beyond the two centres fall short of the largest loss.
        between = math.exp(-decay) * -math.expm1(decay - largest)
        kept = np.exp(-steep) * np.expm1(-steep * (shift - 1)) / np.expm1(-steep)
        beyond = math.exp(-largest) * -np.expm1(-2 * powers * largest)
        lack = (between + math.expm1(-decay) * kept + beyond) / (1 + math.exp(-decay))
        return np.asarray(powers * largest + np.log1p(-lack))


@attrs.frozen
class DiscreteGaussians(StepFamily):
    """Rows of (shift,). The deviation is no parameter, since δ need not fall as it grows.

    Its ρ is the continuous Gaussian's, but its δ at an ε may be larger or smaller.
    """

    deviation: float

    def summary(self, rows: Floats) -> AdditiveBounds:
        rho = float(np.square(rows / self.deviation).sum()) / 2
        return AdditiveBounds(concentrated=rho, rho=rho, mu_squared=math.inf, variance=2 * rho)

    def factors(self, row: Floats, resolution: Resolution) -> Factors:
        how = resolution.cells, resolution.log_tail, resolution.above
        return [(pairs.discrete_gaussian(row[0], self.deviation, *how), 1)]

    def cumulants(self, row: Floats, powers: Floats, resolution: Resolution) -> Floats:
        """Completing the square gives the continuous figure, and a sum about another centre."""
        continuous = powers * (1 + powers) * (row[0] / self.deviation) ** 2 / 2
        if self.deviation > _SMALL_DEVIATION:
            return np.asarray(continuous)
        # The weights' sum is smaller about a centre that lies between the integers.
        centres = np.append(powers * row[0] % 1, 0.0)[:, None]
        z = np.arange(-_SMALL_DEVIATION_TERMS, _SMALL_DEVIATION_TERMS + 1)
        sums = np.logaddexp.reduce(-np.square((z - centres) / self.deviation) / 2, axis=1)
        return np.asarray(continuous + sums[:-1] - sums[-1])


@attrs.frozen(slots=False, cache_hash=True)
class Choices(StepFamily):
    """Independent choices, given whole, so that a row has no parameters."""

    symmetric = False

    first: Floats = attrs.field(eq=np.ndarray.tobytes)
    second: Floats = attrs.field(eq=np.ndarray.tobytes)
    width: int
    times: int

    @cached_property
    def _extremes(self) -> tuple[Floats, Floats]:
        """The largest finite loss of each choice, in each direction."""
        shared = (self.first > -math.inf) & (self.second > -math.inf)
        losses = np.where(shared, self.first - self.second, 0.0)
        return np.maximum(losses.max(axis=1), 0.0), np.maximum(-losses.min(axis=1), 0.0)

    @cached_property
    def _leak_chances(self) -> Floats:
        """The chance of an infinite loss in each choice, in the worse direction."""
        chances = [
            np.where((a > -math.inf) & (b == -math.inf), np.exp(a) + TINY, 0.0).sum(axis=1)
            for a, b in ((self.first, self.second), (self.second, self.first))
        ]
        return np.asarray(np.maximum(*chances))

    @cached_property
    def _distinct(self) -> list[tuple[FinitePair, int, float]]:
        """Each distinct choice with its count and its largest loss, by falling loss."""
        both = np.hstack([self.first, self.second])
        _, index, counts = np.unique(both, axis=0, return_index=True, return_counts=True)
        largest = np.where(self._leak_chances > 0, math.inf, np.maximum(*self._extremes))[index]
        return [
            (FinitePair(self.first[i], self.second[i]), int(count) * self.times, float(loss))
            for loss, i, count in sorted(zip(largest, index, counts, strict=True), reverse=True)
        ]

    def size(self, groups: int) -> int:
        return min(len(self._distinct), _CHOICES_PER_GROUP * groups)

    def merging_error(self, groups: int) -> float:
        return 1 - self.size(groups) / len(self._distinct)

    def summary(self, rows: Floats) -> AdditiveBounds:
        forward, backward = self._extremes
        largest, leak_chance = np.maximum(forward, backward), float(self._leak_chances.sum())
        # A loss within a range of r is r²/8-zCDP (Cesar and Rogers, 2021).
        variance = float(np.square(forward + backward).sum()) / 4
        rho, mu_squared = variance / 2, float(np.square(pure_mu(largest)).sum())
        if leak_chance:
            rho = mu_squared = math.inf
        sums = float(forward.sum()), float(backward.sum())
        one = AdditiveBounds(
            *sums, leak_chance=leak_chance, rho=rho, mu_squared=mu_squared, variance=variance
        )
        return one.times(self.times * len(rows))

    def factors(self, row: Floats, resolution: Resolution) -> Factors:
        room = _CHOICES_PER_GROUP * resolution.groups
        kept = [c for i, c in enumerate(self._distinct) if i < room or c[2] == math.inf]
        factors, rest = [(pair, count) for pair, count, _ in kept], self._distinct[len(kept) :]
        if resolution.above:
            for start in range(0, len(rest), size := len(rest) // resolution.groups + 1):
                count = sum(count for _, count, _ in rest[start : start + size])
                factors.append((pairs.discrete_laplace(1, rest[start][2], 1, True), count))
        return factors

    def cumulants(self, row: Floats, powers: Floats, resolution: Resolution) -> Floats:
        total = np.zeros((2, len(powers)))
        for pair, count in self.factors(row, resolution):
            total += count * np.array([pair.cumulants(powers), pair.swapped().cumulants(powers)])
        return total


@attrs.frozen(slots=False)
class Curves(StepFamily):
    """Steps that are (ε, δ)-DP at each of `points`, and may be as revealing as that allows."""

    points: tuple[tuple[float, float], ...]

    @cached_property
    def _pair(self) -> FinitePair:
        return pairs.from_curve(*np.array(self.points).T)

    def summary(self, rows: Floats) -> AdditiveBounds:
        delta, epsilon = min((delta, epsilon) for epsilon, delta in self.points)
        one = of_pure(np.array([epsilon]))
        if delta:
            one = one._replace(leak_chance=delta, rho=math.inf, mu_squared=math.inf)
        return one.times(len(rows))

    def factors(self, row: Floats, resolution: Resolution) -> Factors:
        return [(self._pair, 1)]

    def cumulants(self, row: Floats, powers: Floats, resolution: Resolution) -> Floats:
        return self._pair.cumulants(powers)


@attrs.frozen
class Revelations(StepFamily):
    """Rows of (δ,): steps that are (0, δ)-DP."""

    def summary(self, rows: Floats) -> AdditiveBounds:
        return AdditiveBounds(leak_chance=float(rows.sum()), rho=math.inf, mu_squared=math.inf)

    def factors(self, row: Floats, resolution: Resolution) -> Factors:
        logs = [np.log1p(-row[0]), np.log(row[0]), -math.inf]
        return [(FinitePair(np.array(logs), np.array(logs)[[0, 2, 1]]), 1)]

    def cumulants(self, row: Floats, powers: Floats, resolution: Resolution) -> Floats:
        return np.full(len(powers), math.inf)


@attrs.frozen
class Divergences(StepFamily):
    """Steps with a claim of zCDP or Rényi DP, at a group distance.

    Their divergences are charged in full. No one pair is the worst for such a claim, so in ε and μ
    the bounds stay apart: the lower one is that of the largest Gaussian that meets the claim.
    """

    claim: PrivacyClaim
    distance: int

    def _bounds(self, powers: Floats) -> Floats:
        """Return what the claim gives for the divergence of each order 1 + λ."""
        if self.claim.rho is not None:
            return self.claim.rho * self.distance**2 * (1 + powers)
        orders, divergences = np.array(self.claim.renyi).T
        for _ in range((self.distance - 1).bit_length()):
            # Twice the distance, at half the order (Mironov, 2017, Proposition 2).
            orders, divergences = orders[orders >= 4] / 2, 3 * divergences[orders >= 4]
        holds = orders - 1 >= powers[:, None]
        return np.asarray(np.where(holds, divergences, math.inf).min(axis=1, initial=math.inf))

    @property
    def _rho(self) -> float:
        """The ρ of the largest Gaussian that meets the claim."""
        slopes = [divergence / order for order, divergence in self.claim.renyi]
        return min(slopes, default=self.claim.rho or 0.0) * self.distance**2

    def summary(self, rows: Floats) -> AdditiveBounds:
        rho = math.inf if self.claim.rho is None else self._rho
        one = AdditiveBounds(concentrated=rho, rho=rho, mu_squared=math.inf, variance=2 * self._rho)
        return one.times(len(rows))

    def factors(self, row: Floats, resolution: Resolution) -> Factors:
        if not resolution.above:
            return Gaussians().factors(np.array([math.sqrt(2 * self._rho)]), resolution)
        count = min(resolution.cells, _MAX_CURVE_POINTS)
        log_deltas = resolution.log_tail * np.linspace(0, 1, count)[1:] ** 2
        powers = np.append(np.geomspace(1e-3, 1e7, count), [a - 1 for a, _ in self.claim.renyi])
        cumulants = self.cumulants(row, powers, resolution)
        epsilons = np.array([chernoff(cumulants, powers, log).min() for log in log_deltas])
        # The point (0, 1) holds of every pair, and stands for the claim where it says nothing.
        known = np.isfinite(epsilons)
        points = np.append(np.maximum(epsilons[known], 0), 0), np.append(log_deltas[known], 0)
        return [(pairs.from_curve(points[0], np.exp(points[1])), 1)]

    def cumulants(self, row: Floats, powers: Floats, resolution: Resolution) -> Floats:
        return powers * self._bounds(powers)
