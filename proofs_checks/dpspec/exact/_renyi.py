"""Bounds on the least ρ for which two distributions have D_α <= ρ α at every order α > 1.

With λ = α - 1, that ρ is the supremum of K(λ) / (λ (λ + 1)), where K(λ) = ln E_P[(P/Q)^λ].
"""

import functools
import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from ._loss import Ratio
from ._reals import DOWN, UP

# An upper bound is refined with this many values of K, and with more if the claim lies within it.
_USUAL_VALUES, _MAX_VALUES = 48, 2000
# The orders searched for a lower bound have 2^-30 <= λ <= 2^30.
_OCTAVES = 30
_REFINEMENTS = 12
_MAX_BUCKETS = 2000


class Atom(NamedTuple):
    """Upper bounds on ln P and on ln (P/Q) for some outputs."""

    log_mass: Decimal
    loss: Decimal


def moment_above(atoms: Iterable[Atom], order: Decimal) -> Decimal:
    """Bound the sum of P (P/Q)^λ from above, for λ = `order`."""
    terms = (UP.exp(UP.fma(order, atom.loss, atom.log_mass)) for atom in atoms)
    return functools.reduce(UP.add, terms, Decimal(0))


def rho_above(
    moment: Callable[[Decimal], Decimal], most_loss: Decimal, *, known: Ratio, claimed: Fraction
) -> Ratio:
    """Bound ρ from above, given that `moment` bounds e^K and that ln (P/Q) <= `most_loss`.

    K is convex and K(0) = 0. So on [a, b] it lies below its chord, while λ (λ + 1) lies above its
    tangent at a, and the quotient of the two lines is largest at an end. Beyond any a,
    K(λ) <= λ most_loss. The worst interval is split until the bound is below the `known` one, or
    is sharp enough to compare with the `claimed` one.
    """
    if most_loss <= 0:
        return Fraction(0)

    @functools.cache
    def cumulant(order: Fraction) -> Fraction:
        logarithm, most = UP.ln(moment(UP.of(order))), order * Fraction(most_loss)
        return min(Fraction(logarithm), most) if logarithm.is_finite() else most

    def at(order: Fraction) -> Fraction:
        return cumulant(order) / (order * (order + 1))

    def entry(a: Fraction, b: Fraction | None) -> tuple[Fraction, Fraction, Fraction | None]:
        if b is None:
            return -Fraction(most_loss) / (1 + a), a, b
        at_end = cumulant(b) / (a * (a + 1) + (2 * a + 1) * (b - a))
        return -(max(at(a), at_end) if a else at_end), a, b

    intervals, reached = [entry(Fraction(0), None)], Fraction(0)
    for count in range(_MAX_VALUES):
        bound = -intervals[0][0]
        if bound <= known or (count >= _USUAL_VALUES and not reached <= claimed < bound):
            break
        _, a, b = heapq.heappop(intervals)
        middle = max(Fraction(1), 4 * a) if b is None else (a + b) / 2 if a else b / 4
        middle = Fraction(UP.of(middle))  # `moment` takes a decimal.
        reached = max(reached, at(middle))
        heapq.heappush(intervals, entry(a, middle))
        heapq.heappush(intervals, entry(middle, b))
    return max(Fraction(0), -intervals[0][0])


def enumerated_rho_above(
    rows: Sequence[tuple[int, int]], scale: int, *, known: Ratio, claimed: Fraction
) -> Ratio:
    """Bound ρ from above, if each output has P <= p / scale and Q >= q / scale for a row (p, q)."""
    masses: dict[Fraction, int] = {}
    for p, q in rows:
        if p and not q:
            return math.inf
        if p:
            masses[Fraction(p, q)] = masses.get(Fraction(p, q), 0) + p
    atoms = [
        Atom(UP.ln(UP.of(Fraction(p, scale))), UP.ln(UP.of(ratio))) for ratio, p in masses.items()
    ]
    moment = functools.partial(moment_above, atoms)
    return rho_above(moment, max(atom.loss for atom in atoms), known=known, claimed=claimed)


def enumerated_rho_below(
    rows: Sequence[tuple[int, int]], unplaced_q: int, scale: int
) -> tuple[Ratio, float]:
    """Bound ρ from below, and give the order α that shows it.

    The rows (p, q) are in decreasing order of p/q, with P >= p / scale. Merging or dropping outputs
    only lowers K, and a set of them has Q <= (Σ q + `unplaced_q`) / scale.
    """
    buckets = [(p, q + unplaced_q) for p, q in _merged([row for row in rows if row[0]])]
    if not all(q for _, q in buckets):
        return math.inf, math.inf
    if not buckets:
        return Fraction(0), math.inf
    order = Decimal(_best_order(buckets, scale))
    moment = Decimal(0)
    for p, q in buckets:
        power = DOWN.exp(DOWN.multiply(order, DOWN.ln(DOWN.divide(p, q))))
        moment = DOWN.fma(DOWN.divide(p, scale), power, moment)
    cumulant = Fraction(DOWN.ln(max(moment, Decimal(1))))
    return cumulant / (Fraction(order) * (Fraction(order) + 1)), 1 + float(order)


def _log_ratio(p: int, q: int) -> float:
    if q < 2 * p < 4 * q:
        return math.log1p((p - q) / q)
    return math.log(p) - math.log(q) if q else math.inf


def _merged(rows: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Add up the rows of nearly one ratio, so that there are few."""
    losses = list(itertools.starmap(_log_ratio, rows))
    finite = [loss for loss in losses if loss < math.inf]
    width = (finite[0] - finite[-1]) / _MAX_BUCKETS if len(finite) > _MAX_BUCKETS else 0
    buckets: dict[float, tuple[int, int]] = {}
    for loss, (p, q) in zip(losses, rows, strict=True):
        key = loss // width if width > 0 and loss < math.inf else loss
        more_p, more_q = buckets.get(key, (0, 0))
        buckets[key] = p + more_p, q + more_q
    return list(buckets.values())


def _best_order(buckets: list[tuple[int, int]], scale: int) -> float:
    """Search for the λ that needs the largest ρ. No bound is taken from these floats."""
    atoms = [(_log_ratio(p, scale), _log_ratio(p, q)) for p, q in buckets]
    missing = (scale - sum(p for p, _ in buckets)) / scale
    widest = max(abs(loss) for _, loss in atoms)

    def needed(octave: float) -> float:
        order = 2**octave
        if order * widest < 1 and missing < 1 / 2:  # K is near 0, where a plain sum has no digits.
            excess = sum(math.exp(mass) * math.expm1(order * loss) for mass, loss in atoms)
            return math.log1p(excess - missing) / (order * (order + 1))
        top = max(terms := [mass + order * loss for mass, loss in atoms])
        return (top + math.log(sum(math.exp(term - top) for term in terms))) / (order * (order + 1))

    best: float = max(range(-_OCTAVES, _OCTAVES + 1), key=needed)
    for halvings in range(1, _REFINEMENTS):
        best = max((best, best - 2**-halvings, best + 2**-halvings), key=needed)
    return float(2**best)
