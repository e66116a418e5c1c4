"""A composition of steps, stored as rows of parameters by family. Similar rows can be merged."""

import heapq
import math
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce

import attrs
import numpy as np

from . import costs, pairs
from .costs import Cost, Floats
from .families import (
    TINY,
    Choices,
    Curves,
    DiscreteGaussians,
    DiscreteLaplaces,
    Divergences,
    Gaussians,
    Laplaces,
    Resolution,
    Revelations,
    StepFamily,
)
from .grid import Factors, product_pair
from .replaced import amplified, largest_loss, on_a_line
from .summary import AdditiveBounds, pure_mu

# A step that gives the data away.
_REVEALING = Curves(((0.0, 1.0),))
# Squares of shifts beyond these would leave the floats' range.
_MIN_SHIFT, _MAX_SHIFT = 1e-100, 1e100
# Rows that differ by less than this share are not worth a group of their own.
_SAME = 1e-9
# A wider discrete Gaussian has the ε of a continuous one, to well within a claim's rounding.
_SMOOTH_DEVIATION = 2000.0
# The steps under one sampling are convolved without an FFT, which takes the square of this.
_MAX_INNER_POINTS = 2048
# The trapezoid rule over a normal density: its deviations, its step and its most points.
_REACH, _STEP, _MAX_NODES = 10.0, 0.4, 20_000

_NO_PARAMETERS = np.empty((1, 0))
_COARSEST = Resolution(points=4, groups=1, log_tail=-10.0, above=False)


@attrs.frozen(eq=False)
class RowGroup:
    """`count` steps of one family, whose rows lie between `low` and `high`."""

    family: StepFamily
    low: Floats
    high: Floats
    count: int

    def row(self, above: bool) -> Floats:
        return self.high if above else self.low


@attrs.frozen(eq=False, slots=False)
class Product:
    """Independent steps: for each family, its rows, with the most revealing first."""

    rows: dict[StepFamily, Floats]
    _groups: dict[int, list[RowGroup]] = attrs.field(factory=dict, init=False)

    @classmethod
    def of(cls, steps: Iterable[Cost]) -> "Product":
        blocks: dict[StepFamily, list[Floats]] = {}
        for step in steps:
            for family, rows in _blocks(step):
                if len(rows):
                    blocks.setdefault(family, []).append(rows)
        return cls({family: _tidy(family, np.concatenate(rows)) for family, rows in blocks.items()})

    @cached_property
    def summary(self) -> AdditiveBounds:
        return reduce(
            AdditiveBounds.plus,
            (f.summary(rows) for f, rows in self.rows.items()),
            AdditiveBounds(),
        )

    @property
    def is_gaussian(self) -> bool:
        return all(isinstance(family, Gaussians) for family in self.rows)

    @property
    def directions(self) -> tuple[int, ...]:
        """0 is P against Q, and 1 is Q against P, which is the worse one under sampling."""
        return (1,) if all(family.symmetric for family in self.rows) else (1, 0)

    def covers(self, other: "Product") -> bool:
        """Whether each step of `other` has one of its own here that reveals at least as much."""
        return all(
            len(own := self.rows.get(family, rows[:0])) >= len(rows)
            and bool((own[: len(rows)] >= rows).all())
            for family, rows in other.rows.items()
        )

    def joined(self, other: "Product") -> "Product":
        """Return a product that covers both."""
        joined = dict(self.rows)
        for family, rows in other.rows.items():
            short, long = sorted((rows, joined.get(family, rows)), key=len)
            joined[family] = np.vstack([np.maximum(short, long[: len(short)]), long[len(short) :]])
        return Product(joined)

    def levelled(self) -> "Product":
        """Return a product that covers this one, in which the steps of a family are all alike."""
        return Product({f: np.tile(r.max(axis=0), (len(r), 1)) for f, r in self.rows.items()})

    def groups(self, most: int) -> list[RowGroup]:
        if most not in self._groups:
            self._groups[most] = [
                g for f, rows in self.rows.items() for g in _groups(f, rows, most)
            ]
        return self._groups[most]

    def merging_error(self, most: int) -> float:
        """Estimate the relative error in the variance from merging into `most` groups."""
        groups = self.groups(most)
        low, high = (
            sum(g.count * g.family.summary(g.row(above)[None]).variance for g in groups)
            for above in (False, True)
        )
        return max(1 - low / high if high else 0.0, *(g.family.merging_error(most) for g in groups))

    def factors(self, resolution: Resolution) -> Factors:
        return [
            (pair, count * group.count)
            for group in self.groups(resolution.groups)
            for pair, count in group.family.factors(group.row(resolution.above), resolution)
        ]

    def cumulants(self, powers: Floats, resolution: Resolution) -> Floats:
        """Return bounds on λ times the Rényi divergence of order 1 + λ, a row each direction."""
        total = np.zeros((2, len(powers)))
        for g in self.groups(resolution.groups):
            total += g.count * g.family.cumulants(g.row(resolution.above), powers, resolution)
        return total


def _tidy(family: StepFamily, rows: Floats) -> Floats:
    if isinstance(family, Gaussians):
        return np.array([[np.linalg.norm(rows)]])
    return rows[np.lexsort(-rows.T[::-1])] if rows.size > rows.shape[1] else rows


def _groups(family: StepFamily, rows: Floats, most: int) -> list[RowGroup]:
    """Split the group with the largest merging error, until there are `most` groups."""

    def entry(members: Floats, number: int) -> tuple[float, int, Floats, RowGroup]:
        group = RowGroup(family, members.min(axis=0), members.max(axis=0), len(members))
        ratios = (group.low + TINY) / (group.high + TINY)
        if ratios.min(initial=1.0) > 1 - _SAME:
            return 0.0, number, members, group
        variance = family.summary(group.high[None]).variance
        return -TINY - len(members) * variance * (1 - ratios.prod() ** 2), number, members, group

    heap = [entry(rows, 0)]
    while len(heap) < most and heap[0][0] < 0:
        _, number, members, group = heapq.heappop(heap)
        column = np.argmin((group.low + TINY) / (group.high + TINY))
        small = members[:, column] <= (group.low[column] + group.high[column]) / 2
        heapq.heappush(heap, entry(members[small], number))
        heapq.heappush(heap, entry(members[~small], len(heap)))
    return [group for *_, group in heap]


def _blocks(step: Cost) -> Iterator[tuple[StepFamily, Floats]]:
    """Yield the rows of a step that reveal something. A NaN counts as revealing everything."""
    match step:
        case costs.Gaussian(shift):
            yield from _moved(Gaussians(), np.array([[shift]], dtype=float))
        case costs.Laplace(shifts):
            yield from _moved(Laplaces(), np.asarray(shifts, dtype=float).reshape(-1, 1))
        case costs.DiscreteLaplace(shifts, decays):
            rows = np.stack(np.broadcast_arrays(np.ceil(np.abs(shifts)), decays), axis=-1)
            yield from _moved(DiscreteLaplaces(), rows.astype(float).reshape(-1, 2))
        case costs.DiscreteGaussian():
            yield from _discrete_gaussians(step)
        case costs.Choice():
            yield from _chosen(step)
        case costs.Declared():
            yield from _declared(step)
        case costs.Revealing(chance):
            yield (
                (Revelations(), np.array([[chance]]))
                if chance < 1
                else (_REVEALING, _NO_PARAMETERS)
            )
        case costs.Sampled():
            yield from _sampled(step)
        case costs.Replaced():
            yield from _replaced(step)


def _moved(family: StepFamily, rows: Floats) -> Iterator[tuple[StepFamily, Floats]]:
    rows = np.abs(rows[(rows != 0).all(axis=1)])
    if rows.max(initial=0.0) <= _MAX_SHIFT:
        yield family, np.maximum(rows, _MIN_SHIFT)
    else:
        yield _REVEALING, _NO_PARAMETERS


def _discrete_gaussians(step: costs.DiscreteGaussian) -> Iterator[tuple[StepFamily, Floats]]:
    shifts, deviations = np.broadcast_arrays(np.ceil(np.abs(step.shifts)), step.deviations)
    for deviation in map(float, np.unique(deviations)):
        rows = shifts[deviations == deviation].astype(float).reshape(-1, 1)
        if deviation > _SMOOTH_DEVIATION:
            yield from _moved(Gaussians(), rows / deviation)
        else:
            yield from _moved(DiscreteGaussians(deviation), rows)


def _chosen(step: costs.Choice) -> Iterator[tuple[StepFamily, Floats]]:
    first, second = (np.atleast_2d(np.asarray(a, dtype=float)) for a in (step.first, step.second))
    moved = (first != second).any(axis=1)
    if step.times and moved.any():
        sound = (first < math.inf).all() and (second < math.inf).all()
        family = Choices(first[moved], second[moved], first.shape[1], step.times)
        yield family if sound else _REVEALING, _NO_PARAMETERS


def _declared(step: costs.Declared) -> Iterator[tuple[StepFamily, Floats]]:
    claim, distance = step.claim, step.distance
    if distance == 0:
        return
    if claim.mu is not None:
        yield from _blocks(costs.Gaussian(claim.mu * distance))
    elif claim.rho is not None or claim.renyi:
        if claim.rho != 0 and all(divergence for _, divergence in claim.renyi):
            yield Divergences(claim, distance), _NO_PARAMETERS
    elif claim.epsilon is not None and claim.delta == 0:
        # The worst case for a group: its curve is that of ε-DP, applied `distance` times.
        yield from _moved(DiscreteLaplaces(), np.array([[distance, claim.epsilon]], dtype=float))
    else:
        points = claim.curve or ((claim.epsilon or 0.0, claim.delta),)
        yield Curves(tuple(for_group(*point, distance) for point in points)), _NO_PARAMETERS


def for_group(epsilon: float, delta: float, size: int) -> tuple[float, float]:
    """Return (kε, δ (1 + e^ε + ... + e^((k - 1) ε))), the usual group privacy for k = `size`."""
    terms = math.expm1(-size * epsilon) / math.expm1(-epsilon) if epsilon else size
    grown = float(delta * terms * np.exp((size - 1) * epsilon)) if delta else 0.0
    return size * epsilon, min(grown, 1.0)


def _sampled(step: costs.Sampled) -> Iterator[tuple[StepFamily, Floats]]:
    if step.rate == 0:
        return
    shifts = [cost.shift for cost in step.costs if isinstance(cost, costs.Gaussian)]
    # A run of DP-SGD has thousands of these, so they have a fast path.
    plain = step.rate < 1 and len(shifts) == len(step.costs)
    if plain and _MIN_SHIFT <= (shift := math.hypot(*shifts)) <= _MAX_SHIFT:
        yield _SAMPLED_GAUSSIANS, np.array([[step.rate, shift]])
        return
    inner = Product.of(step.costs).rows
    if not step.rate < 1:
        yield from inner.items()
    elif inner:
        family = Samples(tuple((f, len(rows), rows.shape[1]) for f, rows in inner.items()))
        row = np.concatenate([[step.rate], *(rows.ravel() for rows in inner.values())])
        yield _SAMPLED_GAUSSIANS if family.shapes == _ONE_GAUSSIAN else family, row[None]


def _replaced(step: costs.Replaced) -> Iterator[tuple[StepFamily, Floats]]:
    if step.rate == 0 or not step.between:
        return
    if step.rate < 1 and (line := on_a_line(step)):
        yield line
    elif step.rate < 1 and (loss := _largest_replaced_loss(step)) < math.inf:
        yield from _moved(DiscreteLaplaces(), np.array([[1.0, loss]]))
    else:
        yield from Product.of(step.between).rows.items()


def _largest_replaced_loss(step: costs.Replaced) -> float:
    losses = [Product.of(side).summary.largest for side in (step.first, step.second, step.between)]
    return largest_loss(step.rate, *losses) if max(losses) < math.inf else math.inf


@np.errstate(all="ignore")
def is_amplified(step: costs.Replaced) -> bool:
    """Whether the sampling earns any credit for steps of these kinds."""
    return step.rate in (0, 1) or bool(on_a_line(step)) or _largest_replaced_loss(step) < math.inf


def _sampled_variance(rate: Floats | float, variance: Floats | float) -> float:
    """Return the sum of the Rényi divergences of order 2, if the steps were Gaussian."""
    return float(amplified(np.square(rate), variance).sum())


@attrs.frozen
class Samples(StepFamily):
    """Rows of the rate, and then the rows of each inner family, whose sizes are in `shapes`."""

    symmetric = False

    shapes: tuple[tuple[StepFamily, int, int], ...]

    def _inner(self, row: Floats) -> Product:
        rows, start = {}, 1
        for family, count, width in self.shapes:
            rows[family] = row[start : start + count * width].reshape(count, width)
            start += count * width
        return Product(rows)

    def summary(self, rows: Floats) -> AdditiveBounds:
        distinct, counts = np.unique(rows, axis=0, return_counts=True)
        parts = (self._summary(row).times(int(n)) for row, n in zip(distinct, counts, strict=True))
        return reduce(AdditiveBounds.plus, parts)

    def _summary(self, row: Floats) -> AdditiveBounds:
        rate, inner = row[0], self._inner(row).summary
        variance = _sampled_variance(rate, inner.variance)
        forward = -float(amplified(rate, -math.inf if inner.leak_chance else -inner.forward))
        backward = float(amplified(rate, inner.backward))
        # Only an outcome that P cannot give stays an infinite loss under sampling.
        leak_chance = (
            rate * inner.leak_chance + TINY if inner.leak_chance and self._can_leak(row) else 0.0
        )
        if inner.gaussian or inner.concentrated:
            # Sampling is of no help to the other parts, once they share it with an unbounded one.
            leak_chance = inner.leak_chance if leak_chance else 0.0
            forward, backward = max(inner.forward, forward), inner.backward
            rho = max(forward, backward) + inner.gaussian / 2 + inner.concentrated
            mu_squared = math.inf
        else:
            rho = (forward + backward) ** 2 / 8
            mu_squared = float(pure_mu(np.array(max(forward, backward)))) ** 2
        return inner._replace(
            forward=forward,
            backward=backward,
            leak_chance=leak_chance,
            rho=math.inf if leak_chance else min(inner.rho, rho),
            mu_squared=math.inf if leak_chance else min(inner.mu_squared, mu_squared),
            variance=variance,
        )

    def _can_leak(self, row: Floats) -> bool:
        """Whether Q has an outcome that P cannot give."""
        factors = self._inner(row).factors(_COARSEST)
        return any((pair.second[pair.first == -math.inf] > -math.inf).any() for pair, _ in factors)

    def factors(self, row: Floats, resolution: Resolution) -> Factors:
        # Q goes first, since an outcome that only P makes likely hardly matters to the mixture.
        inner = [(pair.swapped(), count) for pair, count in self._inner(row).factors(resolution)]
        points = min(resolution.points, _MAX_INNER_POINTS)
        pair = product_pair(inner, points, resolution.log_tail, resolution.above)
        return [(pair.swapped().sampled(row[0]), 1)]

    def cumulants(self, row: Floats, powers: Floats, resolution: Resolution) -> Floats:
        least, most = self._convexity(row, powers, resolution)
        summary = self._summary(row)
        [(pair, _)] = self.factors(row, resolution)
        if not resolution.above:
            return np.maximum(least, [pair.cumulants(powers), pair.swapped().cumulants(powers)])
        largest = summary.largest
        found = [pair.cumulants(powers, largest), pair.swapped().cumulants(powers, largest)]
        return np.minimum(most, found)

    def _convexity(
        self, row: Floats, powers: Floats, resolution: Resolution
    ) -> tuple[Floats, Floats]:
        """Return bounds from the inner steps' cumulants, which are close for a high order."""
        inner = self._inner(row).cumulants(powers, resolution)
        least = np.zeros_like(inner)
        least[1] = np.maximum(inner[1] + (1 + powers) * math.log(row[0]), 0.0)
        most = amplified(row[0], inner)
        most[0] = np.minimum(most[0], -powers * math.log1p(-row[0]))
        return least, most


_ONE_GAUSSIAN = ((Gaussians(), 1, 1),)


@attrs.frozen
class SampledGaussians(Samples):
    """Rows of (rate, shift): the steps of DP-SGD."""

    def summary(self, rows: Floats) -> AdditiveBounds:
        variance = _sampled_variance(rows[:, 0], np.square(rows[:, 1]))
        return Gaussians().summary(rows[:, 1])._replace(variance=variance)

    def cumulants(self, row: Floats, powers: Floats, resolution: Resolution) -> Floats:
        """By the trapezoid rule, whose error on such an integrand is below the floats' own."""
        rate, shift = row
        bounds = self._convexity(row, powers, resolution)[resolution.above]
        step = _STEP / max(shift, 1.0)
        for i, power in enumerate(powers):
            reach = _REACH + (1 + power) * shift
            if 2 * reach <= _MAX_NODES * step:
                nodes = np.arange(-reach, reach, step)
                losses = amplified(rate, shift * (nodes - shift / 2))
                weights = math.log(step / math.sqrt(2 * math.pi)) - nodes**2 / 2
                bounds[:, i] = pairs.log_mean_exp(weights, np.outer([-power, 1 + power], losses))
        return bounds


_SAMPLED_GAUSSIANS = SampledGaussians(_ONE_GAUSSIAN)
