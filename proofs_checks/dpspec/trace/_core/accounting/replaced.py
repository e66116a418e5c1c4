"""Sampling when a record is replaced: (1 - q) R + q P against (1 - q) R + q Q.

R is the run in which the record is not drawn, and P and Q those in which its two versions are.

If the three are one noise about three points of a line, the pair is cut into cells as it stands.

Gaussians about any other three points are charged as if R lay between P and Q, as far from each as
it is. That is a bound: with U = P / R and V = Q / R, δ is the mean under R of (c + qU - e^ε qV)⁺.
For given laws of U and V, such a mean is largest when V falls as U rises (Lorentz's rearrangement
inequality), as it does then. It is convex in U and in V, so it also grows with either distance.

Other steps with a bounded loss are charged the largest loss that the three bounds leave possible.
"""

import math
from typing import Literal

import attrs
import numpy as np

from . import costs, pairs
from .costs import Floats
from .families import Gaussians, Laplaces, Resolution, StepFamily
from .grid import Factors
from .pairs import FinitePair
from .summary import AdditiveBounds, pure_mu

Law = Literal["gaussian", "laplace"]

# Three points lie on a line if the triangle inequality is tight to this share of its longest side,
# which allows for sums in single precision.
_STRAIGHT = 1e-5
# Steps whose ratios agree to this many digits are of one family.
_RATIO_DIGITS = 10
# Outside these, cells would be too coarse or lose their digits.
_MIN_SHIFT, _MAX_SHIFT = 1e-9, 100.0
# The trapezoid rule over a normal density: its deviations, its step and its most points.
_REACH, _STEP, _MAX_NODES = 10.0, 0.4, 20_000


def amplified(rate: Floats | float, loss: Floats | float) -> Floats:
    """Return ln(1 - rate + rate e^loss)."""
    far = np.logaddexp(np.log1p(-rate), np.log(rate) + loss)
    return np.where(np.abs(loss) < 1, np.log1p(rate * np.expm1(loss)), far)


def largest_loss(rate: float, first: float, second: float, between: float) -> float:
    """Return ε, from those of P and of Q against R, and that of P against Q.

    The ratio (1 - q + qU) / (1 - q + qV) grows with U, and also when U and V grow in proportion.
    """
    return max(
        float(amplified(rate, high) - amplified(rate, high - min(between, first + second)))
        for high in (first, second)
    )


def on_a_line(step: costs.Replaced) -> tuple["Mixtures", Floats] | None:
    """Return the family and the row of a step, if its noise is Gaussian or one Laplace draw."""
    sides = step.first, step.second, step.between
    every = [cost for side in sides for cost in side]
    law: Law = "gaussian" if isinstance(every[0], costs.Gaussian) else "laplace"
    shifts: list[list[float]] = [[] for _ in sides]
    for side, listed in zip(sides, shifts, strict=True):
        for cost in side:
            if isinstance(cost, costs.Gaussian) and law == "gaussian":
                listed.append(cost.shift)
            elif isinstance(cost, costs.Laplace) and law == "laplace":
                listed.extend(np.ravel(cost.shifts).tolist())
            else:
                return None
    if law == "laplace" and max(map(len, shifts)) > 1:
        return None
    first, second, between = (math.hypot(*listed) for listed in shifts)
    if not (between > _MIN_SHIFT and first + second + between < _MAX_SHIFT):
        return None
    near, far = sorted((first, second))
    is_straight = law == "laplace" or between - (far - near) <= _STRAIGHT * far
    if is_straight and min(near, far - between) > _STRAIGHT * far:
        first, second = (far - between, far) if first < second else (far, far - between)
        ratio = round(first / second, _RATIO_DIGITS)
        return Mixtures(law, ratio), np.array([[step.rate, first, second]])
    row = step.rate, max(first, _MIN_SHIFT), max(second, _MIN_SHIFT)
    return Mixtures(law, None), np.array([row])


@attrs.frozen
class Mixtures(StepFamily):
    """Rows of (rate, P's distance from R, Q's distance from R).

    With no `ratio`, R lies between the two. Otherwise they lie on one side of it, at distances in
    that ratio, so that a smaller row is the same step with more noise.
    """

    symmetric = False

    law: Law
    ratio: float | None

    def _centres(self, row: Floats) -> tuple[float, float]:
        return -row[1] if self.ratio is None else row[1], row[2]

    def _unsampled(self, rows: Floats) -> tuple[StepFamily, Floats]:
        first, second = self._centres(rows.T)
        apart = np.abs(np.subtract(first, second))[:, None]
        return Gaussians() if self.law == "gaussian" else Laplaces(), apart

    def summary(self, rows: Floats) -> AdditiveBounds:
        family, apart = self._unsampled(rows)
        rate, (first, second), between = rows[:, 0], rows.T[1:], apart[:, 0]
        if self.law == "gaussian":
            # About the χ² divergence while the rate is low.
            one, other = self._centres(rows.T)
            terms = np.expm1(one * one) + np.expm1(other * other) - 2 * np.expm1(one * other)
            variance = np.fmin(np.log1p(rate**2 * np.abs(terms)), between**2)
            return family.summary(apart)._replace(variance=float(variance.sum()))
        # The loss is largest at P's centre, and least at Q's.
        forward = amplified(rate, first) - amplified(rate, first - between)
        backward = amplified(rate, second) - amplified(rate, second - between)
        forward, backward = np.maximum(forward, 0.0), np.maximum(backward, 0.0)
        variance = float(np.square(forward + backward).sum()) / 4
        return AdditiveBounds(
            float(forward.sum()),
            float(backward.sum()),
            rho=variance / 2,
            mu_squared=float(np.square(pure_mu(np.maximum(forward, backward))).sum()),
            variance=variance,
        )

    def _log_ratios(self, row: Floats, points: Floats) -> list[Floats]:
        """Return ln U and ln V. They are monotone, and so is their difference."""
        if self.law == "gaussian":
            return [centre * (points - centre / 2) for centre in self._centres(row)]
        return [np.abs(points) - np.abs(points - centre) for centre in self._centres(row)]

    def _loss_range(self, row: Floats, edges: Floats) -> tuple[Floats, Floats]:
        """Bound the loss in each cell. It is monotone in each of U and V, and of V and U / V."""
        us, vs = (np.array([at[:-1], at[1:]]) for at in self._log_ratios(row, edges))
        boxes = [(u, v) for v in vs for u in us], [(v + gap, v) for v in vs for gap in us - vs]
        corners = [[amplified(row[0], u) - amplified(row[0], v) for u, v in box] for box in boxes]
        return np.min(corners, axis=1).max(axis=0), np.max(corners, axis=1).min(axis=0)

    def factors(self, row: Floats, resolution: Resolution) -> Factors:
        from scipy.special import ndtri_exp

        centres = 0.0, *self._centres(row)
        reach = -float(ndtri_exp(resolution.log_tail)) if self.law == "gaussian" else 0.0
        inner = np.linspace(min(centres) - reach, max(centres) + reach, resolution.cells)
        edges = np.union1d(inner, [] if self.law == "gaussian" else centres)
        cuts = np.concatenate([[-math.inf], edges, [math.inf]])
        absent, *present = (_masses(self.law, cuts - centre) for centre in centres)
        first, second = (FinitePair(absent, each).sampled(row[0]).second for each in present)
        if not resolution.above:
            return [(FinitePair(first, second), 1)]
        cells = pairs.split(FinitePair(first[1:-1], second[1:-1]), *self._loss_range(row, edges))
        ends = first[[0, -1]].tolist(), second[[0, -1]].tolist()
        if self.law == "gaussian":
            # Only Laplace noise has a constant loss in its tails.
            ends = [*ends[0], -math.inf, -math.inf], [-math.inf, -math.inf, *ends[1]]
        return [(cells.with_outcomes(*ends), 1)]

    def cumulants(self, row: Floats, powers: Floats, resolution: Resolution) -> Floats:
        def of(pair: FinitePair, powers: Floats) -> Floats:
            return np.array([pair.cumulants(powers), pair.swapped().cumulants(powers)])

        if self.law == "laplace":
            return of(self.factors(row, resolution)[0][0], powers)
        family, [apart] = self._unsampled(row[None])
        bounds = np.tile(family.cumulants(apart, powers, resolution) * resolution.above, (2, 1))
        step = _STEP / max(row[1] + row[2], 1.0)
        for i, power in enumerate(powers):
            reach = _REACH + (1 + power) * (row[1] + row[2])
            if 2 * reach <= _MAX_NODES * step:
                nodes = np.arange(-reach, reach, step)
                weights = math.log(step / math.sqrt(2 * math.pi)) - nodes**2 / 2
                first, second = (amplified(row[0], at) for at in self._log_ratios(row, nodes))
                pair = FinitePair(weights + first, weights + second)
                bounds[:, i] = of(pair, powers[i : i + 1])[:, 0]
        return np.asarray(bounds)


def _masses(law: Law, cuts: Floats) -> Floats:
    """Return the log-chance that standard noise lies between each cut and the next."""
    from scipy.special import log_ndtr

    # Cells right of the centre are mirrored, since only the left tail keeps its digits.
    right = cuts[:-1] >= 0
    inner, outer = np.where(right, -cuts[:-1], cuts[1:]), np.where(right, -cuts[1:], cuts[:-1])
    if law == "gaussian":
        inner, outer = log_ndtr(inner), log_ndtr(outer)
    else:
        inner, outer = inner + pairs.LOG_HALF, outer + pairs.LOG_HALF
    return np.asarray(inner + np.log(-np.expm1(outer - inner)))
