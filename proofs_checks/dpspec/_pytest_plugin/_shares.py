"""Splitting one false-alarm rate among the audits of a run.

By the union bound it is enough that the shares sum to at most the rate. They are fixed without
knowing which tests audit, or how often, and with no messages between xdist's workers.
"""

import math
from decimal import ROUND_DOWN, Context
from fractions import Fraction

_FOR_TESTS = Fraction(99, 100)


def share_of_a_test(rate: float, tests: int) -> Fraction:
    """Return what each of so many selected tests may spend."""
    return Fraction(rate) * _FOR_TESTS / tests


def share_outside_tests(rate: float, processes: int) -> Fraction:
    """Return what each process may spend outside any test, as when it imports a test module."""
    return Fraction(rate) * (1 - _FOR_TESTS) / processes


def confidence(share: Fraction, k: int) -> float:
    """Return the confidence of the k-th audit that uses a share, rounded up.

    It may spend 1/(k(k+1)) of the share, and those fractions sum to 1.
    """
    error = share / (k * (k + 1))
    two_digits = Context(prec=2, rounding=ROUND_DOWN).divide(error.numerator, error.denominator)
    rounded = float(1 - Fraction(two_digits))
    return rounded if rounded >= 1 - error else math.nextafter(rounded, 1)
