"""Values of other libraries' types as built-in ones, without importing those libraries."""

import dataclasses
import datetime
import uuid
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import attrs
import numpy as np

from dpspec._errors import CouldNotTest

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
    if type(value).__name__ == "Interval" and hasattr(value, "closed"):
        return {"left": value.left, "right": value.right}
    return None


def tensor_as_array(tensor: Any) -> Any:
    """Return a torch tensor as an array, whatever its device, layout and place in a graph."""
    plain = tensor.detach().cpu().to_dense().resolve_conj().resolve_neg()
    try:
        return plain.numpy()
    except TypeError:  # numpy lacks bfloat16 and the like
        return plain.float().numpy()


def is_tensor(value: Any) -> bool:
    return hasattr(value, "detach") and hasattr(value, "to_dense") and not isinstance(value, type)


def plainer(value: Any, path: str) -> Any:
    """Return what a value of a foreign type shows."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.date | datetime.timedelta):
        return _as_seconds(value)
    if isinstance(value, BaseException):
        return type(value).__name__
    if isinstance(value, uuid.UUID | PurePath | datetime.time):
        return str(value)
    if is_tensor(value):
        return tensor_as_array(value)
    if _is_frame(value):
        return {name: _frame_column(value[name]) for name in value.columns}
    if _is_series(value):
        return value.to_dict() if value.index.is_unique else list(value.items())
    for method in _CONVERTERS:
        if hasattr(value, method) and not isinstance(value, type):
            return getattr(value, method)()
    raise incomparable(value, f"`{path}`")


def _is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "to_dict")


def _is_series(value: Any) -> bool:
    return hasattr(value, "index") and hasattr(value, "to_dict")


def _frame_column(column: Any) -> Any:
    # A name that two columns share selects a frame, which would select itself for ever.
    return [part for _, part in column.items()] if _is_frame(column) else column


def _as_seconds(value: datetime.date | datetime.timedelta) -> float:
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=value.tzinfo or datetime.UTC).timestamp()
    return value.toordinal() * _SECONDS_A_DAY


def unshown_parts(value: Any) -> Iterator[tuple[str, Any]]:
    """Yield, by attribute, what a value carries to its receiver without showing it.

    Dropping rows from a frame keeps their keys among its categories, and a mask keeps its data.
    """
    library = type(value).__module__.partition(".")[0]
    if isinstance(value, np.ma.MaskedArray):
        yield "data", np.asarray(value.data)
    elif hasattr(value, "tocoo"):
        entries = value.tocoo()
        yield "stored", [entries.row, entries.col]
    elif library == "pandas" or hasattr(value, "_mgr"):
        yield from _pandas_parts(value)
    elif library == "polars":
        if (categories := getattr(getattr(value, "dtype", None), "categories", None)) is not None:
            yield "dtype.categories", categories
    elif library == "pyarrow":
        yield from _arrow_parts(value)
    elif library != "torch" and not isinstance(value, BaseException | PurePath | uuid.UUID):
        yield from _added_attributes(value)


def _pandas_parts(value: Any) -> Iterator[tuple[str, Any]]:
    axes = {"": value, **{f"{n}.": getattr(value, n, None) for n in ("index", "columns")}}
    for prefix, axis in axes.items():
        # On the type, since a frame answers to the names of its columns too.
        if hasattr(type(axis), "levels"):
            yield f"{prefix}levels", list(axis.levels)
        elif hasattr(type(axis), "dtype") and hasattr(axis.dtype, "categories"):
            yield f"{prefix}dtype.categories", axis.dtype.categories
    if _is_frame(value) and not len(value.columns):
        yield "index", value.index
    elif not _is_frame(value) and getattr(value, "name", None) is not None:
        yield "name", value.name
    if getattr(value, "attrs", None):
        yield "attrs", value.attrs


def _arrow_parts(value: Any) -> Iterator[tuple[str, Any]]:
    if hasattr(value, "dictionary"):
        yield "dictionary", value.dictionary
    for name in ("columns", "chunks"):
        for position, part in enumerate(getattr(value, name, ())):
            yield from ((f"{name}[{position}].{n}", found) for n, found in _arrow_parts(part))


def _added_attributes(value: Any) -> Iterator[tuple[str, Any]]:
    """Yield what was set on a record beside its fields, or on a list, dict or number."""
    declared = fields_of(value)
    if declared is not None or isinstance(value, int | float | str | list | tuple | dict | set):
        added = getattr(value, "__dict__", {})
        yield from ((name, added[name]) for name in added if name not in (declared or ()))


def incomparable(value: Any, what: str) -> CouldNotTest:
    return CouldNotTest(
        f"{what} is a {type(value).__name__} object, which cannot be compared. Return numbers, "
        "strings or containers of them, or pass extract= to pick out what is released."
    )
