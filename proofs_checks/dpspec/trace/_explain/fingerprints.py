"""Telling whether a value is the same in two runs, without running any of the user's code."""

import itertools
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from types import GetSetDescriptorType, ModuleType
from typing import Any, cast

import numpy as np

from dpspec._values.libraries import ValueReader, adapter_of, library_name
from dpspec._values.objects import CONTAINERS, slot_values

# A difference that lies past this many entries of a value is seen only if its length differs.
MAX_ENTRIES = 2_000
MAX_DEPTH = 5
_ATOMS = {str, bytes, bool, int, type(None), range, Fraction, Decimal, date, datetime, timedelta}


def stored_attributes(value: Any) -> dict[str, Any]:
    """Return what an object or a class stores. Not even a property named `__dict__` is called."""
    found: dict[str, Any] = {}
    for kind in type(value).__mro__:
        if type(own := vars(kind).get("__dict__")) is GetSetDescriptorType:
            found |= own.__get__(value)
    return found | slot_values(value)


def is_noise(value: Any) -> bool:
    """Noise that has not been added yet is of a subclass of float, int64 or ndarray."""
    kind = type(value)
    plain = kind in (float, np.int64, np.float64, np.ndarray)
    return not plain and issubclass(kind, float | np.int64 | np.ndarray)


def is_data(value: Any) -> bool:
    """Whether it is a container or a frame, so that a call of one of its methods may edit it."""
    if (adapter := adapter_of(value)) and adapter.frames:
        return True
    return library_name(value) == "collections" or issubclass(type(value), list | dict | set)


class Fingerprint:
    """A hash of a value. It is `partial` if some of the value, such as an iterator, went unread."""

    __slots__ = ("digest", "entries", "partial", "shape")

    def __init__(self, value: Any) -> None:
        self.entries, self.partial = 0, is_noise(value)
        try:
            self.digest, self.shape = hash(self._read(value, MAX_DEPTH)), _shape(value)
        except Exception:  # such as a sparse tensor
            self.digest, self.shape, self.partial = 0, None, True

    def _read(self, value: Any, depth: int) -> Any:
        self.entries += 1
        kind = type(value)
        if issubclass(kind, float):
            return float.hex(value)
        if issubclass(kind, int):
            return hex(int.__index__(value))  # hash(-1) is hash(-2)
        if kind in _ATOMS:
            return value
        if issubclass(kind, np.generic):
            return value.tobytes()
        if issubclass(kind, type | ModuleType):
            return None
        content = _content(value) if depth and self.entries < MAX_ENTRIES else None
        if content is None:
            self.partial = True
            return None
        size, members = content
        kept = list(itertools.islice(members, MAX_ENTRIES - self.entries))
        self.partial |= len(kept) < size
        return size, *(self._read(member, depth - 1) for member in kept)


def _shape(value: Any) -> tuple[int, ...] | None:
    kind = type(value)
    if issubclass(kind, float | int | np.generic):
        return ()
    if issubclass(kind, np.ndarray):
        return np.asarray(value).shape
    if adapter_of(value) and hasattr(kind, "shape"):
        return tuple(value.shape)
    return next(((b.__len__(value),) for b in CONTAINERS if issubclass(kind, b)), None)


def _content(value: Any) -> tuple[int, Any] | None:
    """Return how many members a value has, and the members."""
    kind = type(value)
    if issubclass(kind, dict):
        return 2 * dict.__len__(value), itertools.chain.from_iterable(dict.items(value))
    for base in CONTAINERS:
        if issubclass(kind, base):
            return base.__len__(value), base.__iter__(value)
    if issubclass(kind, np.ndarray):
        array = np.asarray(value)
        head = array.flat[:MAX_ENTRIES]
        whole = array.size <= MAX_ENTRIES and not array.dtype.hasobject
        return (2, [array.shape, head.tobytes()]) if whole else (array.size, head)
    if adapter := adapter_of(value):
        return cast(ValueReader, adapter.values).preview(value, MAX_ENTRIES)
    stored = {} if library_name(value) == "builtins" else stored_attributes(value)
    return (len(stored), stored.values()) if stored else None
