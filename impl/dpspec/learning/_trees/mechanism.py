"""The exponential mechanism, drawn part by part from rounded weights. The guarantee rests on this.

Let an outcome h have a public prior p(h) >= 0 and a whole cost C(h), which adding a record raises
by between 0 and Δ. The law P(h) ∝ p(h) b^-C(h) is (2 Δ ln b)-DP when a record is replaced.

A sampler writes P(h) as a product of conditional probabilities, and makes one `pick` for each. If
the picks along every path are off by at most R roundings in all, then its law lies within the
factor e^(R r) of P on every table, and it is (2 Δ ln b + 2 R r)-DP. So 2 R r is taken from ε before
b is chosen. No outcome that P allows has probability 0.
"""

import functools
from fractions import Fraction

import numpy as np

from dpspec.definitions import InputError
from dpspec.mechanisms import Coins
from dpspec.mechanisms._ratio import ratio_within

from .._sample import Integers
from .weights import POWER_ROUNDINGS, ROUNDING, Weights

_MANTISSA_BITS = 53
# Weights within this many halvings of the largest are written out as integers.
_NEAR = 128


def pick_roundings(weight_roundings: int) -> int:
    """Return how far off a pick can be: by its weight, by their total, and once for far weights."""
    return 2 * weight_roundings + 1


@functools.lru_cache(maxsize=256)
def base_for(epsilon: Fraction, sensitivity: int, roundings: int) -> Fraction:
    """Return b > 1 with 2 Δ ln b + 2 R r <= ε."""
    if (left := epsilon - 2 * roundings * ROUNDING) <= 0:
        raise InputError(
            f"A step's share of epsilon, {float(epsilon):.3g}, does not cover its rounding. Raise "
            "epsilon, or use fewer bins."
        )
    return ratio_within(left, parts=2 * sensitivity)


class Mechanism:
    """One (ε, 0)-DP draw of an outcome, whose picks may use up `roundings`."""

    def __init__(self, epsilon: Fraction, sensitivity: int, roundings: int, coins: Coins) -> None:
        self.base = base_for(epsilon, sensitivity, roundings)
        self._unused = roundings
        self._coins = coins

    def pick(self, weights: Weights) -> int:
        """Return an index with probability in proportion to its weight.

        A far weight is offered as if it were `_NEAR` halvings below the largest, and must then win
        a toss for the halvings left out. If it loses, the largest is returned, whose probability
        grows by under 2^-100 of itself. So every run is finite, and no integer is long.
        """
        self._unused -= pick_roundings(weights.roundings)
        if self._unused < 0:
            raise RuntimeError("The sampler rounds more often than was charged to epsilon.")
        largest = int(weights.exponents.argmax())
        halvings = (weights.exponents[largest] - weights.exponents).tolist()
        digits = np.ldexp(weights.mantissas, _MANTISSA_BITS).astype(np.int64).tolist()
        offers = [d << max(0, _NEAR - h) for d, h in zip(digits, halvings, strict=True)]
        index = self._coins.choice(offers)
        for owed in range(halvings[index] - _NEAR, 0, -_NEAR):
            if not self._coins.bernoulli(Fraction(1, 1 << min(owed, _NEAR))):
                return largest
        return index


def sample_each(
    costs: Integers, prior: Weights, epsilon: Fraction, coins: Coins, *, sensitivity: int = 1
) -> list[int]:
    """Return a column for each row of `costs`. It is (ε, 0)-DP if their sum has this Δ."""
    roundings = len(costs) * pick_roundings(POWER_ROUNDINGS + 1)
    mechanism = Mechanism(epsilon, sensitivity, roundings, coins)
    weights = Weights.powers(mechanism.base, costs) * prior
    return [mechanism.pick(weights[row]) for row in range(len(costs))]
