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
therefore a lower bound on ε.
"""

import math
from functools import lru_cache

import numpy as np

from dpspec.audit._sampling.table import Floats

_STEPS = 48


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
    from scipy.special import betaincinv, ndtr

    angles = np.linspace(0, math.pi / 2, _STEPS + 1)
    first_levels = ndtr(-radius(error) * np.cos(angles[:-1]))
    second_levels = ndtr(-radius(error) * np.sin(angles[1:]))
    lows, highs = np.zeros(_STEPS), np.ones(_STEPS)
    if first_hits > 0:
        lows[:] = betaincinv(first_hits, n - first_hits + 1, first_levels)
    if second_hits < n:
        highs[:] = 1 - betaincinv(n - second_hits, second_hits + 1, second_levels)
    return lows, highs


def epsilon_lower(first_hits: int, second_hits: int, n: int, delta: float, error: float) -> float:
    """Return a bound that exceeds max(0, ln((p - δ) / q)) with probability at most `error`."""
    lows, highs = corners(first_hits, second_hits, n, error)
    ratio = float(np.min((lows - delta) / highs))
    return math.log(ratio) if ratio > 1 else 0.0
