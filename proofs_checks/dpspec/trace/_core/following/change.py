"""Where two datasets differ, so that the draws for the records they share can be shared too."""

import contextlib
from functools import cached_property
from typing import Any

import attrs

from dpspec._values.records import identity


@attrs.frozen(eq=False, slots=False)
class Change:
    """`first` is no longer than `second`."""

    first: list[Any] = attrs.field(factory=list)
    second: list[Any] = attrs.field(factory=list)

    @property
    def lengths(self) -> tuple[int, int]:
        return len(self.first), len(self.second)

    @cached_property
    def rows(self) -> tuple[list[int], list[int]]:
        """The positions, on each side, of the rows that the other lacks."""
        first, second = self.first, self.second
        start, end = 0, 0
        while start < len(first) and _is_same(first[start], second[start]):
            start += 1
        while start + end < len(first) and _is_same(first[-1 - end], second[-1 - end]):
            end += 1
        # What lies between is one person's rows, and those of others if they are interleaved.
        ours, theirs = range(start, len(first) - end), range(start, len(second) - end)
        waiting: dict[Any, list[int]] = {}
        for at in reversed(theirs):
            waiting.setdefault(identity(second[at]), []).append(at)
        matches = {at: left.pop() for at in ours if (left := waiting.get(identity(first[at])))}
        return [at for at in ours if at not in matches], sorted(set(theirs) - {*matches.values()})

    @property
    def added(self) -> list[int]:
        """The positions of the rows by which `second` is the longer."""
        own, other = self.rows
        return other[len(own) :]


def _is_same(one: Any, other: Any) -> bool:
    """Any matching of rows is a valid one, so == will do where it gives an answer."""
    with contextlib.suppress(Exception):
        if one is other or (one == other) is True:
            return True
    return identity(one) == identity(other)
