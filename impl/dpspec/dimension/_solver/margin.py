"""The margin: the only place where the solver compares values with α."""

import math
from fractions import Fraction

import numpy as np

from dpspec.definitions._numbers import Exact, exact

from .._matrix import Array


def separated(low: Array, high: Array, gap: Exact) -> Array:
    """Return whether some witness lies at least gap/2 above `low` and gap/2 below `high`."""
    return np.asarray(high - low >= gap, dtype=bool)


def first_separated(values: Array, gap: Fraction) -> Array:
    """Return, for each of the increasing `values`, the position of the first separated from it."""
    # A difference of integers reaches the gap exactly when it reaches the gap's ceiling.
    least = exact(gap) if values.dtype == object else math.ceil(gap)
    on_or_within = values.searchsorted(values + least, side="right") - 1
    return np.asarray(on_or_within + ~separated(values, values[on_or_within], least))
