"""When two outputs of a mechanism are the same."""

import dataclasses
import enum
import numbers
import re
from collections.abc import Hashable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import attrs

from dpspec.definitions import InputError
from dpspec.definitions._internal import brief

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def _without_addresses(message: str) -> str:
    """An object's address changes from run to run, and says nothing of the data."""
    return _ADDRESS.sub("", message)


@attrs.frozen(repr=False)
class Raised:
    """The output of a run that raised an exception. Its message may quote the data."""

    kind: type[BaseException]
    message: str = attrs.field(converter=_without_addresses)

    def __repr__(self) -> str:
        return f"raises {self.kind.__name__}({self.message!r})"


def identity(output: Any) -> Hashable:
    """Return a key that is equal for two outputs if they have one value and one form.

    Python's == is too coarse for a proof: it merges 1, True and 1.0, 0.0 and -0.0, and dicts or
    sets whose order gives the data away.
    """
    kind: Any = type(output)
    if kind is int or kind is str or output is None or kind is Raised:
        key: Hashable = output
    elif kind is bool or isinstance(output, enum.Enum | bytes | type):
        key = kind, output
    elif isinstance(output, tuple | list | set | frozenset):
        key = kind, tuple(map(identity, output))
    elif isinstance(output, float):
        key = float, repr(float(output))
    elif isinstance(output, complex | Decimal):
        key = kind, str(output)
    elif isinstance(output, numbers.Rational):
        key = Fraction(int(output.numerator), int(output.denominator))
    else:
        key = kind, _parts(output)
    return key


def _parts(output: Any) -> Hashable:
    kind: Any = type(output)
    if isinstance(output, Mapping):
        return identity(list(output.items()))
    if kind.__module__ == "numpy":
        return str(output.dtype), output.shape, identity(output.tolist())
    if attrs.has(kind):
        return identity([getattr(output, field.name) for field in attrs.fields(kind)])
    if dataclasses.is_dataclass(output):
        return identity([getattr(output, field.name) for field in dataclasses.fields(output)])
    if isinstance(output, Hashable) and any("__eq__" in vars(base) for base in kind.__mro__[:-1]):
        return output
    raise InputError(
        f"The output {brief(output)} cannot be compared with another. Return numbers, strings, "
        "arrays, dataclasses, or containers of those."
    )
