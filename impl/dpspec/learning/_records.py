"""The records of a CSV as the columns of a learning task. Each is read on its own."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from dpspec._records._reader import NamedRow, RecordReader, count_misfits, is_empty, summary_label

from ._columns import Categorical, Column, Numeric, Values, read_bins, read_numbers
from ._values import Notation, as_word, is_ambiguous, is_blank

# So many last rows may be a table's footer: a total, a mean and a median.
_FOOTER_ROWS = 3
FINDINGS = ("read", "clipped", "ambiguous", "blank", "unusable")


class TaskRecords:
    """The rows of a table that has the `columns`. They can be read once.

    `multiline`, `private` and `remedy` are as for `RecordReader`.
    """

    def __init__(
        self,
        path: Path,
        columns: Sequence[Column],
        *,
        decimal_mark: str | None = None,
        multiline: bool | None = None,
        private: bool = True,
        remedy: str = "",
    ) -> None:
        names = [column.name for column in columns]
        self.reader = RecordReader(path, names, multiline=multiline, private=private, remedy=remedy)
        self.notation = Notation.of_table(self.reader.separator, decimal_mark)
        self._columns = dict(zip(self.reader.positions, columns, strict=True))
        self._fits = {at: _fit_to(column, self.notation) for at, column in self._columns.items()}

    def doubt(self, remedy: str) -> str:
        """Return a note on whatever may be misread, judging by the header and the bounds."""
        notes = []
        if self.reader.header_may_be_a_remark:
            notes.append(
                f"Note: line {self.reader.header_line} is taken for the header. If it is, put its "
                "first cell in quotes. If it is a comment or a title, delete it."
            )
        numeric = [column for column in self._columns.values() if isinstance(column, Numeric)]
        largest = max((max(abs(column.min), abs(column.max)) for column in numeric), default=0)
        if 1000 <= self.notation.within(largest).largest_grouped < math.inf:
            point, comma = map(self.notation.number, ("1.000", "1,000"))
            notes.append(
                f"Note: 1.000 would be read as {point:g}, and 1,000 as {comma:g}. {remedy}"
            )
        return "\n".join(notes)

    def rows(self) -> Iterator[list[str]]:
        """Yield the cells of every row."""
        return (cells for _, cells in self.reader.rows(self._fits))

    def people(self) -> Iterator[list[str]]:
        """Yield the records to learn from. A row that holds nothing is none.

        A row of totals depends on everyone, so it must have no effect. It is emptied and not left
        out, since a person's own cells must not change the number of records.
        """
        last: deque[list[str]] = deque()
        for cells in self.rows():
            if is_empty(cells) and not isinstance(cells, NamedRow):
                continue
            is_total = self._is_called_a_summary(cells) and count_misfits(cells, self._fits)
            last.append([] if is_total else cells)
            if len(last) > _FOOTER_ROWS:
                yield last.popleft()
        yield from ([] if self._is_called_a_summary(cells) else cells for cells in last)

    def _is_called_a_summary(self, cells: list[str]) -> bool:
        at = summary_label(cells)
        return at is not None and not (at in self._fits and self._fits[at](cells[at]))

    def columns(self, rows: list[list[str]]) -> list[list[str]]:
        """Return the named columns of these rows. A short row has empty cells."""
        return [[row[at] if at < len(row) else "" for row in rows] for at in self._columns]


def _fit_to(column: Column, notation: Notation) -> Callable[[str], bool]:
    """Return a test of whether a cell could belong to `column`."""
    if isinstance(column, Categorical):
        words = set(map(as_word, column.categories))
        numbers = set(map(Notation().number, column.categories)) - {math.nan}
        return lambda cell: as_word(cell) in words or notation.number(cell) in numbers
    within = notation.within(max(abs(column.min), abs(column.max)))
    # Real values often lie somewhat past their bounds.
    low, high = float(2 * column.min - column.max), float(2 * column.max - column.min)
    return lambda cell: low <= within.number(cell) <= high


def inspect(
    columns: Sequence[Column], batches: Iterable[Sequence[Values]], notation: Notation
) -> dict[str, dict[str, int]]:
    """Return each column's count of each of the FINDINGS. Those read include the next two.

    The counts are for the records' owner to look at. They are NOT private.
    """
    counts: list[Counter[str]] = [Counter() for _ in columns]
    for batch in batches:
        for column, values, count in zip(columns, batch, counts, strict=True):
            read = int(np.sum(read_bins(column, values, notation) >= 0))
            blank = sum(map(is_blank, values))
            count.update(read=read, blank=blank, unusable=len(values) - read - blank)
            if isinstance(column, Numeric):
                numbers = read_numbers(column, values, notation)
                low, high = float(column.min), float(column.max)
                count.update(
                    clipped=int(np.sum((numbers < low) | (numbers > high))),
                    ambiguous=sum(is_ambiguous(value, notation, low, high) for value in values),
                )
    named = zip(columns, counts, strict=True)
    return {column.name: {kind: count[kind] for kind in FINDINGS} for column, count in named}
