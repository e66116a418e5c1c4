"""Rationals on one side or both of the irrational numbers in the samplers' laws, such as e^ε."""

import functools
import itertools
import math
from fractions import Fraction

from dpspec.definitions import InputError, Privacy, exp_bounds, rational
from dpspec.definitions._numbers import Exact, RationalLike, positive
from dpspec.definitions._series import Bounds as Bounds
from dpspec.definitions._series import pi_bounds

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


# Past this, e^-x is only said to lie below 2^-MAX_EXPONENT: its digits could fill the memory.
MAX_EXPONENT = 2**14
GUARD_BITS = 8


def decay_bounds(x: Exact, bits: int) -> Bounds:
    """Enclose e^-x, for x >= 0."""
    if x > MAX_EXPONENT:
        return Fraction(0), Fraction(1, 1 << MAX_EXPONENT)
    low, high = exp_bounds(-x, bits=bits)
    return low, min(high, Fraction(1))


def laplace_total_bounds(scale: Fraction, bits: int) -> Bounds:
    """Enclose the sum of q^|z| over the integers, (1 + q) / (1 - q), for q = e^(-1/scale)."""
    # 1 - q is near 1 / scale, so the subtraction loses that many bits.
    low, high = decay_bounds(1 / scale, bits + math.ceil(scale).bit_length() + GUARD_BITS)
    return (1 + low) / (1 - low), (1 + high) / (1 - high)


@functools.lru_cache(maxsize=64)
def gaussian_total_bounds(variance: Fraction, bits: int) -> Bounds:
    """Enclose the sum of exp(-z^2 / (2 σ^2)) over the integers.

    It is θ(1 / (2 σ^2)), and by Poisson summation sqrt(2 π σ^2) θ(2 π^2 σ^2). One of the two
    converges at once.
    """
    bits += GUARD_BITS
    if variance < 1:
        return _theta_bounds(1 / (2 * variance), bits)
    pi_low, pi_high = pi_bounds(bits + GUARD_BITS)
    one = 1 << bits
    root_low = Fraction(math.isqrt(math.floor(2 * pi_low * variance * one * one)), one)
    root_high = Fraction(math.isqrt(math.ceil(2 * pi_high * variance * one * one)) + 1, one)
    return (
        root_low * _theta_bounds(2 * pi_high**2 * variance, bits)[0],
        root_high * _theta_bounds(2 * pi_low**2 * variance, bits)[1],
    )


def _theta_bounds(a: Fraction, bits: int) -> Bounds:
    """Enclose θ(a), the sum of exp(-a k^2) over the integers, for a >= 1/2.

    From k = 1 on the terms at least halve, so those from any k on sum to at most twice the first.
    """
    one = 1 << (bits + GUARD_BITS)
    low = high = one
    for k in itertools.count(1):
        if a * k * k > bits + GUARD_BITS:  # The term is below 1 / one.
            break
        term_low, term_high = decay_bounds(a * k * k, bits)
        low, high = low + 2 * math.floor(term_low * one), high + 2 * math.ceil(term_high * one)
    return Fraction(low, one), Fraction(high + 4, one)
