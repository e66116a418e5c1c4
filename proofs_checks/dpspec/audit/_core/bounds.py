"""The one statistical test on which every verdict rests.

An event had `first_hits` in n draws on one input, where its probability is p, and `second_hits`
in n draws on the other, where it is q. Let U = Pr[Bin(n, p) ≥ first_hits] and
V = Pr[Bin(n, q) ≤ second_hits]. They are independent, and no likelier to be small than uniform
variables, so X = Φ⁻¹(1 - U) and Y = Φ⁻¹(1 - V) are no larger than independent standard normals.
Hence, for every n, p and q,

    Pr[max(X, 0)² + max(Y, 0)² ≥ r²] ≤ Φ(-r) + exp(-r²/2) / 4.

Take r so that this is the error allowed. Otherwise (X, Y) lies under some corner (x, y) of a
staircase drawn round the quarter circle of radius r, and then p and q obey the one-sided
Clopper-Pearson bounds at levels Φ(-x) and Φ(-y). The least ln((p - δ) / q) over the corners is
therefore a lower bound on ε. The corners do not depend on δ, so the bounds for every δ hold at
once, and δ may be chosen after the counts are seen.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim

from .feature import Floats

# More corners would gain under 1% of the radius.
_CORNERS = 48
# Enough halvings of [0, 1] to place a bound near 1e-13 to ten digits.
_HALVINGS = 80


@attrs.frozen
class Bound:
    """The claim implies (`epsilon`, `delta`)-DP. At that δ, ε is at least `log_ratio`."""

    log_ratio: float
    epsilon: float
    delta: float

    @property
    def epsilon_lower(self) -> float:
        return max(self.log_ratio, 0.0)

    @property
    def margin(self) -> float:
        return self.log_ratio - self.epsilon

    @property
    def refutes(self) -> bool:
        return self.margin > 0


def _normal_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


@lru_cache(maxsize=1024)
def radius(error: float) -> float:
    """Return an r, barely above the least, with Φ(-r) + exp(-r²/2) / 4 ≤ error."""
    low, high = 0.0, 38.0
    for _ in range(40):
        middle = (low + high) / 2
        if _normal_tail(middle) + math.exp(-(middle**2) / 2) / 4 > error:
            low = middle
        else:
            high = middle
    return high


def corners(first_hits: int, second_hits: int, n: int, error: float) -> tuple[Floats, Floats]:
    """Return arrays (P, Q) such that, but for `error`, p ≥ P[i] and q ≤ Q[i] for some i."""
    from scipy.special import betainc, betaincc, betainccinv, betaincinv, ndtr

    angles = np.linspace(0, math.pi / 2, _CORNERS + 1)
    first_levels = ndtr(-radius(error) * np.cos(angles[:-1]))
    second_levels = ndtr(-radius(error) * np.sin(angles[1:]))
    lows, highs = np.zeros(_CORNERS), np.ones(_CORNERS)
    if first_hits > 0:
        shape = first_hits, n - first_hits + 1
        tail, inverse = partial(betainc, *shape), partial(betaincinv, *shape)
        lows = clopper_pearson(tail, inverse, first_levels, safe_end=0.0)
    if second_hits < n:
        shape = second_hits + 1, n - second_hits
        tail, inverse = partial(betaincc, *shape), partial(betainccinv, *shape)
        highs = clopper_pearson(tail, inverse, second_levels, safe_end=1.0)
    return lows, highs


def clopper_pearson(
    tail: Callable[[Floats], Any],
    inverse: Callable[[Floats], Any],
    levels: Floats,
    safe_end: float,
) -> Floats:
    """Return the probabilities at which `tail`, which is 0 at `safe_end`, is just under `levels`.

    scipy's inverses are far off for some counts, so each answer is checked by the tail itself.
    """
    aims = levels * (1 - 1e-6)  # room for the tail's own rounding
    guesses: Floats = inverse(aims)
    tails = tail(guesses)
    if np.all((0.99 * levels <= tails) & (tails <= levels)):
        return guesses
    safe, unsafe = np.full(len(levels), safe_end), np.full(len(levels), 1 - safe_end)
    for _ in range(_HALVINGS):
        middle = (safe + unsafe) / 2
        holds = tail(middle) <= aims
        safe, unsafe = np.where(holds, middle, safe), np.where(holds, unsafe, middle)
    return safe


def strongest_bound(
    first_hits: int, second_hits: int, n: int, claim: PrivacyClaim, error: float
) -> Bound:
    """Return the bound for the implied (ε, δ) that the counts come nearest to refuting.

    It exceeds ln((p - δ) / q) with probability at most `error`.
    """
    lows, highs = corners(first_hits, second_hits, n, error)
    epsilons, deltas = claim.implied_pairs()
    ratios = np.min((lows - deltas[:, None]) / highs, axis=1)
    best = int(np.argmax(np.maximum(ratios, 0) * np.exp(-epsilons)))
    log_ratio = math.log(ratios[best]) if ratios[best] > 0 else -math.inf
    return Bound(log_ratio, float(epsilons[best]), float(deltas[best]))
