"""What the user's code gets in place of the functions that do not ask their arguments' type."""

import functools
import sys
from types import ModuleType
from typing import Any

import numpy as np

from dpspec.trace._certifying.derivation import current, is_private, rule, running
from dpspec.trace._certifying.flow import Flow

from .operands import FUNCTIONS
from .size import Size

_LIBRARIES = ("numpy", "pandas", "scipy", "math")
_RULES = functools.cache(lambda: {id(function): function for function in FUNCTIONS})


def _has_stand_in(value: Any, depth: int = 3) -> bool:
    if depth and type(value) in (list, tuple, dict):
        return any(
            _has_stand_in(each, depth - 1)
            for each in (value.values() if type(value) is dict else value)
        )
    return is_private(value)


def _call(real: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    is_sized = real in (float, int, max) and any(type(each) is Size for each in args)
    is_measured = real in (len, isinstance)
    if running and (is_sized or _has_stand_in([*args, *options.values()], 1 if is_measured else 3)):
        return rule(FUNCTIONS[real], real.__name__, depth=3)(*args, **options)
    if running and is_measured and current().influence.is_watched(sys._getframe(2)):
        is_of_a_size = any(type(each) is Size for each in args)
        current().influence.answer(None, Flow.NOISY if is_of_a_size else Flow.PUBLIC)
    return real(*args, **options)


class _Class(type):
    __wrapped__: type

    def __call__(cls, *args: Any, **options: Any) -> Any:
        return _call(cls.__wrapped__, args, options)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.__wrapped__)

    def __subclasscheck__(cls, kind: type) -> bool:
        # An abstract class asks its subclasses, of which this is one.
        return type.__subclasscheck__(cls.__wrapped__, kind)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other == cls.__wrapped__

    def __hash__(cls) -> int:
        return hash(cls.__wrapped__)


class _Module:
    def __init__(self, real: ModuleType) -> None:
        object.__setattr__(self, "__wrapped__", real)

    def __getattr__(self, name: str) -> Any:
        return shadow(getattr(self.__wrapped__, name))

    def __setattr__(self, name: str, value: Any) -> None:
        current().refuse("The code changes a library.")


@functools.cache
def _shadow(real: Any) -> Any:
    if isinstance(real, ModuleType):
        return _Module(real)
    if isinstance(real, type):
        dtype = {"dtype": np.dtype(real)} if real in (float, int) else {}
        kind = type("_Class", (_Class, type(real)), {})
        return kind(real.__name__, (real,), {"__wrapped__": real, **dtype})
    return functools.wraps(real)(lambda *args, **options: _call(real, args, options))


def shadow(value: Any) -> Any:
    is_library = type(value) is ModuleType and value.__name__.partition(".")[0] in _LIBRARIES
    real = (
        getattr(value, "__wrapped__", value)
        if type(value) is type(shadow) and id(value) not in _RULES()
        else value
    )
    needs_one = id(real) in _RULES() and not isinstance(real, np.ufunc)
    return _shadow(real) if needs_one else _shadow(value) if is_library else value
