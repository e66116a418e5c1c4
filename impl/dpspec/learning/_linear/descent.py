"""Noisy gradient descent on the absolute error. The method's guarantee rests on this file.

It is ρ-zCDP when one record is replaced. The records are integers, and all that is computed from
them is computed in integers, record by record, until the noise has been added:

1. A record's length is rounded up to one of the public radii 0, ..., k. Replacing it moves the sum
   of those positions by at most k. The noisy sum chooses a radius R.
2. In a step, a record x adds s x to the gradient, for an integer slope s with |s| ‖x‖ <= S R. So
   replacing it moves the gradient by at most 2 S R in the l2 norm, whatever the weights are.
3. Discrete Gaussian noise of variance Δ^2 / (2 r) on each coordinate of an integer vector that
   moves by at most Δ is r-zCDP, since the coordinates' Rényi divergences add up. So do those of the
   steps, and the shares r come to ρ.

Floats are used only on public numbers and noisy sums. The weights are never projected onto a ball,
so a prediction meets only the noise along its own record, however many dimensions there are.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from dpspec.definitions import ConcentratedPrivacy, InputError, Privacy
from dpspec.mechanisms import Coins, DiscreteGaussian

from .._columns import Floats
from .._sample import Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Rows: TypeAlias = "csr_array[np.int64]"
AddNoise: TypeAlias = Callable[[DiscreteGaussian, Integers], Floats]

# The integers that stand for a feature or target of 1, for a weight of 1, and for a slope of 1.
ONE = 2**15
_WEIGHT_ONE = 2**20
_SLOPE_ONE = 2**10
# With this, a prediction from 2^17 features fits in 64 bits.
_LARGEST_WEIGHT = 2**10
# The slope of |error| passes from -1 to 1 over errors up to 1/32, so that the descent can settle.
_SMOOTHED_ERROR = ONE * _WEIGHT_ONE // 32

_RADIUS_SHARE = Fraction(1, 50)
_RADII_PER_DOUBLING = 8

# These were tuned for accuracy. Privacy holds for any values.
_STEP_SIZE = 0.2
_MOMENTUM = 0.8
_STEPS_FOR_FEW_WEIGHTS = 0.7
_MOST_STEPS_PER_ROOT_BUDGET = 2.5
_MOST_STEPS = 300

# ρ is sought between these powers of 2. The upper one is too large for every ε and δ of use.
_LEAST_POWER, _MOST_POWER = -100, 14
_POWER_PRECISION = 1e-3
_DELTA_BITS = 16


@lru_cache
def largest_rho(privacy: Privacy) -> Fraction:
    """Return a ρ such that ρ-zCDP implies the claim, within 0.1% of the largest.

    Floats only propose it. It is accepted on an exact upper bound on its δ(ε).
    """

    def is_enough(power: float) -> bool:
        claim = ConcentratedPrivacy(Fraction(2**power))
        return claim.delta_bounds(privacy.epsilon, bits=_DELTA_BITS)[1] <= privacy.delta

    low, high = float(_LEAST_POWER), float(_MOST_POWER)
    if not is_enough(low):
        raise InputError(
            "epsilon or delta is too small to compute with. Give larger ones, such as 1 and 1e-6."
        )
    while high - low > _POWER_PRECISION:
        middle = (low + high) / 2
        low, high = (middle, high) if is_enough(middle) else (low, middle)
    return Fraction(2**low)


def exact_noise(coins: Coins) -> AddNoise:
    """Return the function that adds exact noise to each sum."""
    return lambda noise, sums: np.array([float(noise.sample(x, coins)) for x in sums.tolist()])


def step_count(records: int, width: int, rho: Fraction) -> int:
    """Return the number of steps T, of order sqrt(b) for the budget b = n sqrt(2ρ).

    Stopping early leaves an error of order 1/T, and the noise adds one of order T/b in any
    dimension. With only d weights, later steps undo the noise of earlier ones, and up to about
    b / sqrt(d) steps pay.
    """
    budget = records * math.sqrt(2 * rho)
    steps = max(math.sqrt(budget), _STEPS_FOR_FEW_WEIGHTS * budget / math.sqrt(width))
    return math.ceil(min(steps, _MOST_STEPS_PER_ROOT_BUDGET * math.sqrt(budget), _MOST_STEPS))


def descend(rows: Rows, targets: Integers, rho: Fraction, add_noise: AddNoise) -> Floats:
    """Return weights w for which `rows @ w` is near `targets`. No entry is larger than ONE."""
    records, width = rows.shape
    lengths = _lengths(rows)
    radius = _typical_length(lengths, width, rho * _RADIUS_SHARE, add_noise)
    longest_gradient = _SLOPE_ONE * radius
    steepest = _steepest_slopes(lengths, longest_gradient)
    steps = step_count(records, width, rho)
    noise = DiscreteGaussian.calibrated(
        rho=rho * (1 - _RADIUS_SHARE) / steps, sensitivity=2 * longest_gradient
    )
    # It is the step that suits records of length 1, in the units of these.
    step_size = _STEP_SIZE * ONE / (radius * longest_gradient * records)
    weights, velocity, total = np.zeros((3, width))
    for step in range(steps):
        velocity *= _MOMENTUM
        velocity += add_noise(noise, _gradient(rows, targets, weights, steepest))
        weights = (weights - step_size * velocity).clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT)
        if step >= steps // 2:
            total += weights
    return np.asarray(total / (steps - steps // 2))


def _lengths(rows: Rows) -> Integers:
    """Return an integer above each record's l2 norm."""
    squares: Integers = rows.multiply(rows).sum(axis=1)
    return np.array([math.isqrt(square) + 1 for square in squares.tolist()], np.int64)


def _typical_length(lengths: Integers, width: int, rho: Fraction, add_noise: AddNoise) -> int:
    """Return about the geometric mean of the lengths, which may be far below what bounds allow."""
    last = math.ceil(_RADII_PER_DOUBLING * math.log2(width) / 2) or 1
    radii = [round(ONE * 2 ** (at / _RADII_PER_DOUBLING)) for at in range(last + 1)]
    positions = np.searchsorted(radii[:last], lengths)
    noise = DiscreteGaussian.calibrated(rho=rho, sensitivity=last)
    (total,) = add_noise(noise, positions.sum(keepdims=True))
    return radii[min(max(round(total / len(lengths)), 0), last)]


def _steepest_slopes(lengths: Integers, longest_gradient: int) -> Integers:
    """Return each record's limit on |slope|. This is what clips its gradient."""
    return np.minimum(_SLOPE_ONE, longest_gradient // lengths)


def _gradient(rows: Rows, targets: Integers, weights: Floats, steepest: Integers) -> Integers:
    errors = rows @ np.rint(weights * _WEIGHT_ONE).astype(np.int64) - targets * _WEIGHT_ONE
    slopes = steepest * errors.clip(-_SMOOTHED_ERROR, _SMOOTHED_ERROR) // _SMOOTHED_ERROR
    return np.asarray(rows.T @ slopes)
