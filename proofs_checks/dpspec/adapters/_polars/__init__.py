"""polars's series and frames."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpspec._registry import deferred, register
from dpspec._values.libraries import NamedParts, ValueReader, library_name

from . import frames


class PolarsValues(ValueReader):
    def hidden_parts(self, value: Any) -> NamedParts | None:
        if library_name(value) != "polars":
            return None
        categories = getattr(getattr(value, "dtype", None), "categories", None)
        return [] if categories is None else [("dtype.categories", categories)]

    def first_cells(self, value: Any, rows: int) -> NDArray[Any] | None:
        if library_name(value) != "polars":
            return None
        is_frame = hasattr(type(value), "iter_rows")
        return np.array(value.head(rows).rows() if is_frame else [], dtype=object)

    def preview(self, value: Any, most: int) -> tuple[int, list[Any]] | None:
        if type(value).__name__ not in ("DataFrame", "Series"):
            return None
        return (len(value), []) if len(value) > most else (1, [value.to_numpy()])


register(
    "polars",
    tested_with=["2.2"],
    follow=deferred(f"{__name__}.arithmetic:follow"),
    is_operand=lambda kind: kind.__module__.startswith("polars.") and hasattr(kind, "__radd__"),
    values=PolarsValues(),
    frames=frames,
    hides_frames=True,
    hides_objects=True,
)
