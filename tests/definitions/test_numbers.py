import decimal
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpspec.definitions import InputError, exp_bounds, rational


@pytest.mark.parametrize(
    ("given_value", "number"),
    [
        ("0.1", Fraction(1, 10)),
        (" -1 / 4 ", Fraction(-1, 4)),
        ("−.5", Fraction(-1, 2)),
        ("1e-6", Fraction(1, 10**6)),
        (Decimal("2.50"), Fraction(5, 2)),
        (np.int64(3), 3),
        ("1/" + "9" * 1000, Fraction(1, 10**1000 - 1)),
    ],
)
def test_reads_exactly(given_value, number):
    assert rational(given_value) == number


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (0.1, "Pass the string '0.1'"),
        (float("nan"), "not a rational"),
        (True, "not a rational"),
        (None, "not a rational"),
        ("", "not a number"),
        ("1_0", "not a number"),
        (Decimal("inf"), "not a number"),
        ("1/0", "divides by zero"),
        ("1e999999999", "digits"),
        ("1" * 5000, "digits"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_refuses_with_the_cause(bad, cause):
    with pytest.raises(InputError, match=cause):
        rational(bad, "alpha")


@given(st.fractions(-200, 200, max_denominator=10**9), st.integers(1, 200))
def test_exp_bounds_enclose_narrowly(x, bits):
    low, high = exp_bounds(x, bits=bits)
    with decimal.localcontext(prec=150):
        true = Fraction((Decimal(x.numerator) / x.denominator).exp())
    assert low <= true <= high <= low * (1 + Fraction(1, 2**bits))
