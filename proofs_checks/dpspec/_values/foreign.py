"""Values of other libraries' types as built-in ones, without importing those libraries."""

import dataclasses
import datetime
import uuid
from collections.abc import Mapping
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import attrs
import numpy as np

from dpspec._errors import CouldNotTest

from .libraries import NamedParts, ask, readers_for

_SECONDS_A_DAY = 86_400.0
_CONVERTERS = ("tolist", "to_list", "to_pydict", "toarray", "model_dump", "__array__")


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
