"""All that an object holds, part by part, so that two runs can be compared on it."""

import enum
import hashlib
import logging
import numbers
import os
import random
import re
import threading
import types
from collections.abc import Collection
from typing import Any

import numpy as np

from dpspec._calling.reach import wrapped
from dpspec._errors import CouldNotTest
from dpspec._values.libraries import NamedParts, readers_for
from dpspec._values.objects import (
    CONTAINERS,
    attributes,
    closure,
    is_a,
    is_library,
    is_transparent,
    members,
    pickled_parts,
    without_addresses,
)
from dpspec._values.outputs import flat_of

Contents = dict[str, str]

_DIGEST_BYTES, _LONGEST_TEXT = 16, 80
_MOST_CELLS = 200
_TEXTS = (str, bytes, bytearray, type(None), enum.Enum, range, np.dtype)
_HOLDING_NO_DATA = (
    *(logging.Logger, logging.LoggerAdapter, type(threading.Lock()), type(threading.RLock())),
    *(np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random),
)
_TOO_DEEP = re.compile(r"maximum recursion depth exceeded( (in|while) [A-Za-z_ ]+)?")
_INTROSPECTING_NAMES = {"getattr", "vars", "__dict__", "globals", "asdict", "attrgetter"}


def digest(data: bytes) -> str:
    return f"hashed as {hashlib.blake2b(data, digest_size=_DIGEST_BYTES).hexdigest()}"


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else digest(text.encode(errors="backslashreplace"))


def _scalar_text(value: Any) -> str | None:
    """Python's numbers and numpy's are alike, but an integer is no float."""
    if isinstance(value, float | np.floating):
        return f"the float {float(value)!r}"
    if isinstance(value, bool | np.bool_):
        return str(bool(value))
    if isinstance(value, numbers.Integral) and not isinstance(value, np.timedelta64):
        return f"the integer {int(value)}" if abs(int(value)) < 2**64 else hex(int(value))
    if isinstance(value, str):
        return str.__repr__(value)
    return repr(value) if isinstance(value, (*_TEXTS, numbers.Number, np.generic)) else None


class Reader:
    """Describes objects, or raises CouldNotTest on one whose contents it cannot see.

    For an output, `shown` has the ids of the objects whose visible values are compared elsewhere.
    Given a set of names as `words`, it reads only the attributes and globals with those names, and
    adds to the set the names that are used by any function that it meets.
    """

    def __init__(self, shown: Collection[int] | None = None, words: set[str] | None = None) -> None:
        self._shown, self._names = shown or (), words
        self._is_output = shown is not None
        self._seen: dict[int, Any] = {}
        self.contents: Contents = {}
        self.texts: list[Any] = []
        """The strings, paths and other scalars that were met one by one."""

    def has_met(self, value: Any) -> bool:
        return id(value) in self._seen

    def read(self, value: Any, path: str) -> Contents:
        try:
            self._read(value, path)
        except RecursionError:
            raise CouldNotTest(f"`{path}` nests too deeply to compare.") from None
        return self.contents

    def _read(self, value: Any, path: str) -> None:
        if (text := _scalar_text(value)) is not None:
            self.contents[path] = _short(text)
            self.texts.append(value)
            if not hasattr(value, "__dict__") or isinstance(value, enum.Enum):
                return
        if isinstance(value, os.PathLike):
            self.texts.append(value)
        self.contents.setdefault(path, f"a {type(value).__name__}")
        # Python shares equal constant tuples, so meeting one twice says nothing about the data.
        if type(value) is tuple or id(value) not in self._seen:
            self._seen[id(value)] = value
            for name, part in self._parts(value, path):
                self._read(part, path + name)

    def _parts(self, value: Any, path: str) -> NamedParts:
        kind = type(value)
        if is_a(value, _HOLDING_NO_DATA):
            return
        if is_a(value, (types.FunctionType, types.ModuleType, type)):
            yield from self._of_definition(value)
        elif made_of := wrapped(value):
            yield from ((f".{name}", part) for name, part in made_of.items())
        elif (parts := self._of_library(value)) is not None:
            yield from parts
        else:
            yield from self._of_instance(value, path)
            own = attributes(value).items()
            is_own = not is_library(kind.__module__)
            yield from ((f".{n}", part) for n, part in own if not is_own or self._may_be_read(n))
            if is_own and self._names is not None:
                yield ".__class__", kind

    def _of_instance(self, value: Any, path: str) -> NamedParts:
        if isinstance(value, np.ndarray):
            plain = np.asarray(value)
            yield from ((".dtype", plain.dtype), (".shape", plain.shape))
            yield "", plain.ravel().tolist() if plain.dtype.hasobject else digest(plain.tobytes())
            self._note_texts(plain)
            is_part = isinstance(value.base, np.ndarray) and value.base.nbytes > plain.nbytes
            yield ".base", value.base if is_part and self._is_output else None
        elif is_a(value, dict):
            yield ".keys()", list(value)
            for place, (key, part) in enumerate(dict.items(value)):
                yield f"[{repr(key) if type(key) is str else place}]", part
        elif is_a(value, CONTAINERS):
            yield from self._of_container(value, path)
        elif isinstance(value, BaseException):
            yield from _of_exception(value)
        elif not (is_transparent(value) or _scalar_text(value) or id(value) in self._shown):
            yield ".__reduce__()", _pickled_state(value, path)

    def _of_container(self, value: Any, path: str) -> NamedParts:
        held = members(value)
        if is_a(value, (set, frozenset)):
            held.sort(key=lambda part: repr(Reader(words=self._names).read(part, path)))
        texts = list(map(_scalar_text, held)) if len(held) > _LONGEST_TEXT else [None]
        if None in texts:
            yield ".__len__()", len(held)
            yield from ((f"[{place}]", part) for place, part in enumerate(held))
        else:
            yield "[:]", repr(texts)
            self.texts += held[:_MOST_CELLS]

    def _note_texts(self, cells: Any) -> None:
        if cells.dtype.kind in "OUSiu":
            self.texts += cells.ravel()[:_MOST_CELLS].tolist()

    def _of_library(self, value: Any) -> NamedParts | None:
        """Return the parts of a table, a sparse matrix or another value that an adapter knows."""
        is_table, parts = hasattr(type(value), "tocoo"), None
        for reader in readers_for(value):
            if (cells := reader.first_cells(value, _MOST_CELLS)) is not None:
                is_table = True
                self._note_texts(cells)
            if parts is None:
                parts = reader.traced_parts(value, is_output=self._is_output)
        if not is_table:
            return parts
        return [*self._of_table(value), *(parts or ())]

    def _of_table(self, value: Any) -> NamedParts:
        """A table's attributes hold caches, so it is read through what it shows."""
        if id(value) not in self._shown:
            flat = flat_of(value)
            yield "[:]", repr((flat.parts, flat.places, [digest(a.tobytes()) for a in flat.arrays]))
        if hasattr(type(value), "dtype"):
            yield ".dtype", str(value.dtype)
        elif hasattr(type(value), "dtypes"):
            yield ".dtypes", list(map(str, value.dtypes))

    def _may_be_read(self, name: str) -> bool:
        words = self._names
        return words is None or name in words or not _INTROSPECTING_NAMES.isdisjoint(words)

    def _of_definition(self, value: Any) -> NamedParts:
        yield ".__name__", value.__name__
        is_function = is_a(value, types.FunctionType)
        if is_function and value.__globals__.get("__name__", "").startswith("dpspec."):
            yield ".__wrapped__", getattr(value, "__wrapped__", None)
        elif is_function:
            yield from self._of_function(value)
        elif self._names is not None and not is_library(
            getattr(value, "__module__", value.__name__)
        ):
            for base in getattr(value, "__mro__", [value]):
                for name, part in list(vars(base).items()):
                    is_operator = name.startswith("__") and is_a(part, types.FunctionType)
                    is_slot = is_a(part, (types.MemberDescriptorType, types.GetSetDescriptorType))
                    if (name in self._names or is_operator) and not is_slot and name != "__init__":
                        yield f".{name}", part

    def _of_function(self, function: Any) -> NamedParts:
        code, space = function.__code__, function.__globals__
        if code.co_filename.startswith(("<string>", "<attrs")) and code.co_name.startswith("__"):
            return  # Generated for a dataclass, it names every field.
        yield from ((".__line__", code.co_firstlineno), (".__defaults__", function.__defaults__))
        yield from ((".__kwdefaults__", function.__kwdefaults__), (".__dict__", vars(function)))
        yield from ((f", which reads {name}", part) for name, part in closure(function).items())
        if self._names is not None and not is_library(space.get("__name__")):
            self._names.update(names := names_in(code))
            yield from ((f", which reads {name}", space[name]) for name in names if name in space)


def names_in(code: types.CodeType) -> list[str]:
    inner = (names_in(each) for each in code.co_consts if isinstance(each, types.CodeType))
    return [*code.co_names, *(name for names in inner for name in names)]


def _of_exception(error: BaseException) -> NamedParts:
    # How Python words this depends on the depth of our own frames.
    if not (type(error) is RecursionError and _TOO_DEEP.fullmatch(str(error))):
        yield "'s message", without_addresses(str(error))
        yield ".args", error.args
    yield ".__cause__", error.__cause__
    yield ".__context__", None if error.__suppress_context__ else error.__context__


def _pickled_state(value: Any, path: str) -> Any:
    """Return what pickle would save of an object."""
    try:
        saved = pickled_parts(value)
    except Exception:
        raise CouldNotTest(
            f"`{path}` is a {type(value).__name__} object, which may hold data and cannot be "
            "looked into. Leave it out, or make it a list, an array or a frame."
        ) from None
    return saved if isinstance(saved, str) else saved[1:]


def fingerprint(value: Any) -> str:
    """Return a text that two objects share only if they hold the same."""
    return _scalar_text(value) or repr(Reader().read(value, ""))
