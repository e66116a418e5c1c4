"""Noise for the everyday mechanisms."""

import math

from numpy.random import Generator


def geometric(rng: Generator, scale: float) -> int:
    """An integer z with probability proportional to exp(-|z|/scale)."""
    stop = -math.expm1(-1 / scale)
    return int(rng.geometric(stop) - rng.geometric(stop))
