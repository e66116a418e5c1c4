"""Records field by field: their order, and the few that hold every field's special values."""

import math
import operator
from collections.abc import Sequence
from random import Random
from typing import Any

from dpspec._values.outputs import flattened

from ._sequences import early_index
from ._space import Field, Row, Space

_MAX_FIELDS = 24
_MAX_COVERED_LABELS = 12
# A field with this many labels is free text, none of which is special.
_MIN_LABELS_OF_TEXT = 50


def fields_of(record: Any) -> dict[str, float | str]:
    try:
        return {n: v for n, v in flattened(record).items() if not n.startswith(("ord(", "("))}
    except Exception:
        return {}


def covering_records(simplest: Any, records: list[Any]) -> list[Any]:
    """Return a few records that among them hold each field's bounds, labels and special values."""
    rows = [fields_of(record) for record in [simplest, *records]]
    seen: dict[str, dict[float | str, None]] = {}
    for row in rows:
        for name, value in row.items():
            seen.setdefault(name, {})[value] = None
    wanted: set[tuple[str, float | str]] = set()
    for name, values in seen.items():
        finite = [v for v in values if isinstance(v, float) and math.isfinite(v)]
        others = [v for v in values if isinstance(v, str) or not math.isfinite(v)]
        chosen: list[float | str] = []
        if len(others) < _MIN_LABELS_OF_TEXT:
            chosen += others[:_MAX_COVERED_LABELS]
        is_text = len(seen.get(f"<{name[4:-1]}>", ())) >= _MIN_LABELS_OF_TEXT
        if finite and not is_text:
            chosen += [min(finite), max(finite), *finite[:2]]
        wanted.update((name, value) for value in chosen)
    wanted -= set(rows[0].items())
    covering = []
    for record, row in zip(records, rows[1:], strict=True):
        if not wanted.isdisjoint(row.items()):
            wanted -= set(row.items())
            covering.append(record)
    return covering


def in_order(records: Sequence[Any]) -> list[int]:
    """Return the positions of the records from least to greatest, field by field."""

    def fields(position: int) -> list[tuple[bool, float | str]]:
        return [(isinstance(v, str), v) for v in fields_of(records[position]).values()]

    return sorted(range(len(records)), key=fields)


class RecordSpace(Space):
    """Only the given records are rows, since a strategy may tie its fields together.

    A row's last field is its record's position, which tells apart those that look alike.
    """

    def __init__(self, records: Sequence[Any]) -> None:
        flat = [fields_of(record) for record in records]
        fields: list[Field] = []
        columns = []
        for name in dict.fromkeys(name for each in flat for name in each):
            values = list(dict.fromkeys(each.get(name) for each in flat))
            if len(values) > 1:
                codes = {value: chr(code) for code, value in enumerate(values)}
                fields.append(Field.of(values))
                columns.append([codes[each.get(name)] for each in flat])
            if len(fields) == _MAX_FIELDS:
                break
        positions = "".join(map(chr, range(len(records))))
        super().__init__([*fields, Field(positions, "", False)])
        self.rows = ["".join(row) for row in zip(*columns, positions, strict=True)]
        self._having: dict[tuple[int, str], list[Row]] = {}
        for row in self.rows:
            for cell in enumerate(row):
                self._having.setdefault(cell, []).append(row)
        self._nearest: dict[tuple[Row, int, str], Row] = {}

    def any(self, random: Random) -> Row:
        return self.rows[early_index(random, len(self.rows))]

    def put(self, row: Row, column: int, value: str) -> Row:
        if (row, column, value) not in self._nearest:
            self._nearest[row, column, value] = max(
                self._having[column, value], key=lambda other: sum(map(operator.eq, row, other))
            )
        return self._nearest[row, column, value]
