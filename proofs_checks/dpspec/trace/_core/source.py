"""The user's own code behind a mechanism: its objects, its modules and their syntax."""

import ast
import functools
import linecache
import sys
import threading
import types
from functools import cached_property
from typing import Any

from dpspec._calling.reach import ReachableObjects, wrapped
from dpspec._registry import adapter_of
from dpspec._values.objects import CONTAINERS, is_a, is_library

# Their objects are not looked into: they hold caches and locks, and other threads use them.
# An adapter says the same of its library with `hides_objects`.
_INFRASTRUCTURE = {"dpspec", *sys.stdlib_module_names} - {
    "argparse",
    "collections",
    "configparser",
    "optparse",
}
_LOOKED_INTO = (
    *CONTAINERS,
    threading.local,
    types.SimpleNamespace,
    types.FunctionType,
    types.ModuleType,
    type,
)

Namespace = dict[str, Any]


def is_cache(value: object) -> bool:
    """Whether it is a function under `functools.cache` or `lru_cache`."""
    return hasattr(type(value), "cache_clear") and hasattr(type(value), "cache_info")


def is_infrastructure(value: object) -> bool:
    if is_a(value, _LOOKED_INTO) or wrapped(value):
        return False
    is_model = hasattr(type(value), "state_dict") and hasattr(type(value), "forward")
    is_wrapper = is_model or is_cache(value) or is_a(value, functools.cached_property)
    module = str(type(value).__module__)
    adapter = adapter_of(module)
    is_hidden = module.partition(".")[0] in _INFRASTRUCTURE or (adapter and adapter.hides_objects)
    return not is_wrapper and bool(is_hidden) and is_library(module)


class OwnCode(ReachableObjects):
    def _parts(self, value: Any) -> list[Any]:
        return [] if is_infrastructure(value) else super()._parts(value)

    @cached_property
    def functions(self) -> list[types.FunctionType]:
        """Those whose code was read."""
        read = set(map(id, self.code))
        found = (each for each in self.objects.values() if is_a(each, types.FunctionType))
        return [function for function in found if id(function.__code__) in read]

    @cached_property
    def namespaces(self) -> list[Namespace]:
        spaces = [*(function.__globals__ for function in self.functions), *self._modules]
        return list({id(space): space for space in spaces}.values())

    @property
    def words(self) -> set[str]:
        """The names of the globals and attributes that the code uses."""
        return self._words


def text_of(space: Namespace) -> str:
    """Return a module's source, or nothing if it has none."""
    file = space.get("__file__")
    return "".join(linecache.getlines(file, space)) if isinstance(file, str) else ""


@functools.lru_cache(maxsize=256)
def parsed(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError):  # The file has changed since it was imported.
        return ast.Module([], [])
