"""The search's draws, kept by input so that pairs share them. No test ever sees them."""

from collections import Counter, OrderedDict
from collections.abc import Sequence
from typing import Any

from dpspec._values.names import WIDE

from .budget import Allowance
from .sampler import OutputSampler
from .table import OutputTable, joined

# The store is full at either limit, whatever the budget, so memory does not grow with it.
_MAX_VALUES, _MAX_OUTPUTS = 18_000_000, 3_000_000
_MAX_INPUT_VALUES, _MAX_INPUT_OUTPUTS = 3_600_000, 500_000
# Of a wide output only the first columns are kept, its summaries among them.
_WIDE_COLUMNS_KEPT = 32
# The name of an unread part takes the room of so many values.
_VALUES_PER_NAME = 16


def _values_in(table: OutputTable) -> int:
    return int(table.values.size) + _VALUES_PER_NAME * len(table.unread)


class SampleStore:
    def __init__(self, sampler: OutputSampler) -> None:
        self._sampler = sampler
        self._tables: OrderedDict[Any, OutputTable] = OrderedDict()
        self._size = Counter[str]()

    @property
    def _width(self) -> int:
        return _WIDE_COLUMNS_KEPT if self._sampler.is_wide else self._sampler.width

    @property
    def largest_sample(self) -> int:
        """The most outputs that are kept for one input."""
        return min(_MAX_INPUT_OUTPUTS, _MAX_INPUT_VALUES // self._width)

    def held(self, key: Any) -> int:
        return len(self._tables[key]) if key in self._tables else 0

    def samples(self, keys: Sequence[Any], n: int, allowance: Allowance) -> dict[Any, OutputTable]:
        """Return n outputs on each input, drawing those not stored; fewer if the allowance ends."""
        parts = {key: self._take(key) for key in dict.fromkeys(keys)}
        outputs = sum(max(n, sum(map(len, tables))) for tables in parts.values())
        self._make_room(outputs, outputs * self._width)
        for _ in range(2):  # once more for the inputs on which a batch raised
            missing = {key: n - sum(map(len, tables)) for key, tables in parts.items()}
            for key, table in self._sampler.draw(missing, allowance):
                if table is not None:
                    is_wide = len(table.names) >= WIDE
                    parts[key].append(table.first_columns(_WIDE_COLUMNS_KEPT) if is_wide else table)
        # Joining copies, so each input's pieces are let go before the next is joined.
        found = {key: joined(parts.pop(key)) for key in list(parts) if parts[key]}
        for key, table in found.items():
            self._tables[key] = table
            self._size.update(values=_values_in(table), outputs=len(table))
            self._make_room(0, 0)
        return {key: table.rows(0, n) for key, table in found.items()}

    def _make_room(self, outputs: int, values: int) -> None:
        """Drop the samples that were used longest ago, until this much more would fit."""
        while self._tables and (
            self._size["values"] + values > _MAX_VALUES
            or self._size["outputs"] + outputs > _MAX_OUTPUTS
        ):
            self._take(next(iter(self._tables)))

    def _take(self, key: Any) -> list[OutputTable]:
        """Remove an input's sample, and return it if there was one."""
        if (table := self._tables.pop(key, None)) is None:
            return []
        self._size.subtract({"values": _values_in(table), "outputs": len(table)})
        return [table]
