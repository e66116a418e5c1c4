"""Finding the neighbours, on a chain of inputs, between which something changes abruptly.

With the noisy values replayed, any two inputs must give the same output, however far apart.
So two calls test a whole chain.
"""

import math
from collections.abc import Callable

# A smaller rise in the slope is rounding.
MIN_INCREASE = 1e-4
_FEW_STEPS = 100
# Distance counts as linear along a chain if it is off by at most this share of one step.
_MAX_BEND = 0.25

Distance = Callable[[int, int], float | None]
"""How far the noisy values move between two places on a chain.

It is infinite if the runs differ in anything else, and None on a float overflow.
"""


def _usable(steps: int, distance: Distance) -> tuple[int, float]:
    while steps and (whole := distance(0, steps)) is None:
        steps = math.isqrt(steps * _FEW_STEPS) if steps > 4 * _FEW_STEPS else steps // 2
    return steps, (whole or 0.0) if steps else 0.0


def steepest(steps: int, distance: Distance, known_slope: float) -> list[int]:
    """Return a step over which the values may move by more than the `known_slope`, or none."""
    low, (high, whole) = 0, _usable(steps, distance)
    if not high or whole / high <= known_slope * (1 + MIN_INCREASE):
        return []
    while high - low > 1:
        middle = (low + high) // 2
        left = distance(low, middle) or 0.0
        # By the triangle inequality, the other half has at least the rest.
        right = whole - left if left < math.inf else 0.0
        if left / (middle - low) >= right / (high - middle):
            high, whole = middle, left
        else:
            low, whole = middle, right
    return [low]


def first_bend(steps: int, distance: Distance) -> list[int]:
    """Return the steps at which adding one more identical record has a different effect.

    There an integer may wrap round, or outliers become many enough to be kept.
    """
    low, (high, _) = 1, _usable(steps, distance)
    slope = (distance(0, 1) if high > 1 else None) or 0.0

    def is_straight(step: int) -> bool:
        return abs((distance(0, step) or 0.0) - slope * step) <= _MAX_BEND * slope

    if high <= 1 or slope == math.inf or is_straight(high):
        return []
    while high - low > 1:
        # Small inputs are the quicker to try.
        middle = max(math.isqrt(low * high), low + 1)
        low, high = (middle, high) if is_straight(middle) else (low, middle)
    # A sum that has just wrapped round is as far from 0 as it should be.
    return [low - 1, low]
