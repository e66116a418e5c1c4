"""Reading and building pandas frames.

A column's dtype is named as pandas names it. That of its categories, if it has any, stands in
brackets, as "category[Int64]".
"""

import contextlib
import datetime
import functools
import math
import re
from typing import Any

import numpy as np

from dpspec._values.frames import Column, as_stored, imported, plain
from dpspec._values.record_source import SourceWriter
from dpspec.definitions._errors import InputError, brief

IMPORTED_AS = "pd"
NAME_TYPES = (str, int)

_EXACT_IN_A_FLOAT = 2**53
_NO_OFFSET = datetime.timedelta(0)
_DTYPES = {
    float: "float64",
    datetime.date: "datetime64[ns]",
    datetime.timedelta: "timedelta64[ns]",
    object: "object",
}


def dtype_for(kind: type, zone: str | None, present: list[Any], missing: list[Any]) -> str:
    if kind is bool:
        return "boolean" if missing else "bool"
    if kind is int:
        is_exact = max(map(abs, present)) <= _EXACT_IN_A_FLOAT
        return ("float64" if is_exact else "Int64") if missing else "int64"
    if kind is datetime.datetime:
        return f"datetime64[ns, {zone}]" if zone else "datetime64[ns]"
    return _text_dtype() if kind is str else _DTYPES[kind]


def missing_cell(column: Column, value: float | None) -> float | None:
    """Of numpy's dtypes, floats have NaN, and integers and booleans have no missing value."""
    if re.fullmatch(r"u?int(8|16|32|64)|bool", column.dtype):
        raise ValueError(f"{column.dtype} has no missing value")
    return math.nan if column.dtype in ("float16", "float32", "float64") else None


def columns_of(frame: Any, names: list[Any]) -> list[tuple[Column, list[Any]]]:
    if named := [name for name in frame.index.names if name is not None]:
        raise InputError(
            f"A frame has {brief(named[0])} in its index, and the mechanism gets the default "
            "index. Pass frame.reset_index(), and let the mechanism set its own."
        )
    columns = [_column(name, frame[name].dtype) for name in names]
    return [(column, list(map(plain, frame[column.name].tolist()))) for column in columns]


def _column(name: Any, dtype: Any) -> Column:
    if str(dtype) != "category":
        return Column(name, _name_of(dtype)).with_original(dtype)
    listed = dtype.categories
    kind = f"category[{_name_of(listed.dtype)}]"
    return Column(name, kind, list(map(plain, listed)), bool(dtype.ordered)).with_original(dtype)


def _name_of(dtype: Any) -> str:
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


def _text_dtype() -> str:
    """Return the dtype that this release of pandas gives to text."""
    return str(imported("pandas").Series(["text"]).dtype)


@functools.cache
def _dtype_named(name: str) -> Any:
    return imported("pandas").api.types.pandas_dtype(_text_dtype() if name == "str" else name)


def _dtype_of_categories(column: Column) -> str | None:
    return column.dtype.partition("[")[2].removesuffix("]") or None


def array(column: Column, cells: list[Any]) -> Any:
    pandas = imported("pandas")
    if column.categories is not None:
        return _categorical(column, cells, pandas)
    dtype = _dtype_named(column.dtype) if column.original is None else column.original
    if isinstance(dtype, np.dtype) and dtype.kind == "O":
        # In a series, or pandas would infer another dtype from these very cells.
        return pandas.Series(np.fromiter(cells, object, len(cells)), dtype=object)
    if isinstance(dtype, np.dtype) and dtype.kind in "biufc":
        return np.array(cells, dtype)
    return pandas.array(cells, dtype=dtype)


def _categorical(column: Column, cells: list[Any], pandas: Any) -> Any:
    """Cells are looked up as plain values, since pandas fails to find those of some dtypes."""
    listed, dtype = column.categories or [], column.original
    if dtype is None:
        categories = pandas.Index(listed, dtype=_dtype_of_categories(column), tupleize_cols=False)
        dtype = pandas.CategoricalDtype(categories, column.ordered)
    codes = {category: code for code, category in enumerate(listed)}
    return pandas.Categorical.from_codes([codes.get(cell, -1) for cell in cells], dtype=dtype)


def copy(frame: Any) -> Any:
    copied = frame.copy()
    copied.columns = frame.columns.copy(deep=True)  # pandas's copy shares the names.
    return copied


def dtype_source(column: Column, writer: SourceWriter) -> str:
    if column.categories is None:
        return repr(column.dtype)
    listed, dtype = writer.record(as_stored(column.categories)), _dtype_of_categories(column)
    categories = f"pd.Index({listed}, dtype={dtype!r}, tupleize_cols=False)"
    return f"pd.CategoricalDtype({categories}, ordered={column.ordered})"
