"""Pairs with structure that chance would not give: lines, balanced tables and varied persons."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

import attrs

from ._sequences import repeated
from ._space import EncodedPair, Sizes

Record = TypeVar("Record")
# Enough records to fit a model to, and so few that one record still moves it.
_FEW = 8
_TABLE_CHANGES = 3


@attrs.frozen
class Line(Generic[Record]):
    """Records that differ in one field, and an outlier on each side of them."""

    points: Sequence[Record]
    low: Record
    high: Record


@attrs.frozen
class Structure(Generic[Record]):
    lines: Sequence[Line[Record]]
    tables: Sequence[Sequence[Record]]
    persons: Sequence[Sequence[Record]]

    def __iter__(self) -> Iterator[Record]:
        for line in self.lines:
            yield from (*line.points, line.low, line.high)
        yield from itertools.chain(*self.tables, *self.persons)

    def encoded(self, encode: Callable[[Record], str]) -> "Structure[str]":
        def joined(records: Sequence[Record]) -> str:
            return "".join(map(encode, records))

        return Structure(
            [Line(joined(line.points), encode(line.low), encode(line.high)) for line in self.lines],
            list(map(joined, self.tables)),
            list(map(joined, self.persons)),
        )


def outlier_after_a_line(lines: Sequence[Line[str]], sizes: Sizes) -> Iterator[EncodedPair]:
    """One outlier after records that lie on a line, the long lines first."""
    for size in (sizes.largest, sizes.nearest(_FEW)):
        for line in reversed(lines):
            base = repeated(line.points, size)
            yield from (sizes.changed(base, new) for new in (line.high, line.low))


def outliers_at_both_ends(lines: Sequence[Line[str]], sizes: Sizes) -> Iterator[EncodedPair]:
    """An outlier comes last, and its opposite is put first, at an even and at an odd size.

    Code that cuts, pairs or batches rows by position then trades one for the other.
    """
    for size, mirrored in ((sizes.nearest(_FEW), False), (sizes.largest, True)):
        other_size = size + 1 if size < sizes.largest else sizes.nearest(size - 1)
        for line, length in itertools.product(lines, (size, other_size)):
            first, last = (line.low, line.high) if mirrored else (line.high, line.low)
            if length > 0:
                yield sizes.changed(repeated(line.points, length - 1) + last, first, 0)


def balanced_tables(tables: Sequence[Sequence[str]], sizes: Sizes) -> Iterator[EncodedPair]:
    """Each cell equally often, as many and as few times as fit, and one record that upsets that."""
    for table in tables:
        cells = len(table)
        most, fewest = sizes.most // cells * cells, -(-max(sizes.least, 1) // cells) * cells
        for size in (most, fewest) if fewest <= most else (sizes.most,):
            base = repeated(table, size)
            if sizes.adds:
                yield base[:-1], base
                # A table that leaves no room for a record is made smaller.
                base = base if size <= sizes.largest else base[:-cells]
            yield from (sizes.changed(base, new) for new in table[:_TABLE_CHANGES])


def varied_persons(persons: Sequence[str], sizes: Sizes) -> Iterator[EncodedPair]:
    """A person whose rows differ, among the fewest others and among the most like them."""
    for person in persons:
        yield sizes.changed(chr(0) * sizes.smallest, person)
    for person in persons:
        yield sizes.changed(person * sizes.largest, person if sizes.adds else chr(0))
