"""Finding the neighbours, on a chain of inputs, between which something changes abruptly.

With the noisy values pinned, any two inputs must give the same output, however far apart they are.
So two calls test a whole chain.
"""

import math
from collections.abc import Callable

from dpspec.audit._internal import Chain, Pair

# A smaller rise in the slope is rounding.
_RISE = 1e-4

Distance = Callable[[Pair], float | None]
"""How far the noisy values moved: infinite if more than they did, None if it cannot be told."""


def steepest(chain: Chain, distance: Distance, known_slope: float) -> Pair | None:
    """Return neighbours that may lie further apart than the `known_slope`."""

    def between(low: int, high: int) -> float | None:
        return distance((chain.at(low), chain.at(high)))

    low, high, whole = 0, chain.steps, None
    while high and (whole := between(low, high)) is None:
        high //= 2
    if whole is None or whole / high <= known_slope * (1 + _RISE):
        return None
    while high - low > 1:
        middle = (low + high) // 2
        left = between(low, middle) or 0.0
        # By the triangle inequality, the other half has at least the rest.
        right = whole - left if left < math.inf else 0.0
        if left / (middle - low) >= right / (high - middle):
            high, whole = middle, left
        else:
            low, whole = middle, right
    return chain.at(low), chain.at(high)
