"""The exponential mechanism, drawn part by part from rounded weights. The guarantee rests on this.

Let an outcome h have a public prior p(h) >= 0 and a whole cost C(h), which adding a record raises
by between 0 and Δ. The law P(h) ∝ p(h) b^-C(h) is (2 Δ ln b)-DP when a record is replaced.

A sampler writes P(h) as a product of conditional probabilities, and makes one `pick` for each. If
the picks along every path are off by at most R roundings in all, then its law lies within the
factor e^(R r) of P on every table, and it is (2 Δ ln b + 2 R r)-DP. So 2 R r is taken from ε before
b is chosen. No outcome that P allows has probability 0.
"""

import functools
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from dpspec.definitions import InputError
from dpspec.mechanisms import Coins
from dpspec.mechanisms._enclosures import ratio_within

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


def sample_chains(
    costs: Integers,
    link: Callable[[int], Weights],
    *,
    prior: Weights,
    sensitivity: int,
    epsilon: Fraction,
    coins: Coins,
) -> list[list[int]]:
    """Return levels v_0, v_1, ... for each chain g. Together they are (ε, 0)-DP.

    They have the weight prod_i prior[v_i] b^-costs[g, i, v_i] link(i)[v_i, v_(i+1)], and each level
    must have a link to some level. The total cost has Δ = `sensitivity`.
    """
    mechanism = Mechanism(epsilon, sensitivity, chain_roundings(*costs.shape), coins)
    return [
        _sample_chain(Weights.powers(mechanism.base, chain) * prior, link, mechanism)
        for chain in costs
    ]


def chain_roundings(chains: int, length: int, levels: int) -> int:
    """Return the most roundings in the picks of the chains, one pick for each position."""
    return chains * length * pick_roundings(length * (POWER_ROUNDINGS + levels + 3))


def _sample_chain(own: Weights, link: Callable[[int], Weights], mechanism: Mechanism) -> list[int]:
    """Draw by dynamic programming over all sequences of levels."""
    # onward[i][v] is the total weight of positions i, i + 1, ... when v_i = v.
    onward = [own[at] for at in range(len(own.mantissas))]
    for at in reversed(range(len(onward) - 1)):
        onward[at] *= (link(at) * onward[at + 1]).sum()
    chosen = [mechanism.pick(onward[0])]
    for at, weights in enumerate(onward[1:]):
        chosen.append(mechanism.pick(link(at)[chosen[-1]] * weights))
    return chosen
