"""The pairs that `tables` proposes: first those on which a sensitivity is usually reached."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from random import Random

import attrs

from ._moves import Moves
from ._sequences import cycled, round_robin, unique
from ._space import Field, Neighbours, Person, Row, Sizes, Space

# So many of the most extreme persons are tried on full tables too.
_LEADING = 6
_MAX_GROUPS = 64
_LAST_SHARE = 0.7


@attrs.frozen
class TablePairs:
    """Some proposals are not neighbours, and the caller drops those."""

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

    def _in_one_group(self, turn: int, *, high: bool) -> Person:
        """A person with the most rows, all in category number `turn`, with numbers at a bound."""
        row = "".join(
            (field.high if high else field.low)
            if field.is_ordered
            else field.usual[turn % len(field.usual)]
            for field in self.space.fields
        )
        return (row,) * self.sizes.rows

    def _spread(self, rows: Person, columns: Sequence[int]) -> Person:
        """Spread the rows evenly over each of these columns, and over their combinations."""
        for done, column in enumerate(columns):
            rows = self.space.crossed(rows, column, columns[:done])
        return rows

    def _in_each_group(self) -> Iterator[Person]:
        """Each category of each column, with numbers at their upper bounds and then the lower."""
        count = max((len(self.space.fields[column].usual) for column in self._labels), default=1)
        for high, turn in itertools.product((True, False), range(min(count, _MAX_GROUPS))):
            yield self._in_one_group(turn, high=high)

    def _extreme_persons(self) -> Iterator[Person]:
        bounds = [self._in_one_group(0, high=True), self._in_one_group(0, high=False)]
        for rows in bounds:
            yield self._spread(rows, self._labels)
            yield rows
        yield self._spread(bounds[0], self._columns)
        yield bounds[0][:1]
        missing = "".join((field.special + field.low)[0] for field in self.space.fields)
        yield (missing,) * self.sizes.rows
        for rows in bounds:
            yield from (self._spread(rows, [column]) for column in self._columns)
            spread = self._spread(rows, self._labels)
            for column in self._numbers:
                yield self.space.opposite(spread, [column])
                yield self.space.crossed(spread, column, self._labels)
        # A single row cannot be spread.
        for columns in itertools.combinations(self._labels if self.sizes.rows > 1 else (), 2):
            yield self._spread(bounds[0], columns)

    def _special_values(self) -> Iterator[Person]:
        """The rows to include, each special value, and each category, in extreme rows."""
        yield from ((row,) * self.sizes.rows for row in self.included)
        yield from self._every_value(lambda field: field.special)
        yield from self._in_each_group()

    def _every_value(self, values: Callable[[Field], str]) -> Iterator[Person]:
        """An extreme person with each of the `values` of each column in turn."""
        extreme = self._in_one_group(0, high=True)
        for column, field in enumerate(self.space.fields):
            yield from (self.space.filled(extreme, column, value) for value in values(field))

    def _replacements(self, rows: Person) -> list[Person]:
        """Return the worst replacements for a person: in other groups, or at the other bounds."""
        if self.sizes.adds:
            return [()]
        turned = [self._labels, self._numbers, self._columns]
        others = [self.space.opposite(rows, columns) for columns in turned]
        return [other for other in dict.fromkeys([*others, rows[:1]]) if other != rows]

    def _in_smallest_table(self, persons: Iterator[Person]) -> Iterator[Neighbours]:
        shared = [(self.space.simplest,)] * self.sizes.min_shared
        for rows in persons:
            yield from (Neighbours.last(shared, old, rows) for old in self._replacements(rows))

    def _in_larger_tables(self, persons: Sequence[Person]) -> Iterator[Neighbours]:
        """Among opposites and among copies, on a full table and on one with a person to spare."""
        counts = dict.fromkeys(
            [self.sizes.max_shared, min(self.sizes.min_shared + 1, self.sizes.max_shared)]
        )
        for first, rows, size in itertools.product((False, True), persons, counts):
            for filler in (self.space.opposite(rows, self._numbers or self._columns), rows):
                for old in self._replacements(rows)[:2]:
                    yield Neighbours((filler,) * size, 0 if first else size, old, rows)

    def _random_pairs(self, random: Random) -> Iterator[Neighbours]:
        moves, sizes = Moves(self.space, self.sizes, random), self.sizes
        while True:
            some = sizes.any_shared(random)
            size = random.choice([sizes.min_shared, sizes.min_shared, some, some, sizes.max_shared])
            count = min(random.choice([1, 2, _MAX_GROUPS]), size or 1)
            kinds = [moves.any_person() for _ in range(count)]
            place = random.choice([0, random.randint(0, size)])
            new = moves.any_person()
            old = (
                () if sizes.adds else random.choice([moves.any_person(), *self._replacements(new)])
            )
            is_last = random.random() < _LAST_SHARE
            yield Neighbours(cycled(kinds, size), size if is_last else place, old, new)

    def pairs(self, random: Random) -> Iterator[Neighbours]:
        # There is an extreme person for every two columns, so they are made only when needed.
        extreme = unique(self._extreme_persons())
        leading = list(itertools.islice(extreme, _LEADING))
        yield from self._in_smallest_table(iter(leading))
        at_random = self._random_pairs(random)
        special, others = map(self._in_smallest_table, (self._special_values(), extreme))
        planned = round_robin([self._in_larger_tables(leading), special, others])
        usual = self._in_smallest_table(self._every_value(lambda field: field.usual))
        for pair in itertools.chain(planned, usual):
            yield from (pair, next(at_random))
        yield from at_random

    def full_tables(self, random: Random) -> Iterator[tuple[Person, ...]]:
        """Yield full tables: of people in all categories, in each one, and all different."""
        size, extreme = self.sizes.most, self._in_one_group(0, high=True)
        yield (self._spread(extreme, self._labels),) * size
        groups = list(self._in_each_group())
        yield from ((rows,) * size for rows in groups[: len(groups) // 2])
        yield tuple((row,) for row in self._spread(extreme[:1] * size, self._columns))
        yield from ((rows,) * size for rows in groups[len(groups) // 2 :])
        labelled = self._every_value(lambda f: f.usual[: _MAX_GROUPS * f.is_category] + f.special)
        yield from ((rows,) * size for rows in labelled)
        moves = Moves(self.space, self.sizes, random)
        yield cycled([moves.any_person() for _ in range(min(size, _MAX_GROUPS))], size)
