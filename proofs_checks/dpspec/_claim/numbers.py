"""Reading a number that a user gave."""

import math
import numbers

from dpspec.definitions import InputError, rational
from dpspec.definitions._errors import brief


def real(value: object, name: str) -> float:
    """Return a float, an integer, a Fraction or a text such as "1/3" as a finite float."""
    inexact = isinstance(value, numbers.Real) and not isinstance(value, numbers.Rational)
    try:
        number = float(value if inexact else rational(value, name))  # type: ignore[arg-type]
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise InputError(f"{name}={brief(value)} is not finite. Pass an ordinary number.")
    return number
