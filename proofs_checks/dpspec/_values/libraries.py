"""Values of other libraries' types as built-in ones, with the help of their adapters."""

import dataclasses
import datetime
import functools
import sys
import uuid
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from dpspec import _registry
from dpspec._errors import CouldNotTest

from .objects import CONTAINERS, SCALARS

Answer = TypeVar("Answer")
NamedParts = Iterable[tuple[str, Any]]

_TIMES = (datetime.date, datetime.datetime, datetime.timedelta)
_NEEDING_NO_ADAPTER = SCALARS | {*CONTAINERS, np.ndarray, *_TIMES}
_SECONDS_A_DAY = 86_400.0
_CONVERTERS = ("tolist", "to_list", "to_pydict", "toarray", "model_dump", "__array__")


class ValueReader:
    """How to look into one library's values. Override the methods that the library needs.

    Each is handed values of any type, and returns None for those that are not its library's.
    """

    def as_builtin(self, value: Any) -> Any:
        """Return what it shows, as built-in values or numpy arrays. Return any other unchanged."""
        return value

    def hidden_parts(self, value: Any) -> NamedParts | None:
        """Return what it carries but does not show, such as unused categories, by attribute."""
        return None

    def first_cells(self, value: Any, rows: int) -> NDArray[Any] | None:
        """Return the cells in a table's first rows, which a trace searches for seeds and files.

        A trace then compares the table by what it shows and hides, and not by its attributes,
        which hold caches.
        """
        return None

    def traced_parts(self, value: Any, *, is_output: bool) -> NamedParts | None:
        """Return what a trace compares instead of its attributes, with names such as ".grad"."""
        return None

    def memory(self, value: Any) -> NDArray[Any] | None:
        """Return an array that shares its memory, through which a trace can undo edits."""
        return None

    def buffers(self, value: Any) -> list[Any] | None:
        """Return the arrays and dicts that hold its contents, which other objects may share."""
        return None

    def overwriter(self, value: Any) -> Callable[[Any], None] | None:
        """Return a function that makes it equal, in place, to an earlier `value.copy()`."""
        return None

    def preview(self, value: Any, most: int) -> tuple[int, list[Any]] | None:
        """Return how many parts it has, and up to `most` of them, for locating a leak."""
        return None


@functools.cache
def adapters() -> dict[str, _registry.Adapter]:
    """Return the adapters that know values, by library. Cached, since each output needs them."""
    return {each.library: each for each in _registry.registered() if each.values}


def readers_for(value: object) -> list[ValueReader]:
    if type(value) in _NEEDING_NO_ADAPTER:
        return []
    return [adapter.values for name, adapter in adapters().items() if name in sys.modules]


def ask(value: object, question: Callable[[ValueReader], Answer | None]) -> Answer | None:
    """Return the answer of the first reader that knows the value."""
    for reader in readers_for(value):
        if (answer := question(reader)) is not None:
            return answer
    return None


def adapter_of(value: object) -> _registry.Adapter | None:
    """Return the adapter of the library that defines its class. A user's subclass has none."""
    return None if type(value) in _NEEDING_NO_ADAPTER else adapters().get(library_name(value))


def library_name(value: object) -> str:
    """Return the top-level package that defines its class."""
    return type(value).__module__.partition(".")[0]


def fields_of(value: Any) -> Mapping[str, Any] | None:
    """Return the declared fields of a record, or None if the value is no record."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if attrs.has(type(value)):
        return attrs.asdict(value, recurse=False)
    if isinstance(value, SimpleNamespace):
        return vars(value)
    if isinstance(value, complex | np.complexfloating):
        return {"real": value.real, "imag": value.imag}
    return None


def adapted(value: Any) -> Any:
    """Return what an adapter says that the value shows, or the value itself if none knows it."""
    for reader in readers_for(value):
        if (shown := reader.as_builtin(value)) is not value:
            return shown
    return value


def as_builtin(value: Any, path: str) -> Any:
    """Return what a value of another library's type shows, as built-in values or arrays."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if (shown := adapted(value)) is not value:
        return shown
    if isinstance(value, datetime.date | datetime.timedelta):
        return _as_seconds(value)
    if isinstance(value, BaseException):
        return type(value).__name__
    if isinstance(value, uuid.UUID | PurePath | datetime.time):
        return str(value)
    if is_table(value):
        return {name: _table_column(value[name]) for name in value.columns}
    for method in _CONVERTERS:
        if hasattr(value, method) and not isinstance(value, type):
            return getattr(value, method)()
    raise incomparable(value, f"`{path}`")


def is_table(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "to_dict")


def _table_column(column: Any) -> Any:
    # A name that two columns share selects a frame, which would select itself for ever.
    return [part for _, part in column.items()] if is_table(column) else column


def _as_seconds(value: datetime.date | datetime.timedelta) -> float:
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=value.tzinfo or datetime.UTC).timestamp()
    return value.toordinal() * _SECONDS_A_DAY


def hidden_parts(value: Any) -> NamedParts:
    """Return, by attribute, what a value carries to its receiver without showing it.

    A masked array keeps the data under its mask, and a sparse matrix the places that it stores.
    """
    if isinstance(value, np.ma.MaskedArray):
        return [("data", np.asarray(value.data))]
    if hasattr(value, "tocoo"):
        entries = value.tocoo()
        return [("stored", [entries.row, entries.col])]
    if (parts := ask(value, lambda reader: reader.hidden_parts(value))) is not None:
        return parts
    if isinstance(value, (BaseException, PurePath, uuid.UUID)):
        return []
    return _added_attributes(value)


def _added_attributes(value: Any) -> NamedParts:
    """Return what was set on a record beside its fields, or on a list, dict or number."""
    declared = fields_of(value)
    if declared is None and not isinstance(value, (int, float, str, list, tuple, dict, set)):
        return []
    added = getattr(value, "__dict__", {})
    return [(name, added[name]) for name in added if name not in (declared or ())]


def incomparable(value: Any, what: str) -> CouldNotTest:
    return CouldNotTest(
        f"{what} is a {type(value).__name__} object, which cannot be compared. Return numbers, "
        "strings or containers of them, or pass extract= to pick out what is released."
    )
