"""Sparse selection: privately naming an item that many users hold."""

import bisect
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, TypeVar

import attrs

from dpspec.definitions import Distribution, InputError, rational
from dpspec.definitions._errors import brief
from dpspec.definitions._numbers import RationalLike, whole

from ._coins import Coins
from ._enclosures import above_one, ratio_within
from ._exponential import power_weights

Item = TypeVar("Item", bound=Any)

# The weight of "nothing" has about 20 T bits, and no run has anywhere near this many users.
MAX_THRESHOLD = 2**17


def _delta(value: RationalLike) -> Fraction:
    delta = rational(value, "delta")
    if not 0 < delta <= 1:
        raise InputError(f"delta={delta} is out of range. Pass one in (0, 1], such as '1e-6'.")
    return delta


def _held(items: Iterable[Item]) -> set[Item]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InputError(f"{brief(items)} is not a set of items. Give each user one, as ['cat'].")
    return set(items)


@attrs.frozen
class SparseSelection:
    """Return an item u with weight b^c(u), or None with weight b^T.

    Each user gives a set of at most s = `set_size` items, c(u) >= 1 counts the sets that hold u,
    and T is the least integer with s b^(1 - T) <= δ/2. Replacing one user's set moves each count
    by at most 1, and the at most s items that it brings in or takes out have probability at most
    δ/2. So this is (2 ln b, δ)-DP. Golowich (2021), Proposition 7, after Ghazi, Kumar and
    Manurangsi (2020).

    Items must be sortable, and equal items must look alike: of 1 and 1.0, the output would show
    which came first. They are offered to the coins in increasing order, and None last.
    """

    base: Fraction = attrs.field(converter=above_one)
    delta: Fraction = attrs.field(converter=_delta)
    set_size: int
    threshold: int = attrs.field(init=False)

    @threshold.default
    def _least_threshold(self) -> int:
        needed = 2 * whole(self.set_size, "set_size", least=1) / self.delta
        enough = 1
        while self.base**enough < needed:
            enough *= 2
            if enough > MAX_THRESHOLD:
                raise InputError(
                    f"base={self.base} and delta={self.delta} need over {MAX_THRESHOLD} users to "
                    "agree on an item. Raise epsilon or delta."
                )
        return 1 + bisect.bisect_left(range(enough), True, key=lambda k: self.base**k >= needed)

    @classmethod
    def calibrated(
        cls, epsilon: RationalLike, delta: RationalLike, set_size: int
    ) -> "SparseSelection":
        """Return the mechanism that is (ε, δ)-DP."""
        return cls(ratio_within(epsilon, parts=2), delta, set_size)

    def sample(self, sets: Iterable[Iterable[Item]], coins: Coins) -> Item | None:
        """Return the chosen item, or None for "nothing"."""
        outputs, weights = self._weighted_outputs(sets)
        return outputs[coins.choice(weights)]

    def distribution(self, sets: Iterable[Iterable[Item]]) -> Distribution[Item | None]:
        """Return the exact distribution of the output."""
        return Distribution.weighted(zip(*self._weighted_outputs(sets), strict=True))

    def _weighted_outputs(
        self, sets: Iterable[Iterable[Item]]
    ) -> tuple[list[Item | None], list[int]]:
        counts: Counter[Item] = Counter()
        for held in map(_held, sets):
            if len(held) > self.set_size or None in held:
                raise InputError(
                    f"The set {brief(held)} has None or over {self.set_size} items. "
                    "Cut it by a fixed rule, or raise set_size."
                )
            counts.update(held)
        items = sorted(counts)
        exponents = [*(counts[item] for item in items), self.threshold]
        return [*items, None], power_weights(self.base, exponents)
