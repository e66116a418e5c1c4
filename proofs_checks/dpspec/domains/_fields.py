"""Records field by field, and their order."""

import operator
from collections.abc import Sequence
from random import Random
from typing import Any

from dpspec._values.outputs import flattened

from ._sequences import early_index
from ._space import Field, Row, Space

_MAX_FIELDS = 24


def fields_of(record: Any) -> dict[str, float | str]:
    try:
        return {n: v for n, v in flattened(record).items() if not n.startswith(("ord(", "("))}
    except Exception:
        return {}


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
