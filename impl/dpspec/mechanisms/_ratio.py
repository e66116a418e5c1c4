"""Rational stand-ins for e^ε, on the side that keeps the guarantee."""

import math
from fractions import Fraction

from dpspec.definitions import InputError, Privacy, exp_bounds, rational
from dpspec.definitions._numbers import RationalLike, positive

# The share of ε given up is about 2^-20; more bits would only lengthen every weight.
_SIGNIFICANT_BITS = 20


def ratio_within(epsilon: RationalLike, *, parts: int = 1) -> Fraction:
    """Return a short rational b with 1 < b <= e^(ε / parts), close to that bound."""
    exponent = Privacy(positive(epsilon, "epsilon")).epsilon / parts
    bits = _SIGNIFICANT_BITS + math.ceil(1 / exponent).bit_length()
    low, _ = exp_bounds(exponent, bits=2 * bits)
    return Fraction(math.floor(low * 2**bits), 2**bits)


def above_one(value: RationalLike) -> Fraction:
    """Return the base of a mechanism's weights, which must exceed 1."""
    base = rational(value, "base")
    if base <= 1:
        raise InputError(f"base={base} is not above 1. Pass a rational such as '3/2'.")
    return base
