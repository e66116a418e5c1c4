"""Irrational probabilities: exact arithmetic on them, and decimals rounded in one direction."""

import decimal
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

import attrs

from dpspec.definitions._numbers import Exact

_Sum: TypeAlias = tuple[tuple[Exact, Exact], ...]
"""The sum of c e^x over the pairs (x, c), in increasing order of x and with no c = 0."""

_ONE: _Sum = ((0, 1),)
_MAX_PRODUCTS = 100_000
_DIGITS = 40
_PRECISIONS = _DIGITS, 4 * _DIGITS, 32 * _DIGITS
# A sum is known well enough once its bounds agree to this share.
_TOLERANCE = Decimal("1e-25")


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


DOWN, UP = roundings(_DIGITS)


class TooManyTerms(ArithmeticError):
    """A number has too many terms, or they cancel to too many digits."""


@attrs.frozen
class Real:
    """A quotient of two sums of c e^x, every c and x being rational. The lower sum is positive.

    By the Lindemann-Weierstrass theorem such a sum is 0 only if its terms cancel one by one. So
    ties are found exactly, and any other comparison by computing enough digits.
    """

    _top: _Sum
    _bottom: _Sum = _ONE

    @classmethod
    def of(cls, factor: Exact, exponent: Exact = 0) -> "Real":
        """Return factor e^exponent."""
        return cls(_collected([(exponent, factor)]))

    def __add__(self, other: "Real") -> "Real":
        if self._bottom == other._bottom:
            return Real(_collected(self._top + other._top), self._bottom)
        if not self._top:
            return other
        top = _product(self._top, other._bottom) + _product(other._top, self._bottom)
        return Real(_collected(top), _product(self._bottom, other._bottom))

    def __sub__(self, other: "Real") -> "Real":
        return self + other * Real.of(-1)

    def __mul__(self, other: "Real") -> "Real":
        return Real(_product(self._top, other._top), _product(self._bottom, other._bottom))

    def __truediv__(self, positive: "Real") -> "Real":
        return self * Real(positive._bottom, positive._top)

    def __le__(self, other: "Real") -> bool:
        difference = (other - self)._top
        return not difference or _scaled_bounds(difference)[0] > 0

    def log_above(self) -> Decimal:
        """Bound the logarithm of a positive number from above."""
        if self._top == self._bottom:
            return Decimal(0)
        share = UP.divide(_scaled_bounds(self._top)[1], _scaled_bounds(self._bottom)[0])
        return UP.add(UP.ln(share), UP.of(self._top[-1][0] - self._bottom[-1][0]))


def total(numbers: Iterable[Real]) -> Real:
    """Return the sum."""
    return sum(numbers, Real.of(0))


def _collected(terms: Iterable[tuple[Exact, Exact]]) -> _Sum:
    factors: defaultdict[Exact, Exact] = defaultdict(int)
    for exponent, factor in terms:
        factors[exponent] += factor
    return tuple(sorted(term for term in factors.items() if term[1]))


def _product(first: _Sum, second: _Sum) -> _Sum:
    if _ONE in (first, second):
        return first if second == _ONE else second
    if len(first) * len(second) > _MAX_PRODUCTS:
        raise TooManyTerms
    return _collected((x + y, c * d) for (x, c), (y, d) in itertools.product(first, second))


def _scaled_bounds(terms: _Sum) -> tuple[Decimal, Decimal]:
    """Enclose the sum over its largest e^x, between two numbers of one sign."""
    largest = terms[-1][0]
    for digits in _PRECISIONS:
        down, up = roundings(digits)
        low = high = Decimal(0)
        for exponent, factor in terms:
            powers = [way.exp(way.of(Fraction(exponent - largest))) for way in (down, up)]
            for_low, for_high = powers if factor > 0 else reversed(powers)
            low = down.fma(down.of(factor), for_low, low)
            high = up.fma(up.of(factor), for_high, high)
        if up.subtract(high, low) < down.multiply(_TOLERANCE, low.copy_abs()):
            return low, high
    raise TooManyTerms
