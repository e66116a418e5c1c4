"""Two-sided geometric noise."""

from fractions import Fraction

import attrs

from dpspec.definitions import Distribution, InputError
from dpspec.definitions._numbers import RationalLike, whole

from ._coins import Coins
from ._enclosures import above_one, ratio_within


def _bound(value: int | None) -> int | None:
    """A numpy integer becomes an int, or the type of an output would show that it was clamped."""
    return None if value is None else whole(value, "bound", least=None)


@attrs.frozen
class Geometric:
    """Add to an integer the noise z with weight q^|z|, q = 1/b; clamp to [low, high] if given.

    Moving the integer by at most Δ changes no probability by more than the factor b^Δ, so this is
    (Δ ln b, 0)-DP. Clamping is post-processing, and makes the outputs finitely many.
    """

    base: Fraction = attrs.field(converter=above_one)
    low: int | None = attrs.field(default=None, converter=_bound, kw_only=True)
    high: int | None = attrs.field(default=None, converter=_bound, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if self.high is not None:
            whole(self.high, "high", least=self.low)

    @classmethod
    def calibrated(
        cls,
        epsilon: RationalLike,
        *,
        sensitivity: int = 1,
        low: int | None = None,
        high: int | None = None,
    ) -> "Geometric":
        """Return the mechanism that is (ε, 0)-DP for an integer that moves by <= `sensitivity`."""
        base = ratio_within(epsilon, parts=whole(sensitivity, "sensitivity", least=1))
        return cls(base, low=low, high=high)

    def sample(self, value: int, coins: Coins) -> int:
        """Return the noisy value, in about 1 / ln b tosses.

        One choice gives the sign of z. Its size is then 1, plus 1 for each success of
        bernoulli(q) before the first failure. Tossing stops at a bound, where nothing more can
        change, so with both bounds every run is finite.
        """
        q = 1 / self.base
        step = coins.choice([q, 1 - q, q]) - 1
        noisy = whole(value, "value", least=None) + step
        while step and not self._is_past_bound(noisy, step) and coins.bernoulli(q):
            noisy += step
        return self._clamp(noisy)

    def probability(self, value: int, output: int) -> Fraction:
        """Return the exact probability that `value` gives `output`."""
        if output != self._clamp(output):
            return Fraction(0)
        noise = whole(output, "output", least=None) - whole(value, "value", least=None)
        at_least = 1 if output == self.low else self._tail(noise)
        beyond = 0 if output == self.high else self._tail(noise + 1)
        return Fraction(at_least - beyond)

    def distribution(self, value: int) -> Distribution[int]:
        """Return the exact distribution of the output, which needs both bounds."""
        if self.low is None or self.high is None:
            raise InputError(
                f"With low={self.low} and high={self.high} the outputs are infinitely many. "
                "Give both bounds, or ask probability(value, output)."
            )
        return Distribution({o: self.probability(value, o) for o in range(self.low, self.high + 1)})

    def _tail(self, k: int) -> Fraction:
        """Pr[z >= k]."""
        q = 1 / self.base
        return q**k / (1 + q) if k >= 1 else 1 - self._tail(1 - k)

    def _is_past_bound(self, noisy: int, step: int) -> bool:
        bound = self.high if step > 0 else self.low
        return bound is not None and step * (noisy - bound) >= 0

    def _clamp(self, noisy: int) -> int:
        noisy = noisy if self.low is None else max(noisy, self.low)
        return noisy if self.high is None else min(noisy, self.high)
