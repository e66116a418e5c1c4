"""The dtype of a column, from all the values that it may hold or from a frame that has it."""

import contextlib
import datetime
import sys
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from dpspec._values.frames import Column, FrameType, Library, frames_of, imported, plain
from dpspec._values.libraries import adapters
from dpspec._values.objects import is_nan
from dpspec.definitions._errors import InputError, brief

_INTEGERS = ("int8", "int16", "int32", "int64")
_FLOATS = ("float16", "float32", "float64")
# The whole years that 64 bits can count in nanoseconds, and as many days.
_FIRST_YEAR, _LAST_YEAR, _MOST_DAYS = 1678, 2261, 106_750


def library_of(value: object) -> Library | None:
    """Return whose DataFrame it is, if it is one."""
    for name, adapter in adapters().items():
        if adapter.frames and isinstance(value, getattr(sys.modules.get(name), "DataFrame", ())):
            return cast(Library, name)
    return None


def is_missing(value: object) -> bool:
    return value is None or is_nan(value)


def inferred(name: Any, values: Sequence[Any], library: Library) -> Column:
    """Return the column that holds any of these plain values, and any choice of them alike."""
    present = [value for value in values if not is_missing(value)]
    missing = list(filter(is_missing, values))
    return Column(name, frames_of(library).dtype_for(*_common_kind(present), present, missing))


def _common_kind(present: list[Any]) -> tuple[type, str | None]:
    """Return the type that these values share, and a zone if they are times that have one."""
    kinds = set(map(type, present))
    if len(kinds) == 1 and kinds <= {bool, int, str, datetime.date}:
        return kinds.pop(), None
    if kinds <= {int, float}:
        return float, None
    if all(issubclass(kind, datetime.timedelta) for kind in kinds):
        return datetime.timedelta, None
    if all(issubclass(kind, datetime.datetime) for kind in kinds):
        zones = {value.tzinfo and getattr(value.tzinfo, "key", "UTC") for value in present}
        if len(zones) == 1 or None not in zones:
            return datetime.datetime, zones.pop() if len(zones) == 1 else "UTC"
    return object, None


def held_by(column: Column, values: Sequence[Any], library: Library) -> list[Any]:
    """Return the values as the column holds them, without those that it cannot hold."""
    held = []
    for value in values:
        with contextlib.suppress(ArithmeticError, TypeError, ValueError):
            held.append(_as_cell(value, column, library))
    return held


def _as_cell(value: Any, column: Column, library: Library) -> Any:
    # A suffix such as "[pyarrow]" says how the cells are stored, and not which there can be.
    dtype = column.dtype.lower().removesuffix("[pyarrow]")
    if dtype == "object":
        return value
    if is_missing(value):
        return frames_of(library).missing_cell(column, value)
    if dtype in _FLOATS and type(value) in (int, float):
        with np.errstate(over="raise"):
            return float(np.dtype(dtype).type(value))
    if column.categories is not None:
        return column.categories[column.categories.index(value)]
    if dtype in _FLOATS or not _fits(value, dtype):
        raise ValueError(f"the value is no {dtype}")
    return value


def _fits(value: Any, dtype: str) -> bool:
    if dtype.removeprefix("u") in _INTEGERS:
        return type(value) is int and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
    if dtype.startswith("bool"):
        return type(value) is bool
    if dtype.startswith("str"):
        return type(value) is str
    if dtype.startswith("date"):
        in_range = "[ns" not in dtype or _FIRST_YEAR <= getattr(value, "year", 0) <= _LAST_YEAR
        has_zone = getattr(value, "tzinfo", None) is not None
        return isinstance(value, datetime.date) and in_range and has_zone == ("," in dtype)
    if dtype.startswith(("timedelta", "duration")):
        return isinstance(value, datetime.timedelta) and abs(value.days) <= _MOST_DAYS
    return True


def columns_of(frame: Any) -> list[tuple[Column, list[Any]]]:
    """Return each column of a DataFrame, with its cells as plain values."""
    names = [plain(name) for name in frame.columns]
    if not names or len(set(names)) < len(names) or not set(map(type, names)) <= {str, int}:
        raise InputError(
            f"A frame has the columns {brief(names)}. Give it some, each with a name of its own."
        )
    return frames_of(cast(Library, library_of(frame))).columns_of(frame, names)


def check_buildable(frame: FrameType, rows: list[Any]) -> None:
    """Refuse rows that make no frame of this type, before an audit meets them."""
    imported(frame.library)
    for column in frame.columns:
        try:
            FrameType(frame.library, (column,)).build(rows)
        except Exception as error:
            raise InputError(
                f"The values of {brief(column.name)} make no {frame.library} column of dtype "
                f"{column.dtype} ({type(error).__name__}: {error}). Give it numbers, text, "
                "booleans or times, of one kind."
            ) from None
