"""What all the stand-ins share: operators, indexers, and checks of a rule's arguments."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from dpspec.trace._certifying.derivation import (
    BINARY_OPERATORS,
    READING,
    StandIn,
    current,
    refuse,
    require,
    rule,
)
from dpspec.trace._certifying.flow import Flow

T = TypeVar("T")

OVERWRITTEN = (
    "This may have been changed in place under another name. Write `x = x + y` for `x += y`."
)

# pandas 3 passes a shallow copy.
_PIPES_ITSELF = (_probe := pd.Series([0])).pipe(lambda given: given is _probe)

FUNCTIONS: dict[Any, Callable[..., Any]] = {}
"""The rule for each function of a library."""
_UFUNC_OPERATORS: dict[Any, str] = {
    np.add: "add",
    np.subtract: "sub",
    np.multiply: "mul",
    np.true_divide: "truediv",
    np.less: "lt",
    np.less_equal: "le",
    np.greater: "gt",
    np.greater_equal: "ge",
    np.logical_and: "and",
    np.logical_or: "or",
    np.minimum: "min",
    np.maximum: "max",
    np.equal: "eq",
    np.not_equal: "ne",
}


def public(value: T) -> T:
    is_public = Flow.PRIVATE not in current().influence.flow_of(value)
    require(is_public, "A setting here comes from the data. Use a public constant.")
    return value


def listed(value: Any) -> list[Any]:
    members = value if type(value) is list else [value]
    names = [each for each in members if isinstance(each, str | int)]
    require(len(set(names)) == len(names), "A name is listed twice.")
    return members


def whole_number(value: Any) -> int:
    require(hasattr(type(public(value)), "__index__") and value > 0, "Pass a positive integer.")
    return int(value)


class Indexer(StandIn):
    """`loc` or `iloc`."""

    def __init__(
        self, get: Callable[[Any], Any], put: Callable[[Any, Any], Any] | None = None
    ) -> None:
        self._get, self._put = get, put

    def __getitem__(self, key: Any) -> Any:
        return self._get(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        require(self._put, "There is no rule for changing entries in place.")
        self._put(key, value)  # type: ignore[misc]


class Operand(StandIn):
    """A stand-in that has operators. numpy's functions of it are looked up in `FUNCTIONS`."""

    __pandas_priority__ = 5000

    def _operate(self, name: str, other: Any, is_reflected: bool) -> Any:
        refuse(READING)

    def _overwrite(self, result: Any) -> None:
        """Note that an operator has changed it in place, to this."""
        refuse("There is no rule for changing this in place. Write `x = x + y` for `x += y`.")

    def pipe(self, function: Callable[..., Any], *args: Any, **options: Any) -> Any:
        require(current().influence.is_own_function(function), "`pipe` takes a function of yours.")
        given = self if _PIPES_ITSELF else object.__new__(type(self))
        object.__setattr__(given, "__dict__", dict(vars(self)))
        return function(given, *args, **options)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        require(
            method == "__call__" and not options, f"There is no rule for this `{ufunc.__name__}`."
        )
        if (name := _UFUNC_OPERATORS.get(ufunc)) is None:
            return self.__array_function__(ufunc, (), inputs, {})
        is_reflected = inputs[0] is not self
        return self._operate(name, inputs[not is_reflected], is_reflected)

    def __array_function__(self, function: Any, _: Any, args: Any, options: Any) -> Any:
        require(function in FUNCTIONS, f"There is no rule for numpy's `{function.__name__}`.")
        return FUNCTIONS[function](*args, **options)


def _operator(name: str, *, is_reflected: bool = False, is_in_place: bool = False) -> Any:
    def operate(self: Operand, other: Any) -> Any:
        result = self._operate(name, other, is_reflected)
        if is_in_place:
            self._overwrite(result)
        return result

    return rule(operate, name)


for _name in BINARY_OPERATORS:
    setattr(Operand, f"__{_name}__", _operator(_name))
    setattr(Operand, f"__r{_name}__", _operator(_name, is_reflected=True))
    setattr(Operand, f"__i{_name}__", _operator(_name, is_in_place=True))
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Operand, f"__{_name}__", _operator(_name))
for _name in ("lt", "le", "gt", "ge", "eq", "ne", "add", "sub", "mul", "truediv"):
    setattr(Operand, _name.removeprefix("true"), _operator(_name))
