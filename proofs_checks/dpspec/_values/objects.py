"""Looking inside any Python object."""

import contextlib
import csv
import enum
import functools
import inspect
import itertools
import os
import re
import site
import sys
import sysconfig
import threading
import types
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Set
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import attrs

SCALARS: frozenset[type] = frozenset(
    {float, int, bool, str, bytes, type(None), complex, Fraction, Decimal}
)
EDITABLE = (list, dict, set, deque)
CONTAINERS = (*EDITABLE, tuple, frozenset)
DEFINITIONS = (type, types.FunctionType, types.BuiltinFunctionType, types.ModuleType, enum.Enum)
# The last protocol in which an array's memory is not wrapped in an object of its own.
PICKLE_PROTOCOL = 4

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_TRANSPARENT = {*CONTAINERS, OrderedDict, defaultdict, types.SimpleNamespace}
_LIBRARY_FOLDER_NAMES = ("site-packages", "dist-packages")
_COPYING_HOOKS = {"__reduce_ex__", "__reduce__", "__getstate__", "__deepcopy__"}


@attrs.frozen
class ByIdentity:
    """Equal for one object only. It holds the object, so that no other can take its address."""

    held: Any = attrs.field(eq=id)


def without_addresses(text: str) -> str:
    """An object's address changes from run to run, and says nothing of the data."""
    return _ADDRESS.sub("", text)


def is_a(value: object, kinds: type | tuple[type, ...]) -> bool:
    """As isinstance, but without asking `value`, which may be a proxy or a lazy module."""
    return issubclass(type(value), kinds)


def is_nan(value: object) -> bool:
    """A NaN equals nothing, so `in`, `count` and dicts find it by identity alone."""
    return type(value) is float and value != value


def compared_by_identity(value: object) -> bool:
    kind: Any = type(value)
    return kind.__eq__ is object.__eq__


def is_transparent(value: object) -> bool:
    """Whether `value` has no hidden state: its `members` and `attributes` are all there is."""
    kind: Any = type(value)
    if kind in _TRANSPARENT:
        return True
    if _has_copying_hooks(kind):
        return False
    try:
        value.__reduce_ex__(PICKLE_PROTOCOL)
    except Exception:  # It has state in C, as a lock or a generator does.
        return False
    return not is_a(value, tuple(SCALARS))


@functools.lru_cache(maxsize=1024)
def _has_copying_hooks(kind: type) -> bool:
    bases = [base for base in kind.__mro__[:-1] if base not in _TRANSPARENT]
    return any(_own_hooks(vars(base).keys()) for base in bases)


def _own_hooks(names: Set[str]) -> Set[str]:
    # attrs and dataclasses give a class with slots a __getstate__ that only lists them.
    has_fields = not names.isdisjoint({"__attrs_attrs__", "__dataclass_fields__"})
    return names & (_COPYING_HOOKS - {"__getstate__"} if has_fields else _COPYING_HOOKS)


def members(value: Any) -> list[Any]:
    """Return what a container holds, a dict's keys and values in turn; nothing for the rest."""
    if type(value) is dict:
        return list(itertools.chain.from_iterable(value.items()))
    for kind in (OrderedDict, dict):
        if is_a(value, kind):
            return [part for item in list(kind.items(value)) for part in item]
    for container in CONTAINERS:
        if is_a(value, container):
            return list(container.__iter__(value))
    return []


def set_members(value: Any, parts: list[Any]) -> None:
    """Make `parts` the `members` of an editable container, whatever its subclass allows."""
    kind: Any = next(kind for kind in (OrderedDict, *EDITABLE) if is_a(value, kind))
    kind.clear(value)
    if issubclass(kind, dict):
        for key, part in zip(parts[::2], parts[1::2], strict=True):
            kind.__setitem__(value, key, part)
    elif kind is set:
        kind.update(value, parts)
    else:
        kind.extend(value, parts)


def namespace(value: object) -> dict[str, Any] | None:
    """Return the `__dict__` of an instance or a module, if it has one."""
    if is_a(value, threading.local):
        return vars(value)
    try:
        found = object.__getattribute__(value, "__dict__")
    except (AttributeError, TypeError):
        return None
    return found if isinstance(found, dict) else None


def attributes(value: object) -> dict[str, Any]:
    """Return what an instance holds in its `__dict__` and its slots."""
    return {**(namespace(value) or {}), **slot_values(value)}


def slot_values(value: object) -> dict[str, Any]:
    kind: Any = type(value)
    found = {}
    for name, slot in _slots(kind).items():
        with contextlib.suppress(AttributeError):
            found[name] = slot.__get__(value)
    return found


def closure(function: types.FunctionType) -> dict[str, Any]:
    """Return the variables that a function shares with those around it, less any not yet set."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            found[name] = cell.cell_contents
    return found


def pickled_parts(value: object) -> list[Any] | str:
    """Return what pickle would save of an object: its maker and its state, or else its name."""
    recipe = value.__reduce_ex__(PICKLE_PROTOCOL)
    if isinstance(recipe, str):
        return recipe
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def set_attributes(value: object, wanted: dict[str, Any]) -> None:
    """Make `wanted` the `attributes` of an instance, even of a frozen one."""
    kind: Any = type(value)
    slots = _slots(kind)
    for name, slot in slots.items():
        if name in wanted:
            slot.__set__(value, wanted[name])
        else:
            with contextlib.suppress(AttributeError):
                slot.__delete__(value)
    if (held := namespace(value)) is not None:
        held.clear()
        held.update({name: part for name, part in wanted.items() if name not in slots})


@functools.lru_cache(maxsize=1024)
def _slots(kind: type) -> dict[str, Any]:
    return {
        name: slot
        for base in reversed(kind.__mro__)
        if "__slots__" in vars(base) or base is defaultdict
        for name, slot in vars(base).items()
        if type(slot) is types.MemberDescriptorType
    }


@functools.cache
def is_installed(path: str) -> bool:
    """Whether a file belongs to Python or to an installed library, however that is reached."""
    if is_in_this_python(path):
        return True
    file = Path(path)
    return file.is_absolute() and any(
        folder.name in _LIBRARY_FOLDER_NAMES
        or file.relative_to(folder).as_posix() in _recorded_files(folder)
        for folder in file.parents
    )


def is_in_this_python(path: str) -> bool:
    """Whether a file or folder lies in this interpreter's own library folders."""
    return f"{path}{os.sep}".startswith(_library_folders())


@functools.cache
def _recorded_files(folder: Path) -> frozenset[str]:
    """Return the files that an installer put in a folder. The user's own may lie beside them."""
    files: set[str] = set()
    with contextlib.suppress(OSError):
        for record in folder.glob("*.dist-info/RECORD"):
            with contextlib.suppress(OSError, ValueError, csv.Error):
                rows = csv.reader(record.read_text("utf-8").splitlines())
                files.update(row[0] for row in rows if row)
    return frozenset(files)


@functools.cache
def _library_folders() -> tuple[str, ...]:
    standard = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    homes = (*standard, *site.getsitepackages(), site.getusersitepackages())
    return tuple(f"{home}{os.sep}" for home in homes)


def file_of(module: object) -> str | None:
    """Return a module's file, without the attribute lookup that would load a lazy module."""
    file = (namespace(module) or {}).get("__file__")
    return file if isinstance(file, str) else None


def is_library(module: object) -> bool:
    """Whether the module of this name is part of Python, of dpspec or of an installed library."""
    package = str(module).partition(".")[0]
    file = file_of(sys.modules.get(str(module)))
    if package in ("dpspec", "__main__"):
        return package == "dpspec"
    return is_installed(file) if file is not None else package in sys.stdlib_module_names


def signature(function: Callable[..., Any], *, follow_wrapped: bool = True) -> inspect.Signature:
    """As `inspect.signature`, which from Python 3.14 fails on an annotation that is undefined."""
    options: dict[str, Any] = {}
    if sys.version_info >= (3, 14):
        import annotationlib

        options["annotation_format"] = annotationlib.Format.FORWARDREF
    return inspect.signature(function, follow_wrapped=follow_wrapped, **options)


def call_error(function: Callable[..., Any], count: int) -> TypeError | None:
    """Return what a call with so many arguments is sure to raise. Native code may not say."""
    with contextlib.suppress(TypeError, ValueError):
        takes = signature(function, follow_wrapped=False)
        try:
            takes.bind(*range(count))
        except TypeError as error:
            return error
    return None
