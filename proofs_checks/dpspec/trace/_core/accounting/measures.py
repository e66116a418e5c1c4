"""Ever closer bounds on what a product spends: ε at a δ, ρ, μ, or a Rényi divergence.

Each measure is a generator of (lower, upper), which ends when more work would be too slow.
"""

import math
from collections.abc import Iterator

import numpy as np

from . import grid
from .costs import Floats
from .families import Divergences, Resolution
from .grid import Convolver, Factors, Losses
from .product import Product

Bounds = tuple[float, float]

_FIRST_POINTS, _MAX_POINTS = 256, 2**18
_FIRST_GROUPS, _MAX_GROUPS = 4, 1024
_GROWTH = 4
# The most points of all factors together, which bounds a round to a second or two.
_MAX_WORK = 2**21
# More groups are used once merging rows explains this share of the gap between the bounds.
_MERGING_SHARE = 0.8
# Adding points has stopped helping when it leaves this share of that gap.
_STALLED = 0.6
# The tails that are cut off all steps together have this share of δ.
_TAIL_SHARE = 1e-7
# The tails cut off for Rényi divergences, which weigh them heavily.
_RENYI_LOG_TAIL = -200.0
# Orders are 1 + λ. Between two λ a bound comes from convexity, and gaps that matter are halved.
_POWERS = np.geomspace(1e-7, 1e13, 81)
_HALVINGS, _RHO_PRECISION = 12, 1e-7
# For μ, events are taken in bands of probability, each with a tilt of its own.
_LOG_BANDS = (-15.0, -50.0, -110.0, -200.0, -320.0, -470.0, -650.0)


class _Refinement:
    """Raises the number of points or of groups, whichever keeps the bounds further apart."""

    def __init__(self, product: Product, log_tail: float) -> None:
        self.product, self.points, self.groups = product, _FIRST_POINTS, _FIRST_GROUPS
        steps = sum(len(rows) for rows in product.rows.values())
        self.log_tail = log_tail - math.log(steps)
        self._gap_before_points = math.inf

    def resolution(self, above: bool) -> Resolution:
        return Resolution(self.points, self.groups, self.log_tail, above)

    def factors(self, above: bool) -> tuple[Factors, Factors]:
        """Return the factors in each direction."""
        factors = self.product.factors(self.resolution(above))
        return factors, [(pair.swapped(), count) for pair, count in factors]

    def refine(self, lower: float, upper: float) -> bool:
        """Go to the next setting, if there is one."""
        gap = 1 - lower / upper if upper else 0.0
        merging = self.product.merging_error(self.groups)
        stalled = _STALLED * self._gap_before_points < gap < _STALLED
        if merging > _MERGING_SHARE * gap or (stalled and merging > gap * _MERGING_SHARE / 10):
            self.groups, self._gap_before_points = self.groups * _GROWTH, math.inf
        else:
            self.points, self._gap_before_points = self.points * _GROWTH, gap
        work = self.points * sum(
            g.family.size(self.groups) for g in self.product.groups(self.groups)
        )
        return self.points <= _MAX_POINTS and self.groups <= _MAX_GROUPS and work <= _MAX_WORK


def epsilon(product: Product, delta: float) -> Iterator[Bounds]:
    """Yield bounds on the least ε for which the pair is (ε, δ)-indistinguishable."""
    most = product.summary.epsilon(delta)
    if delta == 0 or product.is_gaussian or most == 0:
        yield most, most
        return
    yield 0.0, most
    setting = _Refinement(product, math.log(delta) + math.log(_TAIL_SHARE))
    if any(isinstance(family, Divergences) for family in product.rows):
        most = min(most, _epsilon_by_renyi(product, delta, setting.resolution(True)))
    lower, uppers = 0.0, dict.fromkeys(product.directions, most)
    while True:
        for above in (True, False):
            factors = setting.factors(above)
            for direction in [d for d in uppers if uppers[d] > lower]:
                given = factors[direction], delta, setting.points, setting.log_tail
                if above:
                    uppers[direction] = min(uppers[direction], grid.epsilon_above(*given))
                elif uppers[direction] > lower:
                    lower = max(lower, grid.epsilon_below(*given))
            yield min(lower, upper := max(uppers.values())), upper
        if not setting.refine(lower, upper):
            return


def _epsilon_by_renyi(product: Product, delta: float, resolution: Resolution) -> float:
    stated = [f.claim.renyi for f in product.rows if isinstance(f, Divergences)]
    powers = np.append(np.geomspace(1e-3, 1e7, 4000), [a - 1 for r in stated for a, _ in r])
    cumulants = product.cumulants(powers, resolution).max(axis=0)
    return max(float(grid.chernoff(cumulants, powers, math.log(delta)).min()), 0.0)


def renyi(product: Product, order: float) -> Iterator[Bounds]:
    """Yield bounds on the Rényi divergence of this order, over the order."""
    upper = float(product.summary.renyi(np.array(order))) / order
    lower = upper if product.is_gaussian else 0.0
    yield lower, upper
    setting, powers = _Refinement(product, _RENYI_LOG_TAIL), np.array([order - 1])
    while True:
        below, above = (
            float(product.cumulants(powers, setting.resolution(side)).max()) / (order - 1) / order
            for side in (False, True)
        )
        upper = min(upper, above)
        yield (lower := min(max(lower, below), upper)), upper
        if not setting.refine(lower, upper):
            return


def rho(product: Product) -> Iterator[Bounds]:
    """Yield bounds on the supremum over the orders a > 1 of the Rényi divergence over a."""
    upper = product.summary.rho
    # Sampling does not help at high orders, so every Gaussian counts in full.
    lower = product.summary.gaussian / 2 if upper < math.inf else upper
    yield lower, upper
    setting = _Refinement(product, _RENYI_LOG_TAIL)
    while True:
        found, powers = _rho_above(product, setting.resolution(True))
        below = product.cumulants(powers, setting.resolution(False)) / (powers * (1 + powers))
        upper = min(upper, found)
        yield (lower := min(max(lower, float(below.max())), upper)), upper
        if not setting.refine(lower, upper):
            return


def _rho_above(product: Product, resolution: Resolution) -> tuple[float, Floats]:
    """Return an upper bound on ρ, and the λ at which it was looked for."""
    powers, cumulants = _POWERS, product.cumulants(_POWERS, resolution).max(axis=0)
    for _ in range(_HALVINGS):
        # The cumulant is at most its chord c λ - b, and (c λ - b) / (λ² + λ) has one peak.
        slopes = np.diff(cumulants) / np.diff(powers)
        depths = np.maximum(slopes * powers[:-1] - cumulants[:-1], 0.0)
        ratios = np.nan_to_num(depths / slopes)
        peaks = np.clip(ratios + np.sqrt(ratios * (1 + ratios)), powers[:-1], powers[1:])
        chords = (cumulants[:-1] + slopes * (peaks - powers[:-1])) / (peaks * (1 + peaks))
        orders = 1 + powers
        caps = product.summary.renyi(orders) / orders
        bounds = np.fmin(chords, caps[:-1])
        seen = max(float((cumulants / (powers * orders)).max()), product.summary.gaussian / 2)
        upper = max(float(bounds.max()), float(cumulants[0] / powers[0]), float(caps[-1]))
        loose = np.argsort(-bounds)[
            : min(len(_POWERS), (bounds > seen * (1 + _RHO_PRECISION)).sum())
        ]
        if not len(loose):
            break
        middles = np.sqrt(powers[loose] * powers[loose + 1])
        order = np.argsort(powers := np.append(powers, middles))
        added = product.cumulants(middles, resolution).max(axis=0)
        powers, cumulants = powers[order], np.append(cumulants, added)[order]
    return upper, powers


def mu(product: Product) -> Iterator[Bounds]:
    """Yield bounds on the supremum over events E of |Φ⁻¹(P(E)) - Φ⁻¹(Q(E))|."""
    summary = product.summary
    upper = math.sqrt(summary.mu_squared)
    # Far out, every Gaussian counts in full, sampled or not, and so does a claim of zCDP.
    lower = (
        math.sqrt(summary.gaussian + 2 * summary.concentrated) if summary.rho < math.inf else upper
    )
    yield lower, upper
    setting = _Refinement(product, _LOG_BANDS[-1] + math.log(_TAIL_SHARE))
    concentrations = rho(product)
    concentration = next(concentrations)[1]
    while True:
        concentration = next(concentrations, (0.0, concentration))[1]
        below, above = setting.factors(False), setting.factors(True)
        uppers = []
        for direction in product.directions:
            bounds = _mu_by_bands(below[direction], above[direction], concentration, lower, setting)
            lower = bounds[0]
            uppers.append(bounds[1])
        upper = min(upper, max(uppers))
        yield (lower := min(lower, upper)), upper
        if not setting.refine(lower, upper):
            return


def _mu_by_bands(
    below: Factors, above: Factors, concentration: float, lower: float, setting: _Refinement
) -> Bounds:
    """Follow ever rarer events, until the rest can be no worse than those seen."""
    from scipy.special import ndtri_exp

    convolver, seen, done, upper = Convolver(setting.points), 0.0, 0.0, math.inf
    for last, band in zip((None, *_LOG_BANDS), _LOG_BANDS, strict=False):
        log_tail = setting.log_tail - _LOG_BANDS[-1] + band
        low, high = Losses.of(below, log_tail), Losses.of(above, log_tail)
        tilt = 0.0 if last is None else high.tilt_for(last, setting.points)
        first, second = grid.events(low.composed(tilt, convolver, above=False))
        shifts = ndtri_exp(np.minimum(first, 0.0)) - ndtri_exp(np.minimum(second, 0.0))
        # Near 1 a probability has too few digits left, and the other direction has that event.
        lower = float(np.nanmax(shifts[first < -grid.DELTA_ROUNDING], initial=lower))
        composed = high.composed(tilt, convolver, above=True)
        first, second = grid.corners(composed, high.leak_chance + high.ignored, done, band)
        if not len(first):
            break
        shifts = ndtri_exp(np.minimum(first, 0.0)) - ndtri_exp(second)
        seen, done = float(np.nanmax(shifts, initial=seen)), float(second.min())
        rare = float(first[second == done].max())
        rest = _mu_of_rarer(rare, done, concentration, setting.product.summary.largest)
        upper = min(upper, max(seen, rest))
        if seen >= min(rest, upper):
            break
    return lower, upper


def _mu_of_rarer(first: float, second: float, concentration: float, largest: float) -> float:
    """Bound Φ⁻¹(P(E)) - Φ⁻¹(Q(E)) for the events with ln P ≤ `first` and ln Q ≤ `second`."""
    from scipy.special import erfcx, ndtri_exp

    if first >= 0:
        return math.inf
    # Under ρ-zCDP, u = √(-2 ln p) moves by at most √(2ρ), and the slope of -Φ⁻¹(p) in u falls.
    slope = math.sqrt(-math.pi * first) * erfcx(-ndtri_exp(first) / math.sqrt(2))
    by_largest = ndtri_exp(min(second + largest, 0.0)) - ndtri_exp(second)
    return float(min(math.sqrt(2 * concentration) * slope, by_largest))
