"""Randomised response."""

from fractions import Fraction

import attrs

from dpspec.definitions import Distribution, InputError
from dpspec.definitions._numbers import Exact, RationalLike, whole

from ._coins import Coins
from ._enclosures import above_one, ratio_within


@attrs.frozen
class RandomisedResponse:
    """Report one of 0, ..., categories - 1: the true one with weight b, each other with weight 1.

    Replacing the answer changes no probability by more than the factor b, so this is (ln b, 0)-DP.
    """

    base: Fraction = attrs.field(converter=above_one)
    categories: int = attrs.field(default=2, kw_only=True)

    def __attrs_post_init__(self) -> None:
        whole(self.categories, "categories", least=2)

    @classmethod
    def calibrated(cls, epsilon: RationalLike, *, categories: int = 2) -> "RandomisedResponse":
        """Return the mechanism that is (ε, 0)-DP."""
        return cls(ratio_within(epsilon), categories=categories)

    def sample(self, answer: int, coins: Coins) -> int:
        """Return the report."""
        return coins.choice(self._weights(answer))

    def distribution(self, answer: int) -> Distribution[int]:
        """Return the exact distribution of the report."""
        return Distribution.weighted(enumerate(self._weights(answer)))

    def _weights(self, answer: int) -> list[Exact]:
        if answer not in range(self.categories):
            raise InputError(f"answer={answer!r} is unknown. Pass one in 0..{self.categories - 1}.")
        return [self.base if report == answer else 1 for report in range(self.categories)]
