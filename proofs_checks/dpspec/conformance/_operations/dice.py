"""The choices that a generator makes, all through one function."""

import hashlib
import itertools
from collections.abc import Callable, Sequence
from typing import TypeVar

import attrs

T = TypeVar("T")


@attrs.frozen
class Dice:
    """`between(low, high)` chooses an integer. Choices nearer 0 should make simpler cases."""

    between: Callable[[int, int], int]

    @classmethod
    def seeded(cls, seed: str) -> "Dice":
        """Return dice that roll the same on every version of Python, as `random` does not."""
        rolls = itertools.count()

        def between(low: int, high: int) -> int:
            digest = hashlib.sha256(f"{seed} {next(rolls)}".encode()).digest()
            return low + int.from_bytes(digest, "big") % (high - low + 1)

        return cls(between)

    def pick(self, choices: Sequence[T]) -> T:
        """Return one of `choices`, the simplest of which should come first."""
        return choices[self.between(0, len(choices) - 1)]

    def one_in(self, n: int) -> bool:
        """Return True about once in n times."""
        return self.between(1, n) == n

    def several(self, fewest: int, most: int, make: Callable[[], T]) -> list[T]:
        """Return between `fewest` and `most` things."""
        return [make() for _ in range(self.between(fewest, most))]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        """Return `items` in some order, for the price of one choice."""
        if not (seed := self.between(0, 999)):
            return list(items)
        dice, left = Dice.seeded(f"order {seed}"), list(items)
        return [left.pop(dice.between(0, len(left) - 1)) for _ in items]

    def tape(self, length: int) -> str:
        """Return a tape of `length` bytes that look random."""
        return hashlib.shake_256(b"%d" % self.between(0, 10**6)).hexdigest(length)
