"""The dtype of a column, from all the values that it may hold or from a frame that has it."""

import contextlib
import datetime
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dpspec._values.frames import Column, FrameType, Library, imported, text_dtype
from dpspec.definitions import InputError
from dpspec.definitions._errors import brief

_INTEGERS = ("int8", "int16", "int32", "int64")
_EXACT_IN_A_FLOAT = 2**53
# The whole years that pandas can count in nanoseconds, and as many days.
_FIRST_YEAR, _LAST_YEAR, _MOST_DAYS = 1678, 2261, 106_750
_NO_OFFSET = datetime.timedelta(0)
_POLARS_PARAMETERS = {
    "Datetime": ("time_unit", "time_zone"),
    "Duration": ("time_unit",),
    "Decimal": ("precision", "scale"),
}


def library_of(value: object) -> Library | None:
    """Return whose DataFrame it is, if it is one."""
    libraries: tuple[Library, ...] = ("pandas", "polars")
    for library in libraries:
        if isinstance(value, getattr(sys.modules.get(library), "DataFrame", ())):
            return library
    return None


def is_missing(value: object) -> bool:
    return value is None or (type(value) is float and math.isnan(value))


def plain(value: Any) -> Any:
    """Return a scalar of numpy or pandas as Python's own, where that loses nothing."""
    pandas = sys.modules.get("pandas")
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic):
        return value.item()
    if pandas is None:
        return value
    if value is pandas.NA or value is pandas.NaT:
        return None
    if type(value) is pandas.Timestamp and not value.nanosecond:
        return value.to_pydatetime()
    if type(value) is pandas.Timedelta and not value.nanoseconds:
        return value.to_pytimedelta()
    return value


def inferred(name: Any, values: Sequence[Any], library: Library) -> Column:
    """Return the column that holds any of these plain values, and any choice of them alike."""
    present = [value for value in values if not is_missing(value)]
    pandas, polars = _dtypes(present, gaps=len(present) < len(values))
    if library == "pandas":
        return Column(name, text_dtype() if pandas == "str" else pandas)
    # For polars, NaN is a float like any other.
    has_nan = any(value is not None and is_missing(value) for value in values)
    return Column(name, "Float64" if polars == "Int64" and has_nan else polars)


def _dtypes(present: list[Any], *, gaps: bool) -> tuple[str, str]:
    """Return the dtype in pandas and in polars."""
    kinds = set(map(type, present))
    if kinds == {bool}:
        return "boolean" if gaps else "bool", "Boolean"
    if kinds == {int}:
        is_exact = max(map(abs, present)) <= _EXACT_IN_A_FLOAT
        return ("float64" if is_exact else "Int64") if gaps else "int64", "Int64"
    if kinds <= {int, float}:
        return "float64", "Float64"
    if kinds == {str}:
        return "str", "String"
    if kinds == {datetime.date}:
        return "datetime64[ns]", "Date"
    if all(issubclass(kind, datetime.timedelta) for kind in kinds):
        return "timedelta64[ns]", "Duration[us]"
    if all(issubclass(kind, datetime.datetime) for kind in kinds):
        zones = {value.tzinfo and getattr(value.tzinfo, "key", "UTC") for value in present}
        if zones == {None}:
            return "datetime64[ns]", "Datetime[us]"
        if None not in zones:
            zone = zones.pop() if len(zones) == 1 else "UTC"
            return f"datetime64[ns, {zone}]", f"Datetime[us, {zone}]"
    return "object", "Object"


def held_by(column: Column, values: Sequence[Any], library: Library) -> list[Any]:
    """Return the values as the column holds them, without those that it cannot hold."""
    convert = _converter(column, library)
    held = []
    for value in values:
        try:
            held.append(convert(value))
        except (ArithmeticError, TypeError, ValueError):
            continue
    return held


def _converter(column: Column, library: Library) -> Callable[[Any], Any]:
    dtype = column.dtype.lower().removesuffix("[pyarrow]")
    is_numpy = library == "pandas" and dtype == column.dtype

    def convert(value: Any) -> Any:
        if dtype == "object":
            return value
        if dtype in ("float16", "float32", "float64"):
            if is_missing(value) and (library == "pandas" or value is None):
                return math.nan if is_numpy else None
            _require(type(value) in (int, float))
            with np.errstate(over="raise"):
                return float(np.dtype(dtype).type(value))
        if is_missing(value):
            _require(not (is_numpy and dtype.removeprefix("u") in (*_INTEGERS, "bool")))
            return None
        if column.categories is not None:
            return column.categories[column.categories.index(value)]
        _require(_fits(value, dtype))
        return value

    return convert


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


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def columns_of(frame: Any) -> list[tuple[Column, list[Any]]]:
    """Return each column of a DataFrame, with its cells as plain values."""
    names = [plain(name) for name in frame.columns]
    if not names or len(set(names)) < len(names) or not set(map(type, names)) <= {str, int}:
        raise InputError(
            f"A frame has the columns {brief(names)}. Give it some, each with a name of its own."
        )
    if library_of(frame) == "polars":
        return [(_polars_column(name, frame[name].dtype), frame[name].to_list()) for name in names]
    if named := [name for name in frame.index.names if name is not None]:
        raise InputError(
            f"A frame has {brief(named[0])} in its index, and the mechanism gets the default "
            "index. Pass frame.reset_index(), and let the mechanism set its own."
        )
    columns = [_pandas_column(name, frame[name].dtype) for name in names]
    return [(column, list(map(plain, frame[column.name].tolist()))) for column in columns]


def _pandas_column(name: Any, dtype: Any) -> Column:
    if str(dtype) != "category":
        return Column(name, _pandas_name(dtype)).having(dtype)
    listed = dtype.categories
    kind = f"category[{_pandas_name(listed.dtype)}]"
    return Column(name, kind, list(map(plain, listed)), bool(dtype.ordered)).having(dtype)


def _pandas_name(dtype: Any) -> str:
    """Return a name that pandas reads as this dtype, or else as one that holds the same values."""
    names = [str(dtype)]
    if (zone := getattr(dtype, "tz", None)) is not None:
        # A zone of dateutil is known by its file, and a fixed one by its offset.
        key = getattr(zone, "_filename", "").rpartition("zoneinfo/")[2]
        offset = zone.utcoffset(None)
        others = [f"dateutil/{key}"] * bool(key) + [str(datetime.timezone(offset or _NO_OFFSET))]
        names += [f"datetime64[{dtype.unit}, {other}]" for other in others]
    for name in names:
        with contextlib.suppress(TypeError, ValueError, NotImplementedError):
            imported("pandas").api.types.pandas_dtype(name)
            return name
    return "object"


def _polars_column(name: str, dtype: Any) -> Column:
    kind = dtype.base_type().__name__
    if dtype.is_nested():
        raise InputError(
            f"The column {name!r} is a {kind}, and a table's cells are single values. "
            "Unnest or explode it, or leave it out."
        )
    if kind == "Enum":
        return Column(name, kind, dtype.categories.to_list())
    parameters = [getattr(dtype, each) for each in _POLARS_PARAMETERS.get(kind, ())]
    listed = ", ".join(str(part) for part in parameters if part is not None)
    return Column(name, f"{kind}[{listed}]" if listed else kind).having(dtype)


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
