"""The tables on which a sensitivity is usually reached, and paths to large ones."""

import itertools
from collections.abc import Iterator, Sequence
from random import Random

import attrs

from ._moves import Moves
from ._sequences import cycled, early_index, round_robin, unique
from ._space import Member, Neighbours, Row, Sizes, Space

# So many of the boldest members are tried on full tables too.
_LEADING = 6
_MAX_CELLS = 64
_LAST_SHARE = 0.7


@attrs.frozen
class WorstCases:
    """Some proposals are no neighbours, and the caller drops those."""

    space: Space
    sizes: Sizes
    included: Sequence[Row]

    @property
    def _columns(self) -> range:
        return range(len(self.space.fields))

    @property
    def _numbers(self) -> list[int]:
        return [column for column in self._columns if self.space.fields[column].is_ordered]

    @property
    def _labels(self) -> list[int]:
        return [column for column in self._columns if not self.space.fields[column].is_ordered]

    def _cell(self, turn: int, *, high: bool) -> Member:
        """All the rows allowed, in each column's category of this turn, with numbers at a bound."""
        row = "".join(
            (field.high if high else field.low)
            if field.is_ordered
            else field.usual[turn % len(field.usual)]
            for field in self.space.fields
        )
        return (row,) * self.sizes.rows

    def _spread(self, rows: Member, columns: Sequence[int]) -> Member:
        """Spread the rows evenly over each of these columns, and over their combinations."""
        for done, column in enumerate(columns):
            rows = self.space.crossed(rows, column, columns[:done])
        return rows

    def _cells(self) -> Iterator[Member]:
        """Each category of each column, with numbers at their upper bounds and then the lower."""
        count = max((len(self.space.fields[column].usual) for column in self._labels), default=1)
        for high, turn in itertools.product((True, False), range(min(count, _MAX_CELLS))):
            yield self._cell(turn, high=high)

    def _bold_members(self) -> Iterator[Member]:
        bounds = [self._cell(0, high=True), self._cell(0, high=False)]
        for rows in bounds:
            yield self._spread(rows, self._labels)
            yield rows
        yield self._spread(bounds[0], self._columns)
        yield bounds[0][:1]
        gaps = "".join((field.special + field.low)[0] for field in self.space.fields)
        yield (gaps,) * self.sizes.rows
        for rows in bounds:
            yield from (self._spread(rows, [column]) for column in self._columns)
            spread = self._spread(rows, self._labels)
            for column in self._numbers:
                yield self.space.opposite(spread, [column])
                yield self.space.crossed(spread, column, self._labels)
        # A single row cannot be spread.
        for columns in itertools.combinations(self._labels if self.sizes.rows > 1 else (), 2):
            yield self._spread(bounds[0], columns)

    def _odd_values(self) -> Iterator[Member]:
        """The rows to include, each special value, and each category in a row that is bold."""
        yield from ((row,) * self.sizes.rows for row in self.included)
        bold = self._cell(0, high=True)
        for column, field in enumerate(self.space.fields):
            yield from (self.space.filled(bold, column, value) for value in field.special)
        yield from self._cells()

    def _every_value(self) -> Iterator[Member]:
        bold = self._cell(0, high=True)
        for column, field in enumerate(self.space.fields):
            yield from (self.space.filled(bold, column, value) for value in field.usual)

    def _rivals(self, rows: Member) -> list[Member]:
        """Return what a member is worst replaced by: one in other groups, or at other bounds."""
        if self.sizes.adds:
            return [()]
        turned = [self._labels, self._numbers, self._columns]
        rivals = [self.space.opposite(rows, columns) for columns in turned]
        return [rival for rival in dict.fromkeys([*rivals, rows[:1]]) if rival != rows]

    def _on_few(self, members: Iterator[Member]) -> Iterator[Neighbours]:
        shared = [(self.space.simplest,)] * self.sizes.min_shared
        for rows in members:
            yield from (Neighbours.last(shared, old, rows) for old in self._rivals(rows))

    def _on_more(self, members: Sequence[Member]) -> Iterator[Neighbours]:
        """Among opposites and among copies, on a full table and on one with a member to spare."""
        counts = dict.fromkeys(
            [self.sizes.max_shared, min(self.sizes.min_shared + 1, self.sizes.max_shared)]
        )
        for first, rows, size in itertools.product((False, True), members, counts):
            for filler in (self.space.opposite(rows, self._numbers or self._columns), rows):
                for old in self._rivals(rows)[:2]:
                    yield Neighbours((filler,) * size, 0 if first else size, old, rows)

    def _assorted(self, random: Random) -> Iterator[Neighbours]:
        moves, sizes = Moves(self.space, self.sizes, random), self.sizes
        while True:
            some = sizes.min_shared + early_index(random, sizes.max_shared - sizes.min_shared + 1)
            size = random.choice([sizes.min_shared, sizes.min_shared, some, some, sizes.max_shared])
            kinds = [moves.member() for _ in range(random.choice([1, 2, _MAX_CELLS]))[: size or 1]]
            place = random.choice([0, random.randint(0, size)])
            new = moves.member()
            old = () if sizes.adds else random.choice([moves.member(), *self._rivals(new)])
            is_last = random.random() < _LAST_SHARE
            yield Neighbours(cycled(kinds, size), size if is_last else place, old, new)

    def pairs(self, random: Random) -> Iterator[Neighbours]:
        # There is a bold member for every two columns, so they are made only when they are tried.
        bold = unique(self._bold_members())
        leading = list(itertools.islice(bold, _LEADING))
        yield from self._on_few(iter(leading))
        assorted = self._assorted(random)
        planned = round_robin(
            [
                self._on_more(leading),
                self._on_few(self._odd_values()),
                self._on_few(bold),
            ]
        )
        for pair in itertools.chain(planned, self._on_few(self._every_value())):
            yield from (pair, next(assorted))
        yield from assorted

    def crowds(self, random: Random) -> Iterator[tuple[Member, ...]]:
        """Yield full tables: of people in all categories, in each one, and all different."""
        size, bold = self.sizes.max_shared + 1, self._cell(0, high=True)
        yield (self._spread(bold, self._labels),) * size
        cells = list(self._cells())
        yield from ((rows,) * size for rows in cells[: len(cells) // 2])
        yield tuple((row,) for row in self._spread(bold[:1] * size, self._columns))
        yield from ((rows,) * size for rows in cells[len(cells) // 2 :])
        for column in self._columns:
            field = self.space.fields[column]
            for value in (field.usual[:_MAX_CELLS] if field.is_category else "") + field.special:
                yield (self.space.filled(bold, column, value),) * size
        moves = Moves(self.space, self.sizes, random)
        yield cycled([moves.member() for _ in range(min(size, _MAX_CELLS))], size)
