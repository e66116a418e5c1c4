"""A result is held to the true value, however near it lies."""

from decimal import Context, Decimal, localcontext
from fractions import Fraction

import pytest

from dpspec.conformance._operations import OPERATIONS

with localcontext(Context(prec=200)):
    E = Decimal(1).exp()
    TRUE_VALUES = [
        ("renyi", {"p": [1, 0], "q": ["1/2", "1/2"], "order": 2}, Decimal(2).ln()),
        ("compose_optimal", {"claims": [[1, 0]], "epsilon": 0}, (E - 1) / (E + 1)),
    ]


@pytest.mark.parametrize(("op", "args", "value"), TRUE_VALUES, ids=lambda x: str(x)[:15])
@pytest.mark.parametrize("digits", [15, 28, 50, 100])
def test_a_result_that_is_rounded_down_is_wrong_and_one_rounded_up_is_right(
    op, args, value, digits
):
    def what_is_wrong(error):
        result = str(Fraction(value) + Fraction(error, 10**digits))
        return OPERATIONS[op].what_is_wrong(args, result, OPERATIONS[op].answer(args))

    assert what_is_wrong(1) is None
    assert "below the true value" in what_is_wrong(-1)
