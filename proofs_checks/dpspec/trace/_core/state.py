"""What a mechanism keeps between calls, and running it as if it had never been called."""

import contextlib
import functools
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from dpspec._values.objects import (
    EDITABLE,
    attributes,
    is_a,
    is_library,
    members,
    set_attributes,
    set_members,
)

from .caches import ABSENT, EMPTIED, cached_names
from .following.contents import fingerprint
from .following.marks import is_tensor, numbers_of
from .source import OwnCode, is_cache, is_infrastructure

Held = dict[Any, Any]

# A larger array is a table to look things up in, and a copy of it would be costly.
_LARGEST_ARRAY, _LARGEST_FRAME = 1_000_000, 2000
_METHODS = (types.FunctionType, property, functools.cached_property, types.MemberDescriptorType)


class _Attributes:
    """Something that can change. `read` gives what it holds, by name or by position."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner

    def read(self) -> Held:
        return attributes(self.owner)

    def write(self, held: Held) -> None:
        set_attributes(self.owner, held)


class _Members(_Attributes):
    def read(self) -> Held:
        return dict(enumerate(members(self.owner)))

    def write(self, held: Held) -> None:
        set_members(self.owner, list(held.values()))


class _Entries(_Attributes):
    """Of an array, as one part."""

    def read(self) -> Held:
        return {0: self.owner.tobytes()}

    def write(self, held: Held) -> None:
        self.owner.flat = np.frombuffer(held[0], self.owner.dtype)


class _Cells(_Attributes):
    """Of a series or frame, as one part."""

    def __init__(self, owner: Any) -> None:
        self.owner, self._copies = owner, dict[bytes, Any]()

    def read(self) -> Held:
        content = fingerprint(self.owner).encode()
        if content not in self._copies:
            self._copies[content] = self.owner.copy()
        return {0: content}

    def write(self, held: Held) -> None:
        self.owner._update_inplace(self._copies[held[0]].copy())


class _Cell(_Attributes):
    def __init__(self, cell: types.CellType, name: str) -> None:
        self.owner, self._name = cell, name

    def read(self) -> Held:
        return {} if self.owner == types.CellType() else {self._name: self.owner.cell_contents}

    def write(self, held: Held) -> None:
        if held:
            self.owner.cell_contents = held[self._name]


class _Named(_Attributes):
    """Of a class or of a module's globals, what the code has a name for."""

    def __init__(self, owner: Any, words: set[str]) -> None:
        self.owner, self._words = owner, words

    def read(self) -> Held:
        space = vars(self.owner) if is_a(self.owner, type) else self.owner
        return {name: space[name] for name in sorted(self._words & space.keys())}

    def write(self, held: Held) -> None:
        now, is_class = self.read(), is_a(self.owner, type)
        for name in now.keys() - held.keys():
            delattr(self.owner, name) if is_class else self.owner.pop(name)
        for name, part in held.items():
            if now.get(name, ABSENT) is not part:
                setattr(self.owner, name, part) if is_class else self.owner.update({name: part})


def _holders(code: OwnCode) -> Iterator[_Attributes]:
    words = {word for word in code.words if not word.startswith("__")}
    yield from (_Named(space, words) for space in code.namespaces)
    for function in code.functions:
        yield from map(_Cell, function.__closure__ or (), function.__code__.co_freevars)
    for value in code.objects.values():
        if type(value) is np.ndarray or is_tensor(value):
            array = value if type(value) is np.ndarray else numbers_of(value)
            if array is not None and array.size <= _LARGEST_ARRAY and not array.dtype.hasobject:
                yield _Entries(array)
        elif hasattr(type(value), "_update_inplace"):
            if value.size <= _LARGEST_FRAME:
                yield _Cells(value)
        elif is_a(value, type):
            if not is_library(value.__module__):
                yield _Named(value, words)
        elif is_a(value, EDITABLE):
            yield _Members(value)
        elif not is_infrastructure(value) and not is_a(value, types.ModuleType):
            yield _Attributes(value)


class State:
    """Make it before the first call. `patched` gives a function as it is during the trace."""

    def __init__(self, code: OwnCode, patched: Callable[[Any], Any]) -> None:
        self._patched = patched
        self._caches = [each for each in code.objects.values() if is_cache(each)]
        found = {holder: holder.read() for holder in _holders(code)}
        self._initial = _without_cached(found, cached_names(code))

    def _is_same(self, old: Any, new: Any) -> bool:
        if type(new) in (bytes, types.MethodType):  # These are made anew each time.
            return type(now := self._patched(old)) is type(new) and bool(new == now)
        return new is self._patched(old)

    def _changed(self, before: dict[_Attributes, Held]) -> dict[_Attributes, Held]:
        changed = {}
        for holder, old in before.items():
            new = holder.read()
            pairs = ((part, new[name]) for name, part in old.items())
            if new.keys() != old.keys() or any(
                a is not b and not self._is_same(a, b) for a, b in pairs
            ):
                changed[holder] = new
        return changed

    @property
    def has_changed(self) -> bool:
        return bool(self._changed(self._initial))

    @contextlib.contextmanager
    def as_at_first(self) -> Iterator[None]:
        """Set aside what earlier calls have left, for the length of one more."""
        now = {holder: holder.read() for holder in self._initial}
        try:
            for cache in self._caches:
                cache.cache_clear()
            for holder in self._changed(self._initial):
                holder.write({k: self._patched(part) for k, part in self._initial[holder].items()})
            yield
        finally:
            for holder in self._changed(now):
                holder.write(now[holder])


def _without_cached(
    found: dict[_Attributes, Held], names: dict[str, Any]
) -> dict[_Attributes, Held]:
    """The mechanism may have been called before the trace began."""
    initial, emptied = {holder: dict(held) for holder, held in found.items()}, set()
    for held in initial.values():
        for name in names.keys() & held.keys():
            if names[name] is EMPTIED and is_a(held[name], EDITABLE):
                emptied.add(id(held[name]))
            elif names[name] is ABSENT and not is_a(held[name], _METHODS):
                del held[name]
            elif names[name] not in (EMPTIED, ABSENT) and not is_a(held[name], _METHODS):
                held[name] = names[name]
    return {h: {} if id(h.owner) in emptied else held for h, held in initial.items()}
