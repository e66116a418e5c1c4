"""Hypotheses and finite classes. The domain is X = {0, ..., points - 1}."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from fractions import Fraction
from typing import TypeAlias

import attrs

from ._errors import InputError, brief, is_list
from ._numbers import Exact, RationalLike, between, exact, whole

Function: TypeAlias = tuple[Exact, ...]
"""A function X -> Q, written as its tuple of values."""


def as_function(values: Iterable[RationalLike]) -> Function:
    """Return the function with these values, each exact."""
    if not is_list(values):
        raise InputError(f"{brief(values)} is not a row of values. Pass one such as [1, '1/2'].")
    return tuple(map(exact, values))


def check_point(point: int, points: int) -> None:
    """Refuse a point that is not in X."""
    if point not in range(points):
        raise InputError(f"Point {brief(point)} is outside the domain. Use one in 0..{points - 1}.")


def check_rows(rows: Iterable[Sized], points: int) -> None:
    """Refuse a row that does not have one value for each point."""
    for row in rows:
        if len(row) != points:
            raise InputError(
                f"The row {brief(row)} has {len(row)} values for {points} points. "
                "Give every row one value for each point."
            )


def _unit_values(values: Iterable[RationalLike]) -> tuple[Fraction, ...]:
    return tuple(between(value, -1, 1, "h(x)") for value in as_function(values))


def _distinct_sorted(rows: Iterable[Iterable[RationalLike]]) -> tuple[Function, ...]:
    return tuple(sorted(set(map(as_function, rows))))


@attrs.frozen
class Hypothesis:
    """A function h: X -> [-1, 1]."""

    values: tuple[Fraction, ...] = attrs.field(converter=_unit_values)

    def __attrs_post_init__(self) -> None:
        if not self.values:
            raise InputError("The hypothesis has no values. Give it one for each point.")

    def __call__(self, point: int) -> Fraction:
        check_point(point, len(self.values))
        return self.values[point]


@attrs.frozen
class FiniteClass:
    """A finite set H of functions X -> Q. It may be empty; X may not.

    Dimensions make sense for any rationals, so the range is open: a class of hypotheses takes
    values in [-1, 1], and a discretised class in {1, ..., K}. The members are kept without
    repeats and in lexicographic order, so equal sets are equal classes.
    """

    points: int
    members: tuple[Function, ...] = attrs.field(converter=_distinct_sorted)

    def __attrs_post_init__(self) -> None:
        check_rows(self.members, whole(self.points, "points", least=1))

    @classmethod
    def of(cls, rows: Iterable[Iterable[RationalLike]]) -> "FiniteClass":
        """Return the class with these rows as members. With no rows, X has one point."""
        if isinstance(rows, Mapping) or not isinstance(rows, Iterable):
            raise InputError(f"{brief(rows)} is not a class. Pass rows such as [[1, 2], [2, 1]].")
        if isinstance(rows, FiniteClass):
            return rows
        members = list(map(as_function, rows))
        return cls(len(members[0]) if members else 1, members)

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[Function]:
        return iter(self.members)

    def __or__(self, other: "FiniteClass") -> "FiniteClass":
        """Return the union of two classes on one domain."""
        return FiniteClass(self._shared_points(other), [*self, *other])

    def __add__(self, other: "FiniteClass") -> "FiniteClass":
        """Return {h + g : h in H, g in G}, for two classes on one domain."""
        sums = ([a + b for a, b in zip(h, g, strict=True)] for h in self for g in other)
        return FiniteClass(self._shared_points(other), sums)

    def _shared_points(self, other: "FiniteClass") -> int:
        if getattr(other, "points", None) != self.points:
            raise InputError(
                f"{brief(other)} is not a class on {self.points} points. Give both one domain."
            )
        return self.points
