"""The objects that a mechanism can get at without being handed them."""

import contextvars
import functools
import sys
import types
from collections.abc import Iterator
from typing import Any

from dpspec._values.objects import (
    CONTAINERS,
    SCALARS,
    attributes,
    closure,
    is_a,
    is_library,
    members,
    namespace,
)

# A longer container of numbers or text is data, whose members no code tests for with `is`.
_MOST_SCALARS = 1000

_WRAPPED: dict[type, tuple[str, ...]] = {
    types.MethodType: ("__func__", "__self__"),
    types.BuiltinMethodType: ("__self__",),
    functools.partial: ("func", "args", "keywords"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset"),
}


def wrapped(value: object) -> dict[str, Any]:
    """Return what a method, a partial or a property is made of; nothing for other objects."""
    names = next((names for kind, names in _WRAPPED.items() if is_a(value, kind)), ())
    return {name: getattr(value, name) for name in names}


class ReachableObjects:
    """The objects that the code of some callables names, and all that those hold in turn.

    The code is read and not run, so a name that it computes is missed. The code of a library
    is read only in the packages that the callables themselves come from.
    """

    def __init__(self, *callables: object) -> None:
        self.objects: dict[int, Any] = {}
        """Everything reached, by id, but for the scalars in large containers."""
        self.code: list[types.CodeType] = []
        self._words: set[str] = set()
        self._modules: list[dict[str, Any]] = []
        self._homes = {_package(each) for each in callables} - {"dpspec", *sys.stdlib_module_names}
        waiting = list(callables)
        while waiting:
            while waiting:
                if id(value := waiting.pop()) not in self.objects:
                    self.objects[id(value)] = value
                    waiting += self._parts(value)
            # A module may be passed around, so any name in the code may be an attribute of it.
            held = [
                space[word]
                for space in self._modules
                for word in sorted(self._words & space.keys())
            ]
            waiting = [value for value in held if id(value) not in self.objects]

    def _is_read(self, module: object) -> bool:
        return str(module).partition(".")[0] in self._homes or not is_library(module)

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in SCALARS:
            return []
        if type(value) in CONTAINERS:
            return _held(value)
        if is_a(value, types.ModuleType):
            if self._is_read((space := namespace(value) or {}).get("__name__")):
                self._modules.append(space)
            return []
        if is_a(value, type):
            own = vars(value).values() if self._is_read(value.__module__) else ()
            return [*value.__bases__, *own]
        if is_a(value, types.FunctionType):
            return list(self._mentioned(value))
        if is_a(value, contextvars.ContextVar):
            return [value.get(None)]
        if is_a(value, functools.partial):
            return [value.func, *value.args, value.keywords, *value.keywords.values()]
        own = [*attributes(value).values(), *wrapped(value).values()]
        return [type(value), *_held(value), *own]

    def _mentioned(self, function: types.FunctionType) -> Iterator[Any]:
        yield from vars(function).values()
        yield from function.__defaults__ or ()
        yield from (function.__kwdefaults__ or {}).values()
        yield from closure(function).values()
        space = function.__globals__
        if not self._is_read(space.get("__name__")):
            return
        for code in _nested_code(function.__code__):
            self.code.append(code)
            self._words.update(code.co_names)
            yield from (space[word] for word in code.co_names if word in space)
            yield from _importable(code.co_names, space.get("__package__") or "")


def _held(value: object) -> list[Any]:
    held = members(value)
    return held if len(held) <= _MOST_SCALARS else [x for x in held if type(x) not in SCALARS]


def _package(value: object) -> str:
    while is_a(value, functools.partial):
        value = wrapped(value)["func"]
    return str(getattr(value, "__module__", "")).partition(".")[0]


def _nested_code(code: types.CodeType) -> Iterator[types.CodeType]:
    if code.co_name == "__annotate__":  # From Python 3.14 annotations are code, which is not run.
        return
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested_code(constant)


def _importable(names: tuple[str, ...], package: str) -> Iterator[object]:
    """Yield the loaded modules that an import inside a function with these names could mean."""
    parts = package.split(".")
    prefixes = ["".join(f"{part}." for part in parts[:depth]) for depth in range(len(parts) + 1)]
    for name in (prefix + word for prefix in prefixes for word in names):
        if name in sys.modules:
            yield sys.modules[name]
