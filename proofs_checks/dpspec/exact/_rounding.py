"""Decimal arithmetic that always errs to one side."""

import decimal
import functools
from decimal import Decimal

from dpspec.definitions._numbers import Exact

DIGITS = 40


class Rounding(decimal.Context):
    """A context whose every result lies above the true one, or else below it."""

    def of(self, number: Exact) -> Decimal:
        """Return a rational as a decimal."""
        return self.divide(*number.as_integer_ratio())

    def exp(self, x: Decimal | int, /) -> Decimal:
        # `exp` and `ln` round to the nearest, whatever the context asks, but correctly.
        return max(self._outward(super().exp(x)), Decimal(0)) if x else Decimal(1)

    def ln(self, x: Decimal | int, /) -> Decimal:
        return Decimal(0) if x == 1 else self._outward(super().ln(x))

    def _outward(self, x: Decimal) -> Decimal:
        return self.next_plus(x) if self.rounding == decimal.ROUND_CEILING else self.next_minus(x)


@functools.cache
def roundings(digits: int) -> tuple[Rounding, Rounding]:
    """Return the contexts that round down and up."""
    down, up = (
        Rounding(digits, way, decimal.MIN_EMIN, decimal.MAX_EMAX, traps=[decimal.InvalidOperation])
        for way in (decimal.ROUND_FLOOR, decimal.ROUND_CEILING)
    )
    return down, up


DOWN, UP = roundings(DIGITS)
