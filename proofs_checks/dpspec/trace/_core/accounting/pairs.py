"""Pairs of finite distributions that bound a step's privacy loss from above and from below.

The true pair is a post-processing of the upper (dominating) pair, and the lower pair is a
post-processing of the true one. Both relations survive composition and Poisson sampling.
"""

import math

import attrs
import numpy as np

from .costs import Choice, Floats

LOG_HALF = math.log(0.5)
# e^-z is exponential for a Gumbel z. It is cut at these points, and the rest counts as a leak.
_GUMBEL_EDGES = np.linspace(0, 9, 128) ** 2
_MAX_GUMBEL_SHIFT = 500.0


@attrs.frozen(eq=False)
class FinitePair:
    """ln P and ln Q over the same outcomes. The privacy loss of an outcome is their difference."""

    first: Floats
    second: Floats

    def swapped(self) -> "FinitePair":
        return FinitePair(self.second, self.first)

    def with_outcomes(self, first: list[float], second: list[float]) -> "FinitePair":
        return FinitePair(np.append(self.first, first), np.append(self.second, second))

    def sampled(self, rate: float) -> "FinitePair":
        """Return P against (1 - rate) P + rate Q."""
        mixture = np.logaddexp(math.log1p(-rate) + self.first, math.log(rate) + self.second)
        return FinitePair(self.first, mixture)

    def cumulants(self, powers: Floats, largest: float = math.inf) -> Floats:
        """Return ln E_P (P/Q)^λ for each λ in `powers`, with `largest` for an infinite loss."""
        possible = self.first > -math.inf
        logs, losses = self.first[possible], self.first[possible] - self.second[possible]
        losses[losses == math.inf] = largest
        if losses.max() == math.inf:
            return np.full(len(powers), math.inf)
        return log_mean_exp(logs - log_sum(logs), powers[:, None] * losses)


def log_sum(logs: Floats) -> float:
    """Return ln Σ exp(logs). scipy's takes ten times as long on short arrays."""
    top = float(logs.max(initial=-math.inf))
    return top + math.log(np.exp(logs - top).sum()) if math.isfinite(top) else top


def log_mean_exp(log_weights: Floats, exponents: Floats) -> Floats:
    """Return ln Σ_j weights[j] exp(exponents[i, j]), with all its digits also when it is near 0."""
    terms = log_weights + exponents
    top = terms.max(axis=1)
    plain = top + np.log(np.exp(terms - top[:, None]).sum(axis=1))
    small = exponents.max(axis=1) < 1
    plain[small] = np.log1p(np.expm1(exponents[small]) @ np.exp(log_weights))
    return np.asarray(plain)


def upper_share(losses: Floats, low: Floats, width: Floats | float) -> Floats:
    """Return the share of P to move up to low + width, the rest going to low, that keeps Q whole.

    This is "connecting the dots" (Doroshenko, Ghazi, Kamath, Kumar and Manurangsi, 2022).
    """
    return np.asarray(np.clip(np.nan_to_num(np.expm1(low - losses) / np.expm1(-width)), 0, 1))


def split(cells: FinitePair, low: Floats, high: Floats) -> FinitePair:
    """Return a dominating pair for any whose losses in the i-th cell lie in [low[i], high[i]]."""
    losses = cells.first - cells.second
    up = cells.first + np.log(upper_share(losses, low, high - low))
    # By symmetry. 1 - share would lose the outcomes that are rare under P and common under Q.
    down = cells.second + np.log(upper_share(-losses, -high, high - low))
    exact = high <= low
    up[exact], down[exact] = cells.first[exact], -math.inf
    return FinitePair(np.append(up, down + low), np.append(up - high, down))


def gaussian(shift: float, points: int, log_tail: float, above: bool) -> FinitePair:
    """Return N(0, 1) against N(shift, 1), cut into cells, with tails of exp(log_tail) left over."""
    from scipy.special import log_ndtr, ndtri_exp

    reach = -float(ndtri_exp(log_tail))
    if shift <= 2 * reach:
        edges = np.linspace(-reach, shift + reach, points)
    else:
        bulk = np.linspace(-reach, reach, points // 2)
        edges = np.append(bulk, shift + bulk)

    def masses(cuts: Floats) -> Floats:
        # Cells right of the mean are mirrored, since only the left tail keeps its digits.
        right = cuts[:-1] > 0
        inner = log_ndtr(np.where(right, -cuts[:-1], cuts[1:]))
        outer = log_ndtr(np.where(right, -cuts[1:], cuts[:-1]))
        return np.asarray(inner + np.log(-np.expm1(outer - inner)))

    cells = FinitePair(masses(edges), masses(edges - shift))
    near, far = float(log_ndtr(-reach)), float(log_ndtr(-reach - shift))
    if not above:
        return cells.with_outcomes([near, far], [far, near])
    losses = shift * (shift / 2 - edges)
    tails = float(np.logaddexp(near, far))
    return split(cells, losses[1:], losses[:-1]).with_outcomes(
        [tails, -math.inf], [-math.inf, tails]
    )


def laplace(shift: float, points: int, above: bool) -> FinitePair:
    """Return Laplace(0, 1) against Laplace(shift, 1). The loss is constant outside [0, shift]."""
    edges = np.linspace(0, shift, points)
    size = LOG_HALF + np.log(-np.expm1(-edges[1]))
    cells = FinitePair(size - edges[:-1], size - shift + edges[1:])
    if above:
        cells = split(cells, shift - 2 * edges[1:], shift - 2 * edges[:-1])
    return cells.with_outcomes([LOG_HALF, LOG_HALF - shift], [LOG_HALF - shift, LOG_HALF])


def _gumbel(shift: float) -> FinitePair:
    """Return a pair that dominates Gumbel(0, 1) against Gumbel(shift, 1), for a shift above 0."""
    rate = math.exp(shift := min(shift, _MAX_GUMBEL_SHIFT))
    starts, widths = _GUMBEL_EDGES[:-1], np.diff(_GUMBEL_EDGES)
    cells = FinitePair(*(np.log(-np.expm1(-r * widths)) - r * starts for r in (1, rate)))
    losses, tail = math.expm1(shift) * _GUMBEL_EDGES - shift, -float(_GUMBEL_EDGES[-1])
    return split(cells, losses[:-1], losses[1:]).with_outcomes(
        [tail, -math.inf], [-math.inf, rate * tail]
    )


def _exponential(shift: float) -> FinitePair:
    """All that the sum shows is whether it lies below the higher of the two values."""
    return FinitePair(np.array([np.log(-np.expm1(-shift)), -shift]), np.array([-math.inf, 0.0]))


def skewed(law: str, shifts: Floats) -> Choice:
    """Return Gumbel or exponential noise of scale 1 against the same moved by each of `shifts`."""
    distinct, places = np.unique(shifts, return_inverse=True)
    upwards = map(_gumbel if law == "gumbel" else _exponential, np.abs(distinct))
    rows = [pair if up else pair.swapped() for pair, up in zip(upwards, distinct > 0, strict=True)]
    return Choice(*np.array([(row.first, row.second) for row in rows])[places].swapaxes(0, 1))


def discrete_laplace(shift: float, decay: float, points: int, above: bool) -> FinitePair:
    """Return P(z) ∝ exp(-decay |z|) against the same moved by the whole number `shift`."""
    edges = np.unique(np.round(np.linspace(1, shift, int(min(points, shift)))))
    starts, ends = edges[:-1], edges[1:] - 1
    side = -math.log1p(math.exp(-decay))
    sizes = side + np.log(-np.expm1(-decay * np.diff(edges)))
    cells = FinitePair(sizes - decay * starts, sizes - decay * (shift - ends))
    if above:
        cells = split(cells, decay * (shift - 2 * ends), decay * (shift - 2 * starts))
    return cells.with_outcomes([side, side - decay * shift], [side - decay * shift, side])


def discrete_gaussian(
    shift: float, deviation: float, points: int, log_tail: float, above: bool
) -> FinitePair:
    """Return P(z) ∝ exp(-z² / 2 deviation²) against the same moved by the whole number `shift`.

    The outcomes that are nearer to Q's centre mirror those that are nearer to P's.
    """
    # The tails are no heavier than exp(-z² / 2 deviation²) each.
    reach = math.ceil(deviation * math.sqrt(-2 * (log_tail + LOG_HALF)))
    z = np.arange(-reach, reach + 1.0)
    log_total = log_sum(-np.square(z / deviation) / 2)
    z = z[2 * z <= shift]
    offset = np.where(2 * z == shift, LOG_HALF, 0.0) - log_total
    first, second = (offset - np.square(away / deviation) / 2 for away in (z, shift - z))
    starts = np.arange(0, len(z), math.ceil(2 * len(z) / points))
    cells = FinitePair(np.logaddexp.reduceat(first, starts), np.logaddexp.reduceat(second, starts))
    if above:
        losses, ends = first - second, np.append(starts[1:], len(z)) - 1
        cells = split(cells, losses[ends], losses[starts]).with_outcomes([log_tail], [-math.inf])
    return FinitePair(np.append(cells.first, cells.second), np.append(cells.second, cells.first))


def from_curve(epsilons: Floats, deltas: Floats) -> FinitePair:
    """Return the most revealing pair that is (ε, δ)-indistinguishable at each of these points.

    Its δ is the convex hull of the points as a function of e^ε, and P has an atom at each corner.
    """
    distance = np.min(deltas + (1 - deltas) * np.tanh(epsilons / 2))
    order = np.lexsort((deltas, epsilons))
    epsilons, deltas = np.append(0.0, epsilons[order]), np.append(distance, deltas[order])
    keep = np.append(True, deltas[1:] < np.minimum.accumulate(deltas)[:-1])
    # tanh rounds to 1 for a large ε, and to 0 only at ε = 0, so no useful point is dropped here.
    while True:
        epsilons, deltas = epsilons[keep], deltas[keep]
        falls, widths = -np.diff(deltas), np.diff(epsilons)
        masses = falls / -np.expm1(-widths) - np.append(falls / np.expm1(widths), 0.0)[1:]
        keep = np.append(True, masses >= 0)
        if keep.all():
            break
    up, leak_chance = np.log(masses), float(np.log(deltas[-1]))
    down = up - epsilons[1:]
    even = float(np.log(max(1 - deltas[-1] - masses.sum() - np.exp(down).sum(), 0.0)))
    return FinitePair(np.append(up, down), np.append(down, up)).with_outcomes(
        [even, leak_chance, -math.inf], [even, -math.inf, leak_chance]
    )
