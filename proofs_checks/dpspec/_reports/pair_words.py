"""Datasets for a reader: as a small table if their records are rows."""

import datetime
import itertools
from typing import Any

from dpspec._values.identity import identity, shown

from .wording import dataset_words

# Of rows that both sides have, a few show the pattern. Those at stake matter more.
_MAX_SHARED_LINES, _MAX_LINES = 6, 30
_LONGEST_CELL = 40


def pair_lines(first: list[Any], second: list[Any]) -> list[str]:
    """Return neighbours for a reader: rows as one table that says which side has each."""
    if not (cells := pair_cells(first, second)):
        return [f"first:  {dataset_words(first)}", f"second: {dataset_words(second)}"]
    sizes = [f"first:  {_count(len(first))}", f"second: {_count(len(second))}"]
    return [*sizes, *(f"  {line}" for line in _aligned(cells))]


def pair_cells(first: list[Any], second: list[Any]) -> list[list[str]]:
    """Return the header and lines of that table, or nothing if the records are no rows."""
    if not (names := _column_names(first + second)):
        return []
    head = _common_start(first, second)
    tail = _common_start(first[head:][::-1], second[head:][::-1])
    parts = [
        ("both", first[:head], _MAX_SHARED_LINES),
        ("first", first[head : len(first) - tail], _MAX_LINES),
        ("second", second[head : len(second) - tail], _MAX_LINES),
        ("both", first[len(first) - tail :], _MAX_SHARED_LINES),
    ]
    lines = [[side, *line] for side, rows, most in parts for line in _body(rows, names, most)]
    return [["in", *map(str, names), ""], *lines]


def _column_names(records: list[Any]) -> list[Any]:
    alike = all(type(row) is dict and row.keys() == records[0].keys() for row in records)
    return list(records[0]) if records and alike else []


def _common_start(first: list[Any], second: list[Any]) -> int:
    same = (identity(one) == identity(other) for one, other in zip(first, second, strict=False))
    return sum(itertools.takewhile(bool, same))


def _body(rows: list[Any], names: list[Any], most: int) -> list[list[str]]:
    """Return at most so many lines. The last cell of each counts the rows that it stands for."""
    runs = [list(run) for _, run in itertools.groupby(rows, identity)]
    kept = runs if len(runs) <= most else runs[: most - 1]
    lines = [
        [*(_cell(run[0][name]) for name in names), f"x {len(run):,}" if len(run) > 1 else ""]
        for run in kept
    ]
    if left := len(rows) - sum(map(len, kept)):
        lines.append([*["..."] * len(names), f"{left:,} more rows"])
    return lines


def _cell(value: Any) -> str:
    is_time = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    text = str(value) if is_time else shown(value)
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 3]}..."


def _count(rows: int) -> str:
    return f"a table of {rows:,} row{'s' * (rows != 1)}"


def _aligned(cells: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
