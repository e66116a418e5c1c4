"""The state of the user's modules, as a graph of objects that can be read and set."""

import contextlib
import contextvars
import enum
import hashlib
import io
import threading
import types
from collections.abc import Hashable
from typing import Any, NamedTuple

import cloudpickle

from dpspec._calling.reach import wrapped
from dpspec._values.objects import (
    CONTAINERS,
    DEFINITIONS,
    EDITABLE,
    SCALARS,
    attributes,
    closure,
    compared_by_identity,
    is_a,
    is_library,
    is_transparent,
    members,
    namespace,
    set_attributes,
)

from .packing import LibraryGlobals, is_found_by_name, type_name
from .project import project_modules

_IMMUTABLE = SCALARS | {tuple, frozenset}
_MOST_ROWS_PAIRED = 1000
_CELL = "<cell>"
_METHODS = (types.FunctionType, staticmethod, classmethod)


class Description(NamedTuple):
    """One object. Another with the same `signature` can replace it, once given its `settings`."""

    signature: Hashable
    settings: dict[str, Any]
    """Its named parts, such as attributes, which can be set."""
    parts: dict[Hashable, Any]
    """What else it holds."""
    is_fixed: bool = False
    """It is sent whole, and never patched: a tuple, say, or a value whose hash could change."""
    inner: tuple[Any, ...] = ()
    """The objects inside it, if it is compared by its pickle and not part by part."""


class Graph(NamedTuple):
    """A process's modules and all that they hold. Each node is a signature, and edges by key."""

    modules: dict[str, int]
    nodes: list[tuple[Hashable, dict[Hashable, int]]]


def survey() -> tuple[Graph, list[Any]]:
    """Return the graph of this process, and the object at each of its nodes."""
    libraries, modules = LibraryGlobals(), dict(project_modules())
    objects: list[Any] = list({id(module): module for module in modules.values()}.values())
    places = {id(module): place for place, module in enumerate(objects)}
    nodes: list[tuple[Hashable, dict[Hashable, int]]] = []
    inner = {}
    while len(nodes) < len(objects):
        description = describe(objects[len(nodes)])
        edges = {}
        for key, part in edges_of(description, libraries).items():
            edges[key] = places.setdefault(id(part), len(objects))
            if edges[key] == len(objects):
                objects.append(part)
        inner[len(nodes)] = description.inner
        nodes.append((description.signature, edges))
    # Patching an inner object would change the pickle that was compared, so nothing may match.
    for place, parts in inner.items():
        if any(id(part) in places for part in parts):
            nodes[place] = None, {}
    return Graph({name: places[id(module)] for name, module in modules.items()}, nodes), objects


def edges_of(description: Description, libraries: LibraryGlobals) -> dict[Hashable, Any]:
    held: dict[Any, Any] = {**description.settings, **description.parts}
    return {
        key: part
        for key, part in held.items()
        if type(part) not in SCALARS and libraries.reference(part) is None
    }


def describe(value: Any) -> Description:
    if is_a(value, (types.ModuleType, type, types.FunctionType)):
        return _definition(value)
    kind = type_name(value)
    if is_a(value, contextvars.ContextVar):
        with contextlib.suppress(LookupError):
            return Description((kind, value.name), {"value": value.get()}, {})
        return Description((kind, value.name), {}, {})
    if parts := wrapped(value):
        return Description(kind, {}, {(name,): part for name, part in parts.items()}, True)
    if _is_bulk_data(value):
        return Description(kind, {}, {}, True)
    if _is_read_by_parts(value):
        is_value = type(value).__hash__ is not None and not compared_by_identity(value)
        signature = kind, value.maxlen if kind == "collections.deque" else None
        return Description(signature, attributes(value), _members(value), is_value)
    with contextlib.suppress(Exception):
        return _by_pickle(value)
    # Private attributes of a library's handle belong to its own process.
    own = not is_library(type(value).__module__) or is_a(value, threading.local)
    settings = {name: part for name, part in attributes(value).items() if own or name[:1] != "_"}
    return Description(kind, settings, {})


def _by_pickle(value: object) -> Description:
    stream, inner = io.BytesIO(), []

    class RecordingPickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: object) -> None:
            if type(part) not in _IMMUTABLE and part is not value and not is_a(part, DEFINITIONS):
                inner.append(part)

    RecordingPickler(stream).dump(value)
    signature = type_name(value), hashlib.sha256(stream.getvalue()).digest()
    parts: dict[Hashable, Any] = {("wrapped",): attributes(value).get("__wrapped__")}
    return Description(signature, {}, parts, inner=tuple(inner))


def _is_bulk_data(value: Any) -> bool:
    """Whether it is a table of plain rows, much quicker to send than to match row by row."""
    if type(value) not in CONTAINERS or len(value) <= _MOST_ROWS_PAIRED:
        return False
    return set(map(type, members(value))) <= SCALARS.union(CONTAINERS)


def _is_read_by_parts(value: object) -> bool:
    """Whether it is read part by part. A library's instance is compared whole instead."""
    kind: Any = type(value)
    if is_library(kind.__module__):
        return is_a(value, (*CONTAINERS, types.SimpleNamespace)) and is_transparent(value)
    pickles_attributes = kind.__reduce__ is object.__reduce__ and hasattr(kind, "__setstate__")
    return is_transparent(value) or (pickles_attributes and not is_a(value, CONTAINERS))


def _members(value: Any) -> dict[Hashable, Any]:
    held = members(value)
    if not is_a(value, dict):
        return {(place,): part for place, part in enumerate(held) if type(part) not in SCALARS}
    parts: dict[Hashable, Any] = {}
    for place, (key, part) in enumerate(zip(held[::2], held[1::2], strict=True)):
        parts["key", place] = key
        parts["value", repr(key) if type(key) in SCALARS else place] = part
    return parts


def _definition(value: Any) -> Description:
    if is_a(value, types.ModuleType):
        space = namespace(value) or {}
        name = space.get("__name__")
        return Description(name, {} if is_library(name) else _variables(space), {})
    if is_a(value, type):
        closed = is_library(value.__module__) or issubclass(value, enum.Enum)
        signature = value.__module__, value.__qualname__
        return Description(signature, {} if closed else _variables(dict(vars(value))), {})
    code, module = value.__code__, value.__globals__.get("__name__")
    settings = {"__defaults__": value.__defaults__, "__kwdefaults__": value.__kwdefaults__}
    settings |= {_CELL + name: part for name, part in closure(value).items()}
    place_in_source = module, code.co_qualname, code.co_firstlineno, code.co_freevars
    if is_library(value.__module__) and is_found_by_name(value):
        return Description(place_in_source, {}, {})
    return Description(place_in_source, settings | vars(value), {})


def _variables(space: dict[str, Any]) -> dict[str, Any]:
    def is_kept(name: str, value: object) -> bool:
        if is_a(value, types.ModuleType):  # A package holds whichever submodules were imported.
            return (namespace(value) or {}).get("__name__") != f"{space.get('__name__')}.{name}"
        return name[:2] != "__" or is_a(value, _METHODS)

    # pytest's rewriting of assertions adds names such as "@py_builtins".
    return {
        name: value
        for name, value in list(space.items())
        if name.isidentifier() and name != "_abc_impl" and is_kept(name, value)
    }


def has_members(value: object) -> bool:
    """Whether its members are part of its description, and can be set."""
    return is_a(value, EDITABLE) and is_transparent(value)


def set_setting(value: Any, name: str, part: object) -> None:
    """Make `part` one of the settings of `value`."""
    if is_a(value, contextvars.ContextVar):
        value.set(part)
    elif name.startswith(_CELL):
        place = value.__code__.co_freevars.index(name.removeprefix(_CELL))
        value.__closure__[place].cell_contents = part
    elif is_a(value, (type, types.FunctionType)):
        setattr(value, name, part)
    elif (space := namespace(value)) is not None and name in space:
        space[name] = part
    else:
        set_attributes(value, attributes(value) | {name: part})


def keep_settings(value: Any, names: list[str]) -> None:
    """Remove the other settings of `value`, where they can be removed."""
    for name in describe(value).settings.keys() - set(names):
        if is_a(value, (type, types.FunctionType, contextvars.ContextVar)):
            with contextlib.suppress(AttributeError):
                delattr(value, name)
        else:
            set_attributes(value, {k: v for k, v in attributes(value).items() if k != name})
