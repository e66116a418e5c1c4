"""Permute-and-flip."""

import math
from collections.abc import Iterable
from fractions import Fraction

import attrs

from dpspec.definitions._numbers import Exact, RationalLike, exact, positive, whole

from ._coins import Coins
from ._discrete_noise import positive_scale
from ._enclosures import GUARD_BITS, Bounds, decay_bounds
from ._exponential import listed_scores


@attrs.frozen
class PermuteAndFlip:
    """Visit the candidates in random order, and stop at i with probability e^(-gap_i / scale).

    gap_i is how far scores[i] lies below the best score. If no score moves by more than Δ, this is
    (2 Δ / scale, 0)-DP, and its expected gap is never larger than the exponential mechanism's.
    McKenna and Sheldon (2020).
    """

    scale: Fraction = attrs.field(converter=positive_scale)

    @classmethod
    def calibrated(
        cls, epsilon: RationalLike, *, sensitivity: RationalLike = 1
    ) -> "PermuteAndFlip":
        """Return the mechanism that is (ε, 0)-DP for scores that move by <= `sensitivity`."""
        return cls(2 * positive(sensitivity, "sensitivity") / positive(epsilon, "epsilon"))

    def sample(self, scores: Iterable[RationalLike], coins: Coins) -> int:
        """Return the chosen index. The order is drawn only as far as it is needed."""
        gaps = _gaps(scores)
        order = list(range(len(gaps)))
        for i in range(len(order)):
            j = i + coins.below(len(order) - i)
            order[i], order[j] = order[j], order[i]
            if coins.bernoulli_exp(gaps[order[i]] / self.scale):
                break  # A best candidate always stops the visit.
        return order[i]

    def probability_bounds(
        self, scores: Iterable[RationalLike], output: int, *, bits: int = 64
    ) -> Bounds:
        """Enclose the probability that `scores` give the index `output`, to within 2^-bits.

        Toss every candidate's coin first. The choice is uniform among those that accept, so the
        probability is p_i E[1 / (1 + the number of others that accept)], which falls as any other
        p_j grows.
        """
        gaps, bits = _gaps(scores), whole(bits, "bits", least=1)
        if whole(output, "output", least=None) not in range(len(gaps)):
            return Fraction(0), Fraction(0)
        bits += 2 * len(gaps).bit_length() + GUARD_BITS
        others = [decay_bounds(gap / self.scale, bits) for gap in gaps]
        low, high = others.pop(output)
        one = 1 << bits
        least, _ = _chance_of_winning([math.ceil(p * one) for _, p in others], one)
        _, most = _chance_of_winning([math.floor(p * one) for p, _ in others], one)
        return low * least, high * most


def _gaps(scores: Iterable[RationalLike]) -> list[Exact]:
    checked = [exact(score, "score") for score in listed_scores(scores)]
    best = max(checked)
    return [best - score for score in checked]


def _chance_of_winning(chances: list[int], one: int) -> Bounds:
    """Enclose E[1 / (1 + K)], K counting the successes of coins with these chances out of `one`."""
    masses = [one]
    for p in chances:
        pairs = zip([*masses, 0], [0, *masses], strict=True)
        masses = [(same * (one - p) + fewer * p) // one for same, fewer in pairs]
    low = sum(mass // (1 + count) for count, mass in enumerate(masses))
    rounded_away = one - sum(masses) + len(chances)
    return Fraction(low, one), Fraction(low + rounded_away, one)
