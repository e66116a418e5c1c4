"""Exact numbers written so that they read back unchanged."""

from decimal import Decimal
from fractions import Fraction

from dpspec.definitions import InputError
from dpspec.definitions._numbers import MAX_DIGITS, Exact

_MOST_DECIMALS = 20
_LARGEST_SAFE_INTEGER = 2**53
_TOO_LONG = 10**MAX_DIGITS


def fraction_text(value: Exact) -> str:
    """Return `value` as 3 or 1/4."""
    if max(abs(value.numerator) * 10, value.denominator) >= _TOO_LONG:
        raise InputError(
            f"The answer holds a number of about {MAX_DIGITS} digits or more, which could not be "
            "read back. Round the values of the class."
        )
    return str(value)


def number_text(value: Exact) -> str:
    """Return `value` as 0.25 if it has a short decimal form, and otherwise as 1/3."""
    text = fraction_text(value)
    for places in range(1, _MOST_DECIMALS + 1) if value.denominator > 1 else ():
        if (scaled := Fraction(value) * 10**places).denominator == 1:
            decimal = f"{Decimal(f'{scaled}e-{places}'):f}"
            return decimal if len(decimal) <= len(text) + 2 else text
    return text


def number_json(value: Exact) -> int | str:
    """Return `value` as JSON holds a rational: an integer if every reader keeps it, else text."""
    small_integer = value.denominator == 1 and abs(value.numerator) < _LARGEST_SAFE_INTEGER
    return int(value) if small_integer else fraction_text(value)
