"""Telling a list from the other things that Python can iterate over."""

from collections.abc import Iterable, Mapping, Set


def is_list(value: object) -> bool:
    """Return whether iterating over `value` gives its entries, in an order that means something.

    Text would give its characters, a dict its keys, and a set an order of its own.
    """
    if type(value) is list or type(value) is tuple:
        return True
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set)
