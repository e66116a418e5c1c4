"""Taking columns out of arrays, lists and data frames, without one record affecting another."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from dpspec._files import loosely
from dpspec.definitions import InputError

from ._columns import Column, Values


def as_values(column: Any, name: str) -> Values:
    """Return one column. A list stays a list: numpy would make it all text if one value were."""
    if hasattr(column, "__array__"):
        array = np.asarray(column)
        if isinstance(column, np.ma.MaskedArray):
            array = np.where(np.ma.getmaskarray(column), np.array(None), array.astype(object))
        if array.ndim == 1 or array.shape[1:] == (1,):
            return array.reshape(-1)
    elif _is_sequence(column):
        return list(column)
    raise InputError(f"{name} is not one column. Pass one value for each record.")


def _is_sequence(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set)


def feature_columns(records: Any, features: Sequence[Column]) -> list[Values]:
    """Return each feature's values: by name from a data frame or dict, and else by position."""
    names = [feature.name for feature in features]
    if isinstance(records, Mapping) or hasattr(records, "columns"):
        keys = {loosely(str(key)): key for key in getattr(records, "columns", records)}
        if absent := [name for name in names if loosely(name) not in keys]:
            raise InputError(f"X has no column {absent[0]!r}. Add it, or rename the feature.")
        columns = [as_values(records[keys[loosely(name)]], name) for name in names]
    elif isinstance(records, np.ndarray) and records.shape[1:] == (len(names),):
        columns = [as_values(column, "X") for column in records.T]
    else:
        columns = _transposed(records, names)
    if len(set(map(len, columns))) > 1:
        raise InputError("The columns of X differ in length. Give each a value for each record.")
    return columns


def _transposed(records: Any, names: list[str]) -> list[Values]:
    if _is_sequence(records) and getattr(records, "ndim", None) != 0:
        rows = [tuple(row) if _is_sequence(row) else (row,) for row in records]
        if all(len(row) == len(names) for row in rows):
            return [[row[at] for row in rows] for at in range(len(names))]
    raise InputError(
        f"X is not a table of {len(names)} columns. Give each record: {', '.join(names)}."
    )
