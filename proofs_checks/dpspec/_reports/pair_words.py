"""Datasets for a reader: as a small table if their records are rows."""

import datetime
import itertools
from typing import Any

from dpspec._values.identity import identity, shown
from dpspec._values.record_source import dataset_source

from .wording import counted, shortened

# Few of the rows that both datasets have are shown, and more of those in which they differ.
_MAX_SHARED_LINES, _MAX_LINES = 6, 30
_LONGEST_CELL, _LONGEST_DATASET = 40, 600


def pair_lines(first: list[Any], second: list[Any], *, as_table: bool = True) -> list[str]:
    """Return neighbours for a reader: rows as one table that says which side has each."""
    sides = {"first: ": first, "second:": second}
    if not (as_table and (names := _column_names(first + second))):
        return [f"{side} {dataset_words(records)}" for side, records in sides.items()]
    sizes = [f"{side} a table of {counted(len(rows), 'row')}" for side, rows in sides.items()]
    return [*sizes, *(f"  {line}" for line in _aligned(_cells(first, second, names)))]


def dataset_words(records: list[Any], longest: int = _LONGEST_DATASET) -> str:
    text = dataset_source(records)
    return text if len(text) <= longest else f"{text[:longest]} ... ({len(records):,} in all)"


def _cells(first: list[Any], second: list[Any], names: list[Any]) -> list[list[str]]:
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
    return shortened(str(value) if is_time else shown(value), _LONGEST_CELL)


def _aligned(cells: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
