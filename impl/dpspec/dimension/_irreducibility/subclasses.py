"""The subclasses of one class as bit sets, and their dimensions.

The learner asks for the dimension of very many small, overlapping subclasses. So, unlike the
solver for one large class, this keeps them as integers and remembers every answer.
"""

import itertools
import operator
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from dpspec.definitions import FiniteClass, InputError
from dpspec.definitions._errors import brief
from dpspec.definitions._numbers import RationalLike

Labels: TypeAlias = tuple[int, ...]
"""A function X -> {1, 2, ...}, written as its tuple of values."""

Mask: TypeAlias = int
"""A subclass: bit i is set if it holds member i, the members being in lexicographic order."""

Rows: TypeAlias = Iterable[Iterable[RationalLike]]

# Forgetting costs time only: no answer depends on what is remembered.
MOST_REMEMBERED = 500_000


def label_rows(rows: Rows) -> tuple[Labels, ...]:
    """Return the distinct rows in lexicographic order. Their values must be labels."""
    members = FiniteClass.of(rows).members
    for member in members:
        if not all(type(value) is int and value >= 1 for value in member):
            raise InputError(
                f"The row {brief(member)} holds a value that is not a label. "
                "Use the integers 1, 2, ..., as Discretisation gives them."
            )
    return members  # type: ignore[return-value]


def indices(mask: Mask) -> Iterator[int]:
    """Yield the positions of the members of a subclass, in increasing order."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Subclasses:
    """A class F of functions X -> {1, 2, ...}, with its restrictions and their sfat_2."""

    def __init__(self, rows: Rows) -> None:
        functions = FiniteClass.of(rows)
        self.members = label_rows(functions)
        self.points = range(functions.points)
        self.everything: Mask = (1 << len(self.members)) - 1
        self.having = [self._by_label(x) for x in self.points]
        """having[x][k] is F|(x,k), for the labels k taken at x, in increasing order."""
        self._cuts = [_cuts(by_label) for by_label in self.having]
        self._close: dict[int, Mask] = {}
        self._dimensions: dict[Mask, tuple[int, int]] = {}

    def _by_label(self, x: int) -> dict[int, Mask]:
        by_label: dict[int, Mask] = {}
        for index, member in enumerate(self.members):
            by_label[member[x]] = by_label.get(member[x], 0) | 1 << index
        return dict(sorted(by_label.items()))

    def mask(self, rows: Iterable[Iterable[RationalLike]]) -> Mask:
        """Return the subclass of the members that are among `rows`."""
        wanted = set(map(tuple, rows))
        return sum(1 << index for index, member in enumerate(self.members) if member in wanted)

    def rows(self, mask: Mask) -> tuple[Labels, ...]:
        """Return the members of a subclass, in lexicographic order."""
        return tuple(self.members[index] for index in indices(mask))

    def branches(self, mask: Mask, x: int) -> list[tuple[int, Mask]]:
        """Return each label k for which G|(x,k) is nonempty, with G|(x,k), by increasing k."""
        having = self.having[x]
        if mask.bit_count() >= len(having):
            return [(k, part) for k, members in having.items() if (part := mask & members)]
        found = []
        while mask:
            label = self.members[mask.bit_length() - 1][x]
            found.append((label, part := mask & having[label]))
            mask ^= part
        return sorted(found)

    def splits(self, mask: Mask, x: int, least: int) -> list[tuple[Mask, Mask]]:
        """Return the pairs {f(x) <= k}, {f(x) >= k + 2} that both have `least` members, by k."""
        found = []
        for below, above in self._cuts[x]:
            if (low := mask & below).bit_count() >= least:
                if (high := mask & above).bit_count() < least:
                    break
                found.append((low, high))
        return found

    def dimension(self, mask: Mask) -> int:
        """Return sfat_2 of a subclass; -1 if it is empty."""
        depth = self._dimensions.get(mask, (-1, 0))[0]
        while self.reaches(mask, depth + 1):
            depth += 1
        return depth

    def reaches(self, mask: Mask, depth: int) -> bool:
        """Return whether a subclass has dimension at least `depth` >= 0."""
        if mask.bit_count() < 1 << depth:
            return False
        if depth == 0:
            return True
        lower, upper = self._dimensions.get(mask, (0, mask.bit_count()))
        if not lower < depth <= upper:
            return depth <= lower
        found = self._needs_cells(mask, 1 << depth) and (
            depth == 1 or any(self._splits_at(mask, x, depth - 1) for x in self.points)
        )
        if len(self._dimensions) > MOST_REMEMBERED:
            self._dimensions.clear()
        self._dimensions[mask] = (depth, upper) if found else (lower, depth - 1)
        return found

    def _splits_at(self, mask: Mask, x: int, depth: int) -> bool:
        # As the cut rises its low side only gains and its high side only loses, so bisect.
        splits = self.splits(mask, x, 1 << depth)
        start, end = 0, len(splits)
        while start < end:
            middle = (start + end) // 2
            low, high = splits[middle]
            sides = (low, high) if low.bit_count() <= high.bit_count() else (high, low)
            short = next((side for side in sides if not self.reaches(side, depth)), None)
            if short is None:
                return True
            start, end = (middle + 1, end) if short == low else (start, middle)
        return False

    def _needs_cells(self, mask: Mask, count: int) -> bool:
        """Return whether a greedy cover by subclasses of dimension 0 uses `count` or more.

        No two leaves of a shattered tree share such a subclass. For `count` = 2 this is exact.
        """
        for _ in range(count - 1):
            fitting = mask
            while fitting:
                index = fitting.bit_length() - 1
                mask ^= 1 << index
                fitting &= mask & self._close_to(index)
            if not mask:
                return False
        return True

    def _close_to(self, index: int) -> Mask:
        """Return the members that are within 1 of member `index` everywhere."""
        if (close := self._close.get(index)) is None:
            close = self.everything
            for having, k in zip(self.having, self.members[index], strict=True):
                close &= having.get(k - 1, 0) | having[k] | having.get(k + 1, 0)
            self._close[index] = close
        return close


def _cuts(by_label: dict[int, Mask]) -> list[tuple[Mask, Mask]]:
    """Return {f(x) <= k} and {f(x) >= k + 2} for each label k that leaves both nonempty."""
    everything = sum(by_label.values())
    at_most = itertools.accumulate(by_label.values(), operator.or_)
    cuts = [
        (below, everything ^ below ^ by_label.get(k + 1, 0))
        for k, below in zip(by_label, at_most, strict=True)
    ]
    return [(below, above) for below, above in cuts if above]
