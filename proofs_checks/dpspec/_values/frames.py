"""Data frames from rows. Their dtypes are fixed beforehand, so that no row can show in them."""

import copy
import functools
import importlib
import re
from collections.abc import Callable, Hashable
from typing import Any, Literal

import attrs
import numpy as np

from dpspec.definitions import InputError

from .objects import SCALARS

Library = Literal["pandas", "polars"]

_POLARS_DTYPE = re.compile(r"(\w+)(?:\[(.*)\])?")


def imported(library: str) -> Any:
    try:
        return importlib.import_module(library)
    except ImportError:
        raise InputError(
            f"The mechanism is to get a {library} DataFrame, but {library} is not installed. "
            f"Run `pip install {library}`."
        ) from None


def text_dtype() -> str:
    """Return the dtype that this release of pandas gives to text."""
    return str(imported("pandas").Series(["text"]).dtype)


@functools.cache
def _pandas_dtype(name: str) -> Any:
    return imported("pandas").api.types.pandas_dtype(text_dtype() if name == "str" else name)


@attrs.frozen
class Column:
    """`dtype` is pandas's name for it, or polars's with any parameters, as "Datetime[us, UTC]".

    That of pandas's categories stands in brackets, as "category[Int64]". Not every dtype has a
    name, so a column that is read from a frame keeps the frame's `own`, which no report stores.
    """

    name: Any
    dtype: str
    categories: list[Any] | None = attrs.field(default=None, hash=False)
    ordered: bool = False
    own: Any = attrs.field(default=None, init=False, eq=False, repr=False)

    def having(self, own: Any) -> "Column":
        column = attrs.evolve(self)
        object.__setattr__(column, "own", own)
        return column

    @property
    def dtype_of_categories(self) -> str | None:
        return self.dtype.partition("[")[2].removesuffix("]") or None

    def polars_parts(self) -> tuple[str, list[Any]]:
        """Return the name of the polars dtype, and what it is called with."""
        match = _POLARS_DTYPE.fullmatch(self.dtype)
        name, listed = match.groups() if match else (self.dtype, None)
        if self.categories is not None:
            return name, [self.categories]
        parts = listed.split(", ") if listed else []
        return name, [int(part) if part.isdigit() else part for part in parts]

    def array(self, cells: list[Any], library: Library) -> Any:
        """Return the cells as a column. None stands for a missing value."""
        module = imported(library)
        if library == "polars":
            if self.own is not None:
                return module.Series(self.name, cells, dtype=self.own)
            name, parameters = self.polars_parts()
            kind = getattr(module, name)
            if not (isinstance(kind, type) and issubclass(kind, module.DataType)):
                raise TypeError(f"{name} is no dtype")
            return module.Series(self.name, cells, dtype=kind(*parameters))
        if self.categories is not None:
            return self._categorical(cells, module)
        dtype = _pandas_dtype(self.dtype) if self.own is None else self.own
        if isinstance(dtype, np.dtype) and dtype.kind == "O":
            # In a series, or pandas would infer another dtype from these very cells.
            return module.Series(np.fromiter(cells, object, len(cells)), dtype=object)
        if isinstance(dtype, np.dtype) and dtype.kind in "biufc":
            return np.array(cells, dtype)
        return module.array(cells, dtype=dtype)

    def _categorical(self, cells: list[Any], pandas: Any) -> Any:
        """Cells are found as plain values, since pandas loses those of some dtypes."""
        listed, dtype = self.categories or [], self.own
        if dtype is None:
            categories = pandas.Index(listed, dtype=self.dtype_of_categories, tupleize_cols=False)
            dtype = pandas.CategoricalDtype(categories, self.ordered)
        codes = {category: code for code, category in enumerate(listed)}
        return pandas.Categorical.from_codes([codes.get(cell, -1) for cell in cells], dtype=dtype)


@attrs.frozen
class FrameType:
    """The library, columns and dtypes of every frame that a mechanism gets."""

    library: Library
    columns: tuple[Column, ...]

    def build(self, rows: list[Any]) -> Any:
        """Return a new frame of these rows, each a dict, with the default index."""
        arrays = {
            column.name: column.array(_cells(rows, column), self.library) for column in self.columns
        }
        return imported(self.library).DataFrame(arrays)

    def holds_objects(self, rows: list[Any]) -> bool:
        """Whether a copy of the frame would share cells that the mechanism might edit."""
        names = [column.name for column in self.columns if column.dtype.lower() == "object"]
        return any(type(row[name]) not in SCALARS for name in names for row in rows)

    def copier(self, rows: list[Any]) -> Callable[[], Any]:
        """Return a function that gives the frame anew, much faster than `build`."""
        original = self.build(rows)
        if self.library == "polars":
            return original.clone  # type: ignore[no-any-return]

        def fresh() -> Any:
            frame = original.copy()
            frame.columns = original.columns.copy(deep=True)  # A copy shares the names.
            return frame

        return fresh


def _cells(rows: list[Any], column: Column) -> list[Any]:
    cells = [row[column.name] for row in rows]
    if column.dtype.lower() != "object":
        return cells
    return [cell if isinstance(cell, Hashable) else copy.deepcopy(cell) for cell in cells]
