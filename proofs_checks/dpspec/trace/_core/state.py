"""What a mechanism keeps between calls, and running it as if it had never been called."""

import ast
import contextlib
import functools
import re
import types
from collections.abc import Callable, Iterator
from operator import methodcaller
from typing import Any

import numpy as np

from dpspec._values.libraries import ask
from dpspec._values.objects import (
    EDITABLE,
    attributes,
    is_a,
    is_library,
    members,
    set_attributes,
    set_members,
)

from .following.contents import fingerprint
from .source import OwnCode, is_cache, is_infrastructure, parsed, text_of

Held = dict[Any, Any]

# A larger array is a table to look things up in, and a copy of it would be costly.
_LARGEST_ARRAY, _LARGEST_FRAME = 1_000_000, 2000
_METHODS = (types.FunctionType, property, functools.cached_property, types.MemberDescriptorType)
_ABSENT, _EMPTIED = object(), object()
_FILLED = object()
_CONTAINERS = {"dict", "list", "set", "defaultdict", "OrderedDict", "Counter", "deque", "field"}
_FILLING = {"append", "extend", "insert", "add", "update", "setdefault"}
_MAY_BE_ABSENT = re.compile(r"""(?:has|get)attr\([^,]+, *["'](\w+)|cached_property\s+def (\w+)""")
_SETTING_UP = {"__init__", "__post_init__", "__attrs_post_init__"}


class _Holder:
    """An object with mutable state, which `read` returns by name or position: here, attributes."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner

    def read(self) -> Held:
        return attributes(self.owner)

    def write(self, held: Held) -> None:
        set_attributes(self.owner, held)


class _Members(_Holder):
    def read(self) -> Held:
        return dict(enumerate(members(self.owner)))

    def write(self, held: Held) -> None:
        set_members(self.owner, list(held.values()))


class _ArrayEntries(_Holder):
    """An array's entries, saved as one value."""

    def read(self) -> Held:
        return {0: self.owner.tobytes()}

    def write(self, held: Held) -> None:
        self.owner.flat = np.frombuffer(held[0], self.owner.dtype)


class _FrameCells(_Holder):
    """A data frame's or series' cells, saved as one value."""

    def __init__(self, owner: Any, overwrite: Callable[[Any], None]) -> None:
        self.owner, self._overwrite, self._copies = owner, overwrite, dict[bytes, Any]()

    def read(self) -> Held:
        content = fingerprint(self.owner).encode()
        if content not in self._copies:
            self._copies[content] = self.owner.copy()
        return {0: content}

    def write(self, held: Held) -> None:
        self._overwrite(self._copies[held[0]].copy())


class _ClosureCell(_Holder):
    def __init__(self, cell: types.CellType, name: str) -> None:
        self.owner, self._name = cell, name

    def read(self) -> Held:
        return {} if self.owner == types.CellType() else {self._name: self.owner.cell_contents}

    def write(self, held: Held) -> None:
        if held:
            self.owner.cell_contents = held[self._name]


class _Namespace(_Holder):
    """Those attributes of a class, or globals of a module, that the code mentions."""

    def __init__(self, owner: Any, words: set[str]) -> None:
        self.owner, self._names = owner, words

    def read(self) -> Held:
        space = vars(self.owner) if is_a(self.owner, type) else self.owner
        return {name: space[name] for name in sorted(self._names & space.keys())}

    def write(self, held: Held) -> None:
        now, is_class = self.read(), is_a(self.owner, type)
        for name in now.keys() - held.keys():
            delattr(self.owner, name) if is_class else self.owner.pop(name)
        for name, part in held.items():
            if now.get(name, _ABSENT) is not part:
                setattr(self.owner, name, part) if is_class else self.owner.update({name: part})


def _holders(code: OwnCode) -> Iterator[_Holder]:
    words = {word for word in code.words if not word.startswith("__")}
    yield from (_Namespace(space, words) for space in code.namespaces)
    for function in code.functions:
        yield from map(_ClosureCell, function.__closure__ or (), function.__code__.co_freevars)
    for value in code.objects.values():
        array = value if type(value) is np.ndarray else ask(value, methodcaller("memory", value))
        if array is not None:
            if array.size <= _LARGEST_ARRAY and not array.dtype.hasobject:
                yield _ArrayEntries(array)
        elif overwrite := ask(value, methodcaller("overwriter", value)):
            if value.size <= _LARGEST_FRAME:
                yield _FrameCells(value, overwrite)
        elif is_a(value, type):
            if not is_library(value.__module__):
                yield _Namespace(value, words)
        elif is_a(value, EDITABLE):
            yield _Members(value)
        elif not is_infrastructure(value) and not is_a(value, types.ModuleType):
            yield _Holder(value)


class MechanismState:
    """Make it before the first call. `patched` gives a function as it is during the trace."""

    def __init__(self, code: OwnCode, patched: Callable[[Any], Any]) -> None:
        self._patched = patched
        self._caches = [each for each in code.objects.values() if is_cache(each)]
        found = {holder: holder.read() for holder in _holders(code)}
        self._initial = _without_cached(found, _cached_names(code))

    def _is_same(self, old: Any, new: Any) -> bool:
        if type(new) in (bytes, float, types.MethodType):  # Equal ones need not be one object.
            return type(now := self._patched(old)) is type(new) and bool(new == now)
        return new is self._patched(old)

    def _changed(self, before: dict[_Holder, Held]) -> dict[_Holder, Held]:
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
        """Reset the state for one call, as if it were the first, and restore it afterwards."""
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


class Snapshot(MechanismState):
    """All that some code can reach, just as it is now."""

    def __init__(self, code: OwnCode) -> None:
        self._patched, self._caches = lambda value: value, []
        self._initial = {holder: holder.read() for holder in _holders(code)}

    def restore(self) -> None:
        for holder in self._changed(self._initial):
            holder.write(self._initial[holder])


def _without_cached(found: dict[_Holder, Held], names: dict[str, Any]) -> dict[_Holder, Held]:
    """The mechanism may have been called before the trace began."""
    initial, emptied = {holder: dict(held) for holder, held in found.items()}, set()
    for held in initial.values():
        for name in names.keys() & held.keys():
            if names[name] is _EMPTIED and is_a(held[name], EDITABLE):
                emptied.add(id(held[name]))
            elif names[name] is _ABSENT and not is_a(held[name], _METHODS):
                del held[name]
            elif names[name] not in (_EMPTIED, _ABSENT) and not is_a(held[name], _METHODS):
                held[name] = names[name]
    return {h: {} if id(h.owner) in emptied else held for h, held in initial.items()}


def _cached_names(code: OwnCode) -> dict[str, Any]:
    """Return the globals and attributes that are caches, each with what it starts as.

    They are found in the source: a cache starts empty, and only the mechanism's functions fill it.
    """
    running = {(each.co_filename, each.co_name) for each in code.code}
    starts: dict[str, set[Any]] = {}
    filled = set()
    for space in code.namespaces:
        for function, name, value in _stores(parsed(text_of(space)), None, set()):
            if (space.get("__file__"), function) in running and function not in _SETTING_UP:
                filled.add(name)
            else:
                starts.setdefault(name, set()).add(value)
    # A name that is given no start may have had one from elsewhere, unless the code tests for it.
    text = "".join(map(text_of, code.namespaces))
    optional = {name for names in _MAY_BE_ABSENT.findall(text) for name in names}
    alike = ((n, starts.get(n, {_ABSENT if n in optional else _FILLED})) for n in filled)
    return {
        name: values.pop() for name, values in alike if len(values - {_FILLED}) == len(values) == 1
    }


def _stores(node: ast.AST, function: str | None, local: set[str]) -> Iterator[tuple[Any, str, Any]]:
    """Yield each store to a name that outlives a call: its function, the name and the value."""
    if isinstance(node, ast.FunctionDef):
        if any(ast.unparse(each).endswith("cached_property") for each in node.decorator_list):
            yield node.name, node.name, _FILLED
        function, local = node.name, _locals(node)
    for target, value in _targets(node):
        while isinstance(target, ast.Subscript):
            target, value = target.value, _FILLED
        if isinstance(target, ast.Attribute):
            yield function, target.attr, value
        elif isinstance(target, ast.Name) and target.id not in local:
            yield function, target.id, value
    for child in ast.iter_child_nodes(node):
        yield from _stores(child, function, local)


def _locals(function: ast.FunctionDef) -> set[str]:
    nodes = list(ast.walk(function))
    shared = {name for n in nodes if isinstance(n, ast.Global | ast.Nonlocal) for name in n.names}
    inner = {
        n.id
        for each in nodes[1:]
        if isinstance(each, ast.FunctionDef)
        for n in ast.walk(each)
        if isinstance(n, ast.Name)
    }
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return (stored - shared - inner) | {
        n.arg for n in ast.walk(function.args) if isinstance(n, ast.arg)
    }


def _targets(node: ast.AST) -> Iterator[tuple[ast.expr, Any]]:
    if isinstance(node, ast.Call) and getattr(node.func, "attr", None) in _FILLING:
        yield vars(node.func)["value"], _FILLED
    elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
        value = _FILLED if isinstance(node, ast.AugAssign) else _start(node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            parts = getattr(target, "elts", None)
            yield from [(part, _FILLED) for part in parts] if parts else [(target, value)]


def _start(value: ast.expr | None) -> Any:
    if isinstance(value, ast.Constant) and not value.value:
        return value.value
    if isinstance(value, ast.Call):
        name = ast.unparse(value.func).rpartition(".")[2]
        is_empty = name in _CONTAINERS and (name == "defaultdict" or not value.args)
        return _EMPTIED if is_empty and (name == "field" or not value.keywords) else _FILLED
    return _EMPTIED if value is not None and ast.unparse(value) in ("[]", "{}") else _FILLED
