"""The size of a table under replacement: public, but a certificate holds for every size."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from dpspec.trace._certifying.derivation import BINARY_OPERATORS, current, is_private
from dpspec.trace._certifying.flow import Flow, Symbol

from .cells import is_number
from .entries import Monomial

_EXAMPLE = 100
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
_UFUNCS = {np.multiply: "mul", np.true_divide: "truediv"}


class Size(Symbol):
    """A multiple of a power of n. Used in any other way, it is a number that counts as noisy."""

    __pandas_priority__ = 4500

    def __init__(self, monomial: Monomial, rows: Any = None) -> None:
        self._monomial, self._counted = monomial, rows

    def _example(self) -> Any:
        current().influence.answer(None, Flow.NOISY)
        return self._monomial.factor * _EXAMPLE**self._monomial.power

    def _is_at_least(self, other: Any) -> bool:
        factor, least = self._monomial.factor, max(current().schema.least_size, 1)
        return self._monomial.power == 1 and is_number(other) and other <= factor * least > 0

    def _operate(self, name: str, is_reflected: bool, other: Any) -> Any:
        if is_private(other):
            return NotImplemented
        if name in _UFUNCS.values() and (is_number(other) or isinstance(other, Size)):
            sides = [self._monomial, getattr(other, "_monomial", None)]
            sides[1] = Monomial(other, 0) if sides[1] is None else sides[1]
            return Size(getattr(operator, name)(*(sides[::-1] if is_reflected else sides)))
        function = getattr(operator, f"__{name}__")
        if name in _COMPARISONS and is_number(other):
            least = other if name in ("lt", "ge") else np.nextafter(other, np.inf)
            if self._is_at_least(least):
                return name in ("gt", "ge", "ne")
        return (
            function(other, self._example()) if is_reflected else function(self._example(), other)
        )

    def __bool__(self) -> bool:
        return bool(self._monomial.factor)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.array(self._example(), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if any(map(is_private, inputs)):
            return NotImplemented
        if ufunc in _UFUNCS and method == "__call__" and not options:
            is_reflected = inputs[0] is not self
            if np.ndim(other := inputs[not is_reflected]) == 0:
                return self._operate(_UFUNCS[ufunc], is_reflected, other)
        plain = [each._example() if isinstance(each, Size) else each for each in inputs]
        return getattr(ufunc, method)(*plain, **options)


def _binary(name: str, is_reflected: bool) -> Callable[..., Any]:
    return lambda self, other: self._operate(name, is_reflected, other)


def _unary(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *others: function(self._example(), *others)


for _name in (*BINARY_OPERATORS, *_COMPARISONS):
    setattr(Size, f"__{_name}__", _binary(_name, False))
for _name in BINARY_OPERATORS:
    setattr(Size, f"__r{_name}__", _binary(_name, True))
for _function in (float, int, round, abs, hash, repr, format, operator.index, operator.neg):
    setattr(Size, f"__{_function.__name__}__", _unary(_function))
