"""Checking the numbers, flags and choices that a user passes, each under its argument's `name`."""

import math
import numbers
from fractions import Fraction

from dpspec.definitions import InputError, rational
from dpspec.definitions._errors import brief

Number = float | Fraction | str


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


def whole_number(value: object, name: str, least: int) -> int:
    """Return an integer of at least `least`, which may be written as a float such as 1e6."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name}={brief(value)} is not allowed. Pass an integer from {least} up.")
    return int(value)


def one_of(value: object, name: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        listed = " or ".join(map(repr, choices))
        raise InputError(f"{name}={brief(value)} does not fit here. Pass {listed}.")
    return str(value)


def flag(value: object, name: str) -> bool:
    if value is not True and value is not False:
        raise InputError(f"{name}={brief(value)} is not a boolean. Pass True or False.")
    return value


def time_limit(value: object) -> float:
    """Return `max_seconds` as a positive float, which is infinite for None."""
    seconds = math.inf if value in (None, math.inf) else real(value, "max_seconds")
    if seconds <= 0:
        raise InputError(f"max_seconds={brief(value)} leaves no time. Pass more, or None.")
    return seconds


def optional_seed(value: object) -> int | None:
    return None if value is None else whole_number(value, "seed", 0)
