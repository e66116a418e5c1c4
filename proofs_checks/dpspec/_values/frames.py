"""Data frames from rows. Their dtypes are fixed beforehand, so that no row can show in them."""

import copy
import datetime
import functools
import importlib
from collections.abc import Callable, Hashable
from typing import Any, Literal, Protocol, cast

import attrs
import numpy as np

from dpspec.definitions._errors import InputError, brief

from .libraries import adapter_of, adapters
from .objects import SCALARS
from .record_source import SourceWriter
from .records import decode, encode

# As users name them, and as reports store them.
Library = Literal["pandas", "polars"]


@attrs.frozen
class Column:
    """`dtype` is the library's name for it.

    Not every dtype has a name, so a column that is read from a frame also keeps the `original`
    dtype, which no report stores.
    """

    name: Any
    dtype: str
    categories: list[Any] | None = attrs.field(default=None, hash=False)
    ordered: bool = False
    original: Any = attrs.field(default=None, init=False, eq=False, repr=False)

    def with_original(self, dtype: Any) -> "Column":
        column = attrs.evolve(self)
        object.__setattr__(column, "original", dtype)
        return column


class Frames(Protocol):
    """An adapter's `frames`: how to read and build its library's data frames."""

    IMPORTED_AS: str
    NAME_TYPES: tuple[type, ...]

    def dtype_for(
        self, kind: type, zone: str | None, present: list[Any], missing: list[Any]
    ) -> str:
        """Name a dtype for the `present` values, of this kind and zone, and for None or NaN."""

    def missing_cell(self, column: Column, value: float | None) -> float | None:
        """Return None or NaN as the column holds it. Raise ValueError if it cannot."""

    def columns_of(self, frame: Any, names: list[Any]) -> list[tuple[Column, list[Any]]]: ...

    def array(self, column: Column, cells: list[Any]) -> Any:
        """Return the cells as a column. None stands for a missing value."""

    def copy(self, frame: Any) -> Any: ...

    def dtype_source(self, column: Column, writer: SourceWriter) -> str: ...


def frames_of(library: Library) -> Frames:
    return cast(Frames, adapters()[library].frames)


def imported(library: str) -> Any:
    try:
        return importlib.import_module(library)
    except ImportError:
        raise InputError(
            f"The mechanism is to get a {library} DataFrame, but {library} is not installed. "
            f"Run `pip install {library}`."
        ) from None


def plain(value: Any) -> Any:
    """Return a library's scalar as Python's own, where that loses nothing."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic):
        return value.item()
    adapter = adapter_of(value)
    return adapter.scalars.plain(value) if adapter and adapter.scalars else value


@attrs.frozen
class FrameType:
    """The library, columns and dtypes of every frame that a mechanism gets."""

    library: Library
    columns: tuple[Column, ...]

    def build(self, rows: list[Any]) -> Any:
        """Return a new frame of these rows, each a dict, with the default index."""
        frames = frames_of(self.library)
        arrays = {each.name: frames.array(each, _cells(rows, each)) for each in self.columns}
        return imported(self.library).DataFrame(arrays)

    def holds_objects(self, rows: list[Any]) -> bool:
        """Whether a copy of the frame would share cells that the mechanism might edit."""
        names = [column.name for column in self.columns if column.dtype.lower() == "object"]
        return any(type(row[name]) not in SCALARS for name in names for row in rows)

    def copier(self, rows: list[Any]) -> Callable[[], Any]:
        """Return a function that gives the frame anew, much faster than `build`."""
        return functools.partial(frames_of(self.library).copy, self.build(rows))


def _cells(rows: list[Any], column: Column) -> list[Any]:
    cells = [row[column.name] for row in rows]
    if column.dtype.lower() != "object":
        return cells
    return [cell if isinstance(cell, Hashable) else copy.deepcopy(cell) for cell in cells]


def categories_of(frame: FrameType | None) -> list[Any]:
    return [column.categories for column in frame.columns] if frame else []


def decoded_frame(stored: FrameType, rows: list[Any]) -> FrameType:
    """Return the type of frame that a report holds, having checked that its rows fit."""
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
    frames = frames_of(frame.library)
    alias = frames.IMPORTED_AS
    writer.imports.add(f"import {frame.library} as {alias}")
    lines = [f"{alias}.DataFrame({{"]
    for column in frame.columns:
        values = [row[column.name] for row in rows]
        cells = writer.dataset(values if column.dtype.lower() == "object" else as_stored(values))
        dtype = frames.dtype_source(column, writer)
        lines.append(f"    {column.name!r}: {alias}.Series({cells}, dtype={dtype}),")
    return "\n".join([*lines, "})"])


def as_stored(values: list[Any]) -> list[Any]:
    """Return the values with times as a report stores them, in zones that source code can name."""
    return [decode(encode(v)) if isinstance(v, datetime.datetime) else v for v in values]
