"""Seeded noise, and an audit whose course depends on no clock."""

import math

import numpy as np
from hypothesis import strategies as st

from dpspec.audit import audit, datasets, pairs

UNIT = datasets(st.floats(0, 1))
COUNTED = datasets(st.integers(0, 3), relation="add-remove")
ONE_PAIR = pairs([([0], [0, 1])])


def geometric(rng, epsilon, size=None):
    """Two-sided geometric noise, which hides a change of 1 with exactly this epsilon."""
    stop = 1 - math.exp(-epsilon)
    return rng.geometric(stop, size) - rng.geometric(stop, size)


def noisy(statistic, epsilon=1.0, seed=0):
    """A batched mechanism that releases `statistic(data)` plus geometric noise."""
    rng = np.random.default_rng(seed)
    return lambda data, n: statistic(data) + geometric(rng, epsilon, n)


def seeded_audit(mechanism, domain, **options):
    if not {"rho", "mu"} & options.keys():
        options.setdefault("epsilon", 1)
    defaults = {"seed": 0, "max_seconds": None, "max_draws": 30_000, "float_bits": False}
    return audit(mechanism, domain, **(defaults | options))
