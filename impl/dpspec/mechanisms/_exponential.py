"""The exponential mechanism."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TypeVar

import attrs

from dpspec.definitions import Distribution, InputError
from dpspec.definitions._errors import is_list
from dpspec.definitions._numbers import RationalLike, whole

from ._coins import Coins
from ._enclosures import above_one, ratio_within

Score = TypeVar("Score")

# Up to this many candidates times the spread of their scores, the weights are written out.
MAX_DIRECT_SIZE = 2**16
_MAX_HALVINGS = 64


@attrs.frozen
class Exponential:
    """Return the index i with weight b^scores[i], for integer scores.

    If no score moves by more than Δ, neither a weight nor their sum changes by more than the
    factor b^Δ, so this is (2 Δ ln b, 0)-DP.
    """

    base: Fraction = attrs.field(converter=above_one)

    @classmethod
    def calibrated(cls, epsilon: RationalLike, *, sensitivity: int = 1) -> "Exponential":
        """Return the mechanism that is (ε, 0)-DP for scores that move by <= `sensitivity`."""
        return cls(ratio_within(epsilon, parts=2 * whole(sensitivity, "sensitivity", least=1)))

    def sample(self, scores: Iterable[int], coins: Coins) -> int:
        """Return the chosen index. Scores may lie any distance apart."""
        checked = _integers(scores)
        if len(checked) * (max(checked) - min(checked)) <= MAX_DIRECT_SIZE:
            return coins.choice(power_weights(self.base, checked))
        return sample_by_rejection(self.base, checked, coins)

    def distribution(self, scores: Iterable[int]) -> Distribution[int]:
        """Return the exact distribution of the chosen index."""
        return Distribution.weighted(enumerate(power_weights(self.base, _integers(scores))))


def listed_scores(scores: Iterable[Score]) -> list[Score]:
    """Return the scores as a list, which must have an order and a member."""
    if not is_list(scores):
        raise InputError(
            f"The scores are a {type(scores).__name__}. Pass a list with one for each candidate, "
            "in an order that does not depend on the data."
        )
    if not (listed := list(scores)):
        raise InputError("There are no scores, so nothing to choose. Pass at least one.")
    return listed


def _integers(scores: Iterable[int]) -> list[int]:
    return [s if type(s) is int else whole(s, "score", least=None) for s in listed_scores(scores)]


def power_weights(base: Fraction, exponents: Sequence[int]) -> list[int]:
    """Return integers in the proportion base^exponent."""
    least, most = min(exponents), max(exponents)
    weights = {
        k: base.numerator ** (k - least) * base.denominator ** (most - k) for k in set(exponents)
    }
    return [weights[k] for k in exponents]


def sample_by_rejection(base: Fraction, scores: Sequence[int], coins: Coins) -> int:
    """Return i with weight b^-g_i, g_i being its gap to the best score, without forming b^g_i.

    Propose i with weight 2^-h_i, for an integer h_i <= g_i log2 b, and accept it with probability
    2^h_i b^-g_i <= 1. The product is the weight wanted.
    """
    # log2 b >= (1 - 1/b) / ln 2, and 1 / ln 2 > 1.44. The second bound is better for a large b.
    rate = max((1 - 1 / base) * Fraction(36, 25), Fraction(math.floor(base).bit_length() - 1))
    best, (top, bottom) = max(scores), rate.as_integer_ratio()
    halvings = [min(_MAX_HALVINGS, (best - score) * top // bottom) for score in scores]
    proposal = [1 << (_MAX_HALVINGS - h) for h in halvings]
    while True:
        index = coins.choice(proposal)
        if _accepts(1 / base, best - scores[index], halvings[index], coins):
            return index


def _accepts(q: Fraction, gap: int, halvings: int, coins: Coins) -> bool:
    """Return whether U < 2^halvings q^gap, drawing only as many bits of the uniform U as decide."""
    drawn = width = 0
    while True:
        precision = width + halvings + gap.bit_length() + 8
        low, high = _power_bounds(q, gap, precision)
        shift = precision - width - halvings
        if (drawn + 1) << shift <= low:
            return True
        if drawn << shift >= high:
            return False
        drawn, width = 2 * drawn + coins.below(2), width + 1


def _power_bounds(q: Fraction, exponent: int, precision: int) -> tuple[int, int]:
    """Return integers low <= 2^precision q^exponent <= high, by squaring and rounding outward."""
    low = high = one = 1 << precision
    for bit in bin(exponent)[2:]:
        top, bottom = q.as_integer_ratio() if bit == "1" else (1, 1)
        low, high = low * low * top // (one * bottom), -(-high * high * top // (one * bottom))
    return low, high
