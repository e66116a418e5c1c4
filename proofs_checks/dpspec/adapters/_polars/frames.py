"""Reading and building polars frames.

A column's dtype is named as polars names it, with any parameters, as "Datetime[us, UTC]".
"""

import datetime
import re
from typing import Any

from dpspec._values.frames import Column, imported
from dpspec._values.record_source import SourceWriter
from dpspec.definitions import InputError

IMPORTED_AS = "pl"
NAME_TYPES = (str,)

_DTYPE = re.compile(r"(\w+)(?:\[(.*)\])?")
_DTYPES = {
    bool: "Boolean",
    int: "Int64",
    float: "Float64",
    str: "String",
    datetime.date: "Date",
    datetime.timedelta: "Duration[us]",
    object: "Object",
}
_PARAMETERS = {
    "Datetime": ("time_unit", "time_zone"),
    "Duration": ("time_unit",),
    "Decimal": ("precision", "scale"),
}


def dtype_for(kind: type, zone: str | None, present: list[Any], missing: list[Any]) -> str:
    if kind is datetime.datetime:
        return f"Datetime[us, {zone}]" if zone else "Datetime[us]"
    has_nan = any(value is not None for value in missing)
    return _DTYPES[float if kind is int and has_nan else kind]


def missing_cell(column: Column, value: float | None) -> float | None:
    """In a column of floats, NaN is a value like any other."""
    return value if column.dtype.startswith("Float") else None


def columns_of(frame: Any, names: list[Any]) -> list[tuple[Column, list[Any]]]:
    return [(_column(name, frame[name].dtype), frame[name].to_list()) for name in names]


def _column(name: str, dtype: Any) -> Column:
    kind = dtype.base_type().__name__
    if dtype.is_nested():
        raise InputError(
            f"The column {name!r} is a {kind}, and a table's cells are single values. "
            "Unnest or explode it, or leave it out."
        )
    if kind == "Enum":
        return Column(name, kind, dtype.categories.to_list())
    parameters = [getattr(dtype, each) for each in _PARAMETERS.get(kind, ())]
    listed = ", ".join(str(part) for part in parameters if part is not None)
    return Column(name, f"{kind}[{listed}]" if listed else kind).with_original(dtype)


def _parsed(column: Column) -> tuple[str, list[Any]]:
    """Return the name of the dtype's class, and what it is called with."""
    match = _DTYPE.fullmatch(column.dtype)
    name, listed = match.groups() if match else (column.dtype, None)
    if column.categories is not None:
        return name, [column.categories]
    parts = listed.split(", ") if listed else []
    return name, [int(part) if part.isdigit() else part for part in parts]


def array(column: Column, cells: list[Any]) -> Any:
    polars = imported("polars")
    if column.original is not None:
        return polars.Series(column.name, cells, dtype=column.original)
    name, parameters = _parsed(column)
    kind = getattr(polars, name)
    if not (isinstance(kind, type) and issubclass(kind, polars.DataType)):
        raise TypeError(f"{name} is no dtype")
    return polars.Series(column.name, cells, dtype=kind(*parameters))


def copy(frame: Any) -> Any:
    return frame.clone()


def dtype_source(column: Column, writer: SourceWriter) -> str:
    name, parameters = _parsed(column)
    return f"pl.{name}({', '.join(map(writer.record, parameters))})"
