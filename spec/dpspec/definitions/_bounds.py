"""What is known of a column's value in every row of every table: its bounds, and conditions."""

import math
import operator
from collections.abc import Callable, Hashable
from typing import Any

import attrs

ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@attrs.frozen
class Condition:
    """A fact about one row: `variable` `test` `operand` is true, or is false if not `holds`.

    The test is an ordering, or "in" a set. None stands for a missing value, of which every
    ordering is false.
    """

    variable: Hashable
    test: str
    operand: Any
    holds: bool = True

    @classmethod
    def equal(cls, variable: Hashable, value: Hashable) -> "Condition":
        return cls(variable, "in", frozenset([value]))

    def negated(self) -> "Condition":
        return attrs.evolve(self, holds=not self.holds)

    def admits(self, value: Any) -> bool:
        if self.test == "in":
            return (value in self.operand) == self.holds
        return (value is not None and ORDERINGS[self.test](value, self.operand)) == self.holds


@attrs.frozen
class Bounds:
    """Every value x is in [low, high], or is missing (NaN) if it `may_be_missing`.

    An infinite end is a value that x may take. Each method returns bounds on a function of x.
    """

    low: float = -math.inf
    high: float = math.inf
    may_be_missing: bool = True

    @classmethod
    def of(cls, *values: float) -> "Bounds":
        present = [value for value in values if not math.isnan(value)] or [0.0]
        return cls(min(present), max(present), any(map(math.isnan, values)))

    @property
    def size(self) -> float:
        """The largest |x|."""
        return max(-self.low, self.high)

    def increasing(self, function: Callable[[float], float]) -> "Bounds":
        """f(x), for an f that never falls: [f(low), f(high)]."""
        return Bounds(function(self.low), function(self.high), self.may_be_missing)

    def clipped(self, low: float, high: float) -> "Bounds":
        """min(max(x, low), high). A missing value stays missing."""
        return self.increasing(lambda x: min(max(x, low), high))

    def either(self, other: "Bounds") -> "Bounds":
        """x in some rows, and another value in the rest."""
        missing = self.may_be_missing or other.may_be_missing
        return Bounds(min(self.low, other.low), max(self.high, other.high), missing)

    def filled(self, other: "Bounds") -> "Bounds":
        """x, or another value where x is missing."""
        present = attrs.evolve(self, may_be_missing=False)
        return present.either(other) if self.may_be_missing else self

    def absolute(self) -> "Bounds":
        """|x|."""
        return Bounds(max(self.low, -self.high, 0), self.size, self.may_be_missing)

    def combined(self, function: Callable[[float, float], float], other: "Bounds") -> "Bounds":
        """f(x, y), for +, -, ·, /, min or max: the extremes of f lie at the corners.

        Nothing is known if x / 0, 0 · ∞, ∞ / ∞ or ∞ - ∞ can occur.
        """
        if function is operator.truediv and other.low <= 0 <= other.high:
            return Bounds()
        xs, ys = ((b.low, b.high, min(max(0, b.low), b.high)) for b in (self, other))
        ends = Bounds.of(*(function(float(x), float(y)) for x in xs for y in ys))
        missing = self.may_be_missing or other.may_be_missing
        return Bounds() if ends.may_be_missing else Bounds(ends.low, ends.high, missing)

    def summed(self, count: int) -> "Bounds":
        """The sum of 1 to `count` values, where a missing one counts as 0."""
        present = self.filled(Bounds.of(0))
        return present.combined(operator.mul, Bounds.of(1, count)).with_gaps(
            math.isinf(present.size)
        )

    def with_gaps(self, may_be_missing: bool = True) -> "Bounds":
        return attrs.evolve(self, may_be_missing=self.may_be_missing or may_be_missing)

    def given(self, condition: Condition) -> "Bounds":
        """x, in the rows that meet a condition on x."""
        low, high = self.low, self.high
        if condition.test in ORDERINGS and condition.test.startswith("<") == condition.holds:
            high = min(high, condition.operand)
        elif condition.test in ORDERINGS:
            low = max(low, condition.operand)
        elif condition.holds and all(isinstance(x, int | float) for x in condition.operand):
            listed = Bounds.of(*condition.operand)
            low, high = max(low, listed.low), min(high, listed.high)
        return Bounds(low, max(low, high), self.may_be_missing and condition.admits(None))
