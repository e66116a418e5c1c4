"""All that a frame, a series or a scalar of pandas holds.

They are known by their attributes, so that subclasses and libraries that imitate pandas count too.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpspec._values.libraries import NamedParts, ValueReader, is_table, library_name

_MISSING_VALUES = ("NAType", "NaTType")


def is_series_or_frame(value: object) -> bool:
    return hasattr(type(value), "iloc")


class PandasValues(ValueReader):
    def as_builtin(self, value: Any) -> Any:
        if type(value).__name__ in _MISSING_VALUES:
            return None
        if type(value).__name__ == "Interval" and hasattr(value, "closed"):
            return SimpleNamespace(left=value.left, right=value.right)
        if hasattr(value, "index") and hasattr(value, "to_dict") and not is_table(value):
            return value.to_dict() if value.index.is_unique else list(value.items())
        return value

    def hidden_parts(self, value: Any) -> NamedParts | None:
        return _hidden(value) if library_name(value) == "pandas" or hasattr(value, "_mgr") else None

    def first_cells(self, value: Any, rows: int) -> NDArray[Any] | None:
        if is_series_or_frame(value):
            return np.asarray(value.head(rows).to_numpy(dtype=object))
        return np.empty(0) if library_name(value) == "pandas" else None

    def traced_parts(self, value: Any, *, is_output: bool) -> NamedParts | None:
        if not is_series_or_frame(value):
            return None
        added = [name for name in vars(value) if name[0] != "_" and not hasattr(type(value), name)]
        return [
            (".axes", [(*axis.names, str(axis.dtype)) for axis in value.axes]),
            (".attrs", value.attrs or None),
            *((f".{name}", vars(value)[name]) for name in added),
        ]

    def buffers(self, value: Any) -> list[Any] | None:
        if library_name(value) != "pandas" or not is_series_or_frame(value):
            return None
        return [value.attrs, *(block.values for block in value._mgr.blocks)]

    def overwriter(self, value: Any) -> Callable[[Any], None] | None:
        return value._update_inplace if hasattr(type(value), "_update_inplace") else None

    def preview(self, value: Any, most: int) -> tuple[int, list[Any]] | None:
        name = type(value).__name__
        if name in ("Timestamp", "Timedelta", "Interval", *_MISSING_VALUES):
            return 1, [repr(value)]
        if not is_series_or_frame(value) and not name.endswith("Index"):
            return None
        if len(value) > most:
            return len(value), []
        parts = [value, *value.axes] if is_series_or_frame(value) else [value]
        return len(parts), [part.to_numpy() for part in parts]


def _hidden(value: Any) -> NamedParts:
    """Dropping rows from a frame keeps their keys among its categories and its index's levels."""
    axes = {"": value, **{f"{n}.": getattr(value, n, None) for n in ("index", "columns")}}
    for prefix, axis in axes.items():
        # On the type, since a frame answers to the names of its columns too.
        if hasattr(type(axis), "levels"):
            yield f"{prefix}levels", list(axis.levels)
        elif hasattr(type(axis), "dtype") and hasattr(axis.dtype, "categories"):
            yield f"{prefix}dtype.categories", axis.dtype.categories
    if is_table(value) and not len(value.columns):
        yield "index", value.index
    elif not is_table(value) and getattr(value, "name", None) is not None:
        yield "name", value.name
    if getattr(value, "attrs", None):
        yield "attrs", value.attrs
