"""A witness's type of frame, as it is read back and as Python source."""

from datetime import datetime
from typing import Any

import attrs

from dpspec.definitions import InputError
from dpspec.definitions._errors import brief

from .frames import Column, FrameType
from .record_source import SourceWriter
from .records import decode, encode


def categories_of(frame: FrameType | None) -> list[Any]:
    return [column.categories for column in frame.columns] if frame else []


def decoded_frame(stored: FrameType, rows: list[Any]) -> FrameType:
    names = [column.name for column in stored.columns]
    if not names or not all(type(name) in (str, int) for name in names):
        raise InputError(f"{brief(names)} are no names of columns. Use an unedited report.")
    for row in rows:
        if type(row) is not dict or row.keys() != set(names):
            raise InputError(f"{brief(row)} is no row of {brief(names)}. Use an unedited report.")
    columns = (attrs.evolve(each, categories=decode(each.categories)) for each in stored.columns)
    return FrameType(stored.library, tuple(columns))


def frame_source(frame: FrameType, rows: list[Any], writer: SourceWriter) -> str:
    """Return Python that makes the frame, with the same dtypes."""
    alias = "pd" if frame.library == "pandas" else "pl"
    writer.imports.add(f"import {frame.library} as {alias}")
    lines = [f"{alias}.DataFrame({{"]
    for column in frame.columns:
        values = [row[column.name] for row in rows]
        # As a report stores them, times have zones that can be written.
        cells = writer.dataset(values if column.dtype.lower() == "object" else _as_stored(values))
        dtype = (_pandas_dtype if frame.library == "pandas" else _polars_dtype)(column, writer)
        lines.append(f"    {column.name!r}: {alias}.Series({cells}, dtype={dtype}),")
    return "\n".join([*lines, "})"])


def _pandas_dtype(column: Column, writer: SourceWriter) -> str:
    if column.categories is None:
        return repr(column.dtype)
    listed, dtype = writer.record(_as_stored(column.categories)), column.dtype_of_categories
    categories = f"pd.Index({listed}, dtype={dtype!r}, tupleize_cols=False)"
    return f"pd.CategoricalDtype({categories}, ordered={column.ordered})"


def _as_stored(values: list[Any]) -> list[Any]:
    return [decode(encode(each)) if isinstance(each, datetime) else each for each in values]


def _polars_dtype(column: Column, writer: SourceWriter) -> str:
    name, parameters = column.polars_parts()
    return f"pl.{name}({', '.join(map(writer.record, parameters))})"
