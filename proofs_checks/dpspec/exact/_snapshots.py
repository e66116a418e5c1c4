"""Everything that a sub-sampler can read, as one value that can be compared and hashed."""

import functools
import pickle
import types
from collections import deque
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from dpspec._calling.reach import ReachableObjects, wrapped
from dpspec._values.objects import (
    DEFINITIONS,
    SCALARS,
    ByIdentity,
    attributes,
    closure,
    compared_by_identity,
    is_a,
    is_library,
    is_transparent,
    members,
    namespace,
)
from dpspec.definitions import InputError
from dpspec.mechanisms import Coins

from ._path_coins import PathCoins


class Snapshot(NamedTuple):
    """If it `is_complete`, two calls with the same `key` can read only the same values."""

    key: Hashable
    is_complete: bool


def snapshot(sampler: Any, args: tuple[Any, ...], lasting: Collection[int]) -> Snapshot:
    """Describe what a call can read.

    Closures and objects made afresh in each run are compared by what they hold. `lasting` has the
    ids of the objects that outlast the runs, which are compared by identity too.
    """
    if is_own_sampler(sampler) and all(type(arg) in SCALARS for arg in args):
        return Snapshot((sampler, tuple(map(_scalar, args))), True)
    return _Describer(ReachableObjects(sampler, args), lasting).snapshot()


def is_own_sampler(sampler: Any) -> bool:
    """Whether it is a part of our own samplers, which read only their arguments."""
    return type(sampler) is types.FunctionType and sampler.__module__ == Coins.__module__


def _scalar(value: Any) -> Hashable:
    # 0.0 == -0.0, and Decimal("1.0") == Decimal("1.00"). A long integer has no repr.
    kind: Any = type(value)
    return kind, value if hasattr(value, "denominator") else repr(value)


class _Describer:
    def __init__(self, reach: ReachableObjects, lasting: Collection[int]) -> None:
        self._objects = [each for each in reach.objects.values() if type(each) not in SCALARS]
        self._places = {id(each): place for place, each in enumerate(self._objects)}
        self._names = sorted({name for code in reach.code for name in code.co_names})
        self._long_lived = lasting
        self._is_complete = True

    def snapshot(self) -> Snapshot:
        key = tuple(map(self._described, self._objects))
        return Snapshot(key, self._is_complete)

    def _described(self, value: Any) -> Hashable:
        if is_a(value, PathCoins):
            raise InputError(
                "A sub-sampler refers to the coins of its caller, which `prove` cannot follow. "
                "Toss only the coins that it is given as its last argument."
            )
        if is_a(value, Iterator):
            raise InputError(
                f"A sub-sampler refers to a {type(value).__name__}, which changes as it is read. "
                "Pass it a list or a tuple."
            )
        if is_a(value, types.FunctionType):
            return self._function(value)
        if is_a(value, types.ModuleType):
            return value, self._module(namespace(value) or {})
        if is_a(value, type):
            if is_library(value.__module__):
                return (value,)
            self._is_complete &= id(value) in self._long_lived  # The next run makes another.
            return value, self._named(vars(value))
        if type(value) is functools.partial:
            parts = self._listed([value.func, value.keywords, *value.args])
            return functools.partial, parts, self._named(vars(value))
        own = id(value) if compared_by_identity(value) and id(value) in self._long_lived else None
        named = self._named(attributes(value) | wrapped(value))
        kind: Any = type(value)
        return kind, own, self._listed(members(value)), named, self._native_state(value)

    def _function(self, function: types.FunctionType) -> Hashable:
        own = closure(function), function.__kwdefaults__ or {}, vars(function)
        space = function.__globals__
        defaults = self._listed(function.__defaults__ or ())
        return (
            function.__code__,
            id(space),
            self._globals_used(space),
            defaults,
            *map(self._named, own),
        )

    def _native_state(self, value: Any) -> Hashable:
        """The state that an object keeps in native code, as an array does."""
        if is_a(value, types.BuiltinMethodType):
            return value.__module__, value.__qualname__
        if is_a(value, (*DEFINITIONS, types.GetSetDescriptorType, types.MemberDescriptorType)):
            return (value,)
        if type(value) is types.MappingProxyType and not value:  # Each dataclass holds some.
            return None
        if is_a(value, deque) and is_transparent(value):
            return (value.maxlen,)
        if wrapped(value) or is_transparent(value):
            return None
        try:
            return pickle.dumps(value)
        except Exception:
            self._is_complete = False
            return ByIdentity(value)

    def _module(self, space: dict[str, Any]) -> Hashable:
        """A library's functions are trusted, but its other objects may change, as os.environ."""
        others = (v for v in self._mentioned(space).values() if not self._is_known(v))
        self._is_complete &= all(callable(v) or is_a(v, types.ModuleType) for v in others)
        return self._globals_used(space)

    def _globals_used(self, space: dict[str, Any]) -> Hashable:
        return self._named({k: v for k, v in self._mentioned(space).items() if self._is_known(v)})

    def _mentioned(self, space: dict[str, Any]) -> dict[str, Any]:
        return {name: space[name] for name in self._names if name in space}

    def _is_known(self, value: Any) -> bool:
        return type(value) in SCALARS or id(value) in self._places

    def _named(self, named: Any) -> Hashable:
        return tuple(named), self._listed(named.values())

    def _listed(self, values: Iterable[Any]) -> Hashable:
        places = self._places
        listed = tuple([_scalar(v) if type(v) in SCALARS else places.get(id(v)) for v in values])
        self._is_complete &= None not in listed
        return listed
