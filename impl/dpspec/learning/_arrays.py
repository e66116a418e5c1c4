"""Taking columns out of arrays, lists and data frames, without one record affecting another."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from dpspec._files._structure import loosely
from dpspec.definitions._errors import InputError, is_list

from ._columns import Column, Values


def as_values(column: Any, name: str) -> Values:
    """Return one column. A list stays a list: numpy would make it all text if one value were."""
    if hasattr(column, "__array__"):
        array = np.asarray(unmasked(column))
        if array.ndim == 1 or array.shape[1:] == (1,):
            return array.reshape(-1)
    elif is_list(column):
        return list(map(_unwrapped, column))
    raise InputError(f"{name} is not one column. Pass one value for each record.")


def unmasked(values: Any) -> Any:
    """Return a masked array with None for each masked value, and anything else as it is."""
    if not isinstance(values, np.ma.MaskedArray):
        return values
    return np.where(np.ma.getmaskarray(values), np.array(None), np.asarray(values).astype(object))


def _unwrapped(value: object) -> object:
    """Return the value in a row of one, so that [[1], [2]] is a column, as it is in an array."""
    is_row = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return value[0] if is_row and len(value) == 1 else value  # type: ignore[index, arg-type]


def _column_names(records: Any) -> list[Any] | None:
    if isinstance(records, np.ndarray):
        return None if records.dtype.names is None else list(records.dtype.names)
    if isinstance(records, Mapping) or hasattr(records, "columns"):
        return list(getattr(records, "columns", records))
    return None


def _key_for(name: str, keys: list[Any]) -> Any:
    matching = [key for key in keys if loosely(str(key)) == loosely(name)]
    if not matching:
        raise InputError(f"X has no column {name!r}. Add it, or rename the feature.")
    if len(matching) > 1 and matching.count(name) != 1:
        raise InputError(f"X has {len(matching)} columns called {name!r}. Rename one.")
    return name if name in matching else matching[0]


def feature_columns(
    records: Any, features: Sequence[Column], *, private: bool = False
) -> list[Values]:
    """Return each feature's values: by name from a data frame or dict, and else by position.

    A short or None row has blank cells. A list whose rows are all short is refused, unless it is
    `private`: the refusal would tell that none is whole.
    """
    names = [feature.name for feature in features]
    if (keys := _column_names(records)) is not None:
        columns = [as_values(records[_key_for(name, keys)], name) for name in names]
    elif isinstance(records, np.ndarray) and _width_of_array(records) == (len(names),):
        columns = [as_values(column, "X") for column in records.reshape(-1, len(names)).T]
    else:
        columns = _transposed(records, names, private)
    if len(set(map(len, columns))) > 1:
        raise InputError("The columns of X differ in length. Give each a value for each record.")
    return columns


def usual_width(rows: Iterable[Any]) -> int:
    """Return the commonest number of cells in a row that has any."""
    widths = Counter(filter(None, (len(_cells(row)) for row in rows)))
    return max(sorted(widths), key=widths.__getitem__, default=1)


def _cells(row: Any) -> tuple[Any, ...]:
    if row is None:
        return ()
    return tuple(row) if _is_sequence(row) else (row,)


def _is_sequence(value: object) -> bool:
    return is_list(value) and getattr(value, "ndim", None) != 0


def _width_of_array(records: Any) -> tuple[int, ...] | None:
    """Return the shape that an array gives all its rows, which tells of none of them."""
    if getattr(records, "ndim", 1) != 1:
        return tuple(records.shape[1:])
    return None if getattr(getattr(records, "dtype", None), "kind", "O") == "O" else (1,)


def _transposed(records: Any, names: list[str], private: bool) -> list[Values]:
    width = len(names)
    wrong_shape = InputError(
        f"X is not a table of {width} columns. Give each record: {', '.join(names)}."
    )
    if not _is_sequence(records) or _width_of_array(records) not in (None, (width,)):
        raise wrong_shape
    given = list(records)
    if {isinstance(row, Mapping) for row in given if row is not None} == {True}:
        # Whether a key is misspelt or one record lacks it could only be told from the records.
        raise InputError(
            f"X is a list of dicts. Pass a data frame, a dict of columns, or rows of: "
            f"{', '.join(names)}."
        )
    rows = list(map(_cells, given))
    lengths = set(map(len, rows)) - {0}
    if lengths and width not in lengths and not (private and min(lengths) < width):
        raise wrong_shape
    return [[row[at] if at < len(row) else None for row in rows] for at in range(width)]
