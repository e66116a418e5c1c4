"""Datasets as strings, and the one change that makes two of them neighbours.

A dataset is spelt with one character for each member: chr(0) is the simplest member, and the next
few are the extreme ones. Strings are compact, and quick to splice and to hash.
"""

import bisect
from collections.abc import Sequence

import attrs

Spelt = tuple[str, str]


def repeated(members: Sequence[str], size: int) -> str:
    return ("".join(members) * (size // len(members) + 1))[:size]


@attrs.frozen
class Change:
    """Neighbours `before + old + after` and `before + new + after`. `old` is "" for an addition."""

    before: str
    old: str
    new: str
    after: str

    @classmethod
    def between(cls, first: str, second: str) -> "Change":
        short, long = sorted((first, second), key=len)
        place = bisect.bisect(
            range(len(short)), False, key=lambda i: short[: i + 1] != long[: i + 1]
        )
        old = short[place : place + 1] if len(short) == len(long) else ""
        return cls(long[:place], old, long[place : place + 1], long[place + 1 :])

    @property
    def pair(self) -> Spelt:
        return self.before + self.old + self.after, self.before + self.new + self.after


@attrs.frozen
class Sizes:
    """Datasets hold `least` to `most` members, and a change `adds` one or else replaces one."""

    least: int
    most: int
    adds: bool

    @property
    def smallest(self) -> int:
        """The least size of a dataset to which a change can be made."""
        return self.least if self.adds else max(self.least, 1)

    @property
    def largest(self) -> int:
        return self.most - 1 if self.adds else self.most

    def nearest(self, size: int) -> int:
        return min(max(size, self.smallest), self.largest)

    def changed(self, base: str, new: str, place: int | None = None) -> Spelt:
        """Return `base`, and its neighbour with `new` at `place` or else at the end."""
        if self.adds:
            place = len(base) if place is None else place
            return base, base[:place] + new + base[place:]
        place = len(base) - 1 if place is None else min(place, len(base) - 1)
        return base, base[:place] + new + base[place + 1 :]
