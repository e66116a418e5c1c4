"""The one error for bad input, and what its checks share."""

import reprlib
from collections.abc import Iterable, Mapping, Set


def is_list(value: object) -> bool:
    """Return whether iterating over `value` gives its entries, in an order that means something.

    Text would give its characters, a dict its keys, and a set an order of its own.
    """
    if type(value) is list or type(value) is tuple:
        return True
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set)


class InputError(ValueError):
    """A value cannot be used. The message gives the value, the cause and the remedy."""


def brief(value: object) -> str:
    """Return `value` as an error message should quote it: recognisable, and never long."""
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 60
    try:
        return shortener.repr(value)
    except ValueError:  # Python refuses to print integers of thousands of digits.
        return "a very long number"


def numeral(number: object) -> str:
    """Return a number as an error message should give it: 1/4, and never long."""
    try:
        return brief(str(number)).strip("'")
    except ValueError:
        return "a very long number"
