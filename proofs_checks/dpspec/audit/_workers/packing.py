"""Pickling for a worker, with references in place of the objects that it already has."""

import functools
import importlib
import io
import pickle
import random
import sys
import types
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import cloudpickle
import numpy as np

from dpspec._values.objects import (
    DEFINITIONS,
    EDITABLE,
    SCALARS,
    compared_by_identity,
    is_a,
    is_library,
    is_nan,
    is_transparent,
    namespace,
)

_METHODS = (types.MethodType, types.BuiltinMethodType)


def pickled(value: object) -> bytes | None:
    """Return the pickle of `value`, or None if it has none."""
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception:
        return None


def type_name(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}"


class LibraryGlobals:
    """The objects that libraries own and that a copy cannot stand for, such as `numpy.nan`."""

    def __init__(self) -> None:
        self._names: dict[int, tuple[str, str, object]] = {}
        for module, loaded in list(sys.modules.items()):
            if is_library(module):
                for name, value in list((namespace(loaded) or {}).items()):
                    if str(name)[:2] != "__":
                        self._names.setdefault(id(value), (module, name, value))

    def reference(self, value: Any) -> str | None:
        """Return the name under which any process has `value`, if it must go by name."""
        if (found := self._names.get(id(value))) is None or not _is_unique(value):
            return None
        return f"{found[0]} {found[1]} {type_name(value)}"


def _is_unique(value: Any) -> bool:
    if type(value) in SCALARS:
        return is_nan(value)
    if is_a(value, _METHODS):
        return not is_a(value.__self__, types.ModuleType) and value.__self__ is not None
    # A copy of a global generator would not hear of `numpy.random.seed`.
    if type(value) in (*EDITABLE, random.Random, np.random.RandomState):
        return True
    if is_a(value, DEFINITIONS) or not is_library(type(value).__module__):
        return False
    return compared_by_identity(value) and (is_transparent(value) or pickled(value) is None)


class Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes pickles to one `stream`. `places` gives, by id, the worker's number for an object.

    A function of the `modules` that has no place was defined or replaced after their import, so
    its name would lead to other code. It goes whole.
    """

    def __init__(
        self, places: Mapping[int, int], libraries: LibraryGlobals, modules: Collection[str]
    ) -> None:
        self.stream = io.BytesIO()
        self.by_name: dict[int, Any] = {}
        super().__init__(self.stream)
        self._places, self._libraries, self._modules = places, libraries, modules
        self._unnamed_copies: dict[int, types.FunctionType] = {}

    def persistent_id(self, value: object) -> int | str | None:
        if (place := self._places.get(id(value))) is not None:
            return place
        if (reference := self._libraries.reference(value)) is not None:
            self.by_name[id(value)] = value
        return reference

    def reducer_override(self, value: Any) -> Any:
        named = type(value) is types.FunctionType and value.__module__ in self._modules
        if named and is_found_by_name(value):
            if id(value) not in self._unnamed_copies:
                self._unnamed_copies[id(value)] = _unnamed_copy(value)
            return _itself, (self._unnamed_copies[id(value)],)
        return super().reducer_override(value)


def is_found_by_name(function: types.FunctionType) -> bool:
    found: object = sys.modules.get(function.__module__)
    for name in function.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is function


def _unnamed_copy(function: types.FunctionType) -> types.FunctionType:
    """Return an equal function, which no name leads to."""
    copied = types.FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copied.__kwdefaults__, copied.__dict__ = function.__kwdefaults__, function.__dict__
    for name in functools.WRAPPER_ASSIGNMENTS:
        setattr(copied, name, getattr(function, name))
    return copied


def _itself(value: object) -> object:
    return value


class Unpacker(pickle.Unpickler):
    """Reads what a Packer wrote. `held` has the object at each place."""

    def __init__(self, content: bytes, held: Sequence[object]) -> None:
        super().__init__(io.BytesIO(content))
        self._held = held

    def persistent_load(self, reference: int | str) -> object:
        if isinstance(reference, int):
            return self._held[reference]
        module, name, kind = reference.split(" ", 2)
        value = getattr(importlib.import_module(module), name)
        if type_name(value) != kind:
            raise pickle.UnpicklingError(f"{module}.{name} was set after its import.")
        return value
