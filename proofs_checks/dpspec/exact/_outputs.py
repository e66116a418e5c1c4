"""When two outputs of a mechanism are the same."""

import dataclasses
import dis
import enum
import numbers
import types
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import attrs

from dpspec._values.objects import (
    attributes,
    closure,
    compared_by_identity,
    is_a,
    is_library,
    is_transparent,
    namespace,
    without_addresses,
)
from dpspec.definitions._errors import InputError, brief

from ._stand_ins import StandIn


@attrs.frozen(repr=False)
class Raised:
    """The output of a run that raised an exception. Its message may quote the data."""

    kind: type[BaseException]
    message: str = attrs.field(converter=without_addresses)
    details: str = attrs.field(default="{}", converter=without_addresses)
    arguments: str = attrs.field(default="()", converter=without_addresses)
    is_meant: bool = attrs.field(default=False, eq=False)
    """It comes from a `raise` in the user's own code."""

    @classmethod
    def of(cls, error: BaseException) -> "Raised":
        """Describe an exception, with the attributes that it was given."""
        last = error.__traceback__
        while last and last.tb_next:
            last = last.tb_next
        is_meant = (
            last is not None
            and not isinstance(error, AssertionError | NotImplementedError)
            and dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
            and not is_library(last.tb_frame.f_globals.get("__name__"))
        )
        return cls(type(error), str(error), repr(vars(error)), repr(error.args), is_meant)

    def __repr__(self) -> str:
        details = "" if self.details == "{}" else f" with {self.details}"
        return f"raises {self.kind.__name__}({self.message!r}){details}"


def identity(output: Any, lasting: Collection[int] = ()) -> Hashable:
    """Return a key that is equal for two outputs only if they have the same value and form.

    Python's == is too coarse for a proof: it merges 1, True and 1.0, 0.0 and -0.0, and dicts or
    sets whose order gives the data away, and it overlooks attributes. An object compared by
    identity is an output only if it outlasts the runs: `lasting` has the ids of those that do.
    """
    try:
        return _key(output, lasting)
    except RecursionError:
        raise _incomparable(f"of type {type(output).__name__}, which holds itself,") from None


def _key(output: Any, lasting: Collection[int]) -> Hashable:
    kind: Any = type(output)
    if kind is int or kind is str or output is None or kind is Raised:
        key: Hashable = output
    elif issubclass(kind, StandIn):
        key = output._as_output()
    elif kind is bool or isinstance(output, enum.Enum | type):
        key = kind, output
    elif kind is tuple or kind is list:
        key = kind, tuple([_key(part, lasting) for part in output])
    elif kind is Fraction or kind is float or kind.__module__ == "numpy":
        key = _value(output, lasting)
    else:
        key = kind, _value(output, lasting), _named_keys(_state(output), lasting)
    return key


def _named_keys(named: dict[str, Any], lasting: Collection[int]) -> Hashable:
    return tuple([(name, _attribute_key(part, lasting)) for name, part in named.items()])


def _attribute_key(part: Any, lasting: Collection[int]) -> Hashable:
    """As `_key`, but a function or a helper object that the run made is compared by contents."""
    if id(part) in lasting or is_a(part, StandIn):
        return _key(part, lasting)
    kind: Any = type(part)
    if kind is types.FunctionType:
        held = [closure(part), part.__defaults__, part.__kwdefaults__, vars(part)]
        return part.__code__, id(part.__globals__), _key(held, lasting)
    if compared_by_identity(part) and is_transparent(part) and (named := attributes(part)):
        return kind, _named_keys(named, lasting)
    return _key(part, lasting)


def _value(output: Any, lasting: Collection[int]) -> Hashable:
    """Return the key of an output apart from its attributes."""
    kind: Any = type(output)
    if isinstance(output, float):
        return float, repr(float(output))
    if isinstance(output, complex | Decimal):
        return kind, str(output)
    if isinstance(output, numbers.Rational):
        return Fraction(int(output.numerator), int(output.denominator))
    if kind.__module__ == "numpy" and hasattr(output, "dtype"):
        return kind, str(output.dtype), output.shape, _key(output.tolist(), lasting)
    if isinstance(output, tuple | list | set | frozenset):
        return _key(list(output), lasting)
    if isinstance(output, Mapping):
        return _key(list(output.items()), lasting)
    if compared_by_identity(output) and id(output) in lasting:
        return id(output)
    if _has_fields(output):
        return None
    if isinstance(output, Hashable) and not compared_by_identity(output):
        # Equal times can be in different zones.
        return output, without_addresses(repr(output))
    raise _incomparable(brief(output))


def _has_fields(output: Any) -> bool:
    return attrs.has(type(output)) or dataclasses.is_dataclass(output)


def _state(output: Any) -> dict[str, Any]:
    """Return the attributes of an output, less what a library's class caches in them."""
    if _has_fields(output) or not is_library(type(output).__module__):
        found = attributes(output)
        found.pop("_attrs_cached_hash", None)
        return found
    found = attributes(output) if isinstance(output, defaultdict) else namespace(output) or {}
    return {name: part for name, part in found.items() if name[:1] != "_"}


def _incomparable(shown: str) -> InputError:
    return InputError(
        f"The output {shown} cannot be compared with another. Return numbers, strings, "
        "arrays, dataclasses, or containers of those."
    )
