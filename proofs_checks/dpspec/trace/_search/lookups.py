"""The cells of a public table to try: all of a small one, or else those that stand out."""

import itertools
from collections import Counter
from collections.abc import Hashable, Iterator, Sized
from typing import Any

import numpy as np

from dpspec._values.objects import CONTAINERS, is_a

_FEW_ROWS, _MOST_ROWS, _MOST_COLUMNS = 40, 200_000, 20
_MOST_OF_A_KIND = 4
_DEEPEST = 3


def notable_cells(value: Any, depth: int = _DEEPEST) -> Iterator[Any]:
    """Yield the value itself, unless it is a container, an array or a frame."""
    if (columns := _columns(value)) is None:
        yield value
        return
    count = len(columns[0]) if columns and depth else 0
    rows: Any = range(count)
    if count > _FEW_ROWS:
        # A key that is written with a stray zero or space stands out by its length.
        widths = [list(map(len, each)) for each in columns if set(map(type, each)) == {str}]
        odd = [row for column in (*columns, *widths) for row in _odd_rows(column)]
        rows = dict.fromkeys([*odd, 0, count - 1])
        yield from (key for column in columns for key in _gaps(column))
    for row, column in itertools.product(rows, columns):
        yield from notable_cells(column[row], depth - 1)


def _columns(value: Any) -> list[list[Any]] | None:
    kind = type(value)
    is_table = hasattr(kind, "to_numpy") and hasattr(kind, "__len__")
    if not (is_table or is_a(value, (*CONTAINERS, range)) or (kind is np.ndarray and value.ndim)):
        return None
    if len(value) > _MOST_ROWS:
        return []
    if is_a(value, dict):
        return [list(value), list(value.values())]
    if is_table or kind is np.ndarray:
        cells = np.asarray(value.to_numpy() if is_table else value)
        columns: Any = cells.reshape(len(cells), -1).T[:_MOST_COLUMNS] if cells.size else []
        is_labelled = hasattr(kind, "iloc") and type(value.index).__name__ != "RangeIndex"
        return list(map(list, [*([value.index] if is_labelled else []), *columns]))
    # A set of texts comes in another order in every process.
    rows = sorted(value, key=repr) if is_a(value, (set, frozenset)) else list(value)
    widths = {len(row) if is_a(row, (tuple, list, dict)) else 0 for row in rows}
    if len(widths) > 1 or not any(widths):
        return [rows]
    listed = (row.values() if is_a(row, dict) else row for row in rows)
    return list(map(list, zip(*listed, strict=True)))[:_MOST_COLUMNS]


def _odd_rows(column: list[Any]) -> list[int]:
    """Return rows whose cell repeats unlike the others do, is missing, or is least or greatest."""
    cells = [len(c) if isinstance(c, Sized) and not isinstance(c, str) else c for c in column]
    cells = [cell if isinstance(cell, Hashable) else None for cell in cells]
    counts = Counter(cells)
    usual = Counter(counts.values()).most_common(1)[0][0]
    rare = sorted((cell for cell in counts if counts[cell] != usual), key=counts.__getitem__)
    numbers = [c for c in counts if isinstance(c, int | float | np.number) and c == c]
    missing = [c for c in counts if c is None or (isinstance(c, float) and c != c)]
    ends = [min(numbers), max(numbers)] if numbers else []
    rows = dict(zip(cells, itertools.count()))
    return [rows[cell] for cell in (*rare[:_MOST_OF_A_KIND], *missing[:1], *ends)]


def _gaps(column: list[Any]) -> list[int]:
    """Return a few keys that a column of whole numbers skips."""
    keys = sorted({int(cell) for cell in column if isinstance(cell, int | np.integer)})
    return [low + 1 for low, high in itertools.pairwise(keys) if high > low + 1][:_MOST_OF_A_KIND]
