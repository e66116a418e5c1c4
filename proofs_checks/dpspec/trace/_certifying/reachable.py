"""The objects that the user's code can get at through a value."""

import gc
from collections.abc import Callable, Iterable
from operator import methodcaller
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from dpspec._values.libraries import ask
from dpspec._values.objects import SCALARS, is_library

# Their objects only hold others. Those of any other library are not looked into.
_CONTAINERS = {"builtins", "collections", "functools", "itertools", "operator", "types", "argparse"}


def reachable(
    value: Any, is_own: Callable[[CodeType], bool], *, into_libraries: bool = False
) -> dict[int, Any]:
    """Return them by id, without numbers and text."""
    found: dict[int, Any] = {}
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if type(each) not in SCALARS and id(each) not in found:
            found[id(each)] = each
            if type(each) is FunctionType and is_own(each.__code__):
                waiting += map(each.__globals__.get, _names(each.__code__))
            waiting += _parts(each, into_libraries)
    return found


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _parts(value: Any, into_libraries: bool) -> Iterable[Any]:
    kind = type(value)
    if kind is FunctionType:
        is_ours = value.__globals__.get("__name__", "").startswith("dpspec.")
        held = value.__closure__, value.__defaults__, value.__kwdefaults__
        return [] if is_ours else [*gc.get_referents(*held), vars(value) or None]
    if issubclass(kind, ModuleType | type):
        is_class = issubclass(kind, type)
        if is_library(value.__module__ if is_class else value.__name__):
            return []
        named = (part for name, part in vars(value).items() if not name.endswith("__") or is_class)
        return [*named, *(value.__bases__ if is_class else ())]
    if kind is np.ndarray:
        return [value.base, *(value.flat if value.dtype == object else ())]
    is_container = into_libraries or str(kind.__module__).partition(".")[0] in _CONTAINERS
    if kind in (FrameType, CodeType):
        return []
    if is_library(kind.__module__) and not is_container:
        if callable(value) and not kind.__module__.startswith("dpspec."):
            # It may wrap a function of the user's, as `np.vectorize` does.
            near = gc.get_referents(value)
            return [f for f in (*near, *gc.get_referents(*near)) if type(f) is FunctionType]
        return ask(value, methodcaller("buffers", value)) or []
    return gc.get_referents(value)
