"""The pairs that `datasets` and `people` propose: shapes that expose bugs, for any records.

Some have structure that chance would not give: lines, balanced tables and varied persons.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Generic, TypeVar

import attrs

from ._base import Chain
from ._sequences import early_index, repeated, round_robin, weighted_choice
from ._space import EncodedPair, Sizes

Record = TypeVar("Record")
# Enough records to fit a model to, and so few that one record still moves it.
_FEW = 8
_TABLE_CHANGES = 3
# The leading persons are tried most: the simplest, and enough to hold the bounds of two fields.
_LEADING = 6
# So many plain pairs come before all others, since most faults show on one of them.
_OPENING_PAIRS = 6
_PAIRS_A_TURN = 3
_STRUCTURED_PAIRS_A_TURN = 4
_MAX_FILLERS, _MAX_OUTLIERS = 8, 24
# Pairs are tried in order of a product of penalties. These are for the least size, the greatest,
# the least plus 1 and the least plus 3, and for the simplest person as the outlier.
_SIZE_PENALTIES = (1, 1.5, 4, 5)
_SIMPLEST_PENALTY = 2.5
_CHANGES_A_BASE = 3
# How often a random dataset is of each kind.
_SIZE_SHARES = {"few": 0.45, "most": 0.25, "any": 0.3}
_BASE_SHARES = {
    "copies": 0.25,
    "two runs": 0.35,
    "alternating": 0.1,
    "mixed": 0.15,
    "ascending": 0.1,
    "descending": 0.05,
}
_ORDINARY_SHARE = 0.7
_MAX_CHAIN_TURNS = 24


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


@attrs.frozen
class DatasetPairs:
    """Proposes neighbours as strings with one character for each person.

    chr(0) is the simplest person, and the next few are the extreme ones. `ascending` has them all
    from least to greatest. The caller drops proposals that are not neighbours in its domain.
    """

    ascending: str
    sizes: Sizes
    lines: Sequence[Line[str]]
    tables: Sequence[Sequence[str]]
    varied: Sequence[str] = ()

    @property
    def _count(self) -> int:
        return len(self.ascending)

    def pairs(self, random: Random) -> Iterator[EncodedPair]:
        plain, assorted = self._one_outlier(), self._random_datasets(random)
        sweep, with_structure = self._every_person(random), self._with_structure()
        yield from itertools.islice(plain, _OPENING_PAIRS)
        for family in itertools.cycle([plain, assorted, with_structure, plain, assorted, sweep]):
            turn = _STRUCTURED_PAIRS_A_TURN if family is with_structure else _PAIRS_A_TURN
            yield from itertools.islice(family, turn)

    def _with_structure(self) -> Iterator[EncodedPair]:
        both_ends = outliers_at_both_ends(self.lines, self.sizes)
        return round_robin(
            [
                varied_persons(self.varied, self.sizes),
                both_ends,
                both_ends,  # twice a turn, for the even and the odd size
                balanced_tables(self.tables, self.sizes),
                outlier_after_a_line(self.lines, self.sizes),
            ]
        )

    def _one_outlier(self) -> Iterator[EncodedPair]:
        """Copies of one leading person, and one outlier, at the least and greatest sizes."""
        small, large = self.sizes.smallest, self.sizes.largest
        sizes = [small, large, min(small + 1, large), min(small + 3, large)]
        persons = range(self._count)
        plans = itertools.product(
            range(len(sizes)), persons[:_MAX_FILLERS], persons[:_MAX_OUTLIERS]
        )

        def penalty(plan: tuple[int, int, int]) -> float:
            size, filler, outlier = plan
            return _SIZE_PENALTIES[size] * (filler + 1) * (outlier or _SIMPLEST_PENALTY)

        for size, filler, outlier in sorted(plans, key=penalty):
            yield self.sizes.changed(chr(filler) * sizes[size], chr(outlier))

    def _every_person(self, random: Random) -> Iterator[EncodedPair]:
        """Every person in turn as the outlier."""
        small, large = self.sizes.smallest, self.sizes.largest
        for base in (chr(0) * small, self._leading(random) * large, self._mixed(random, large)):
            yield from (self.sizes.changed(base, chr(outlier)) for outlier in range(self._count))

    def _random_datasets(self, random: Random) -> Iterator[EncodedPair]:
        while True:
            base = self._base(random, self._size(random))
            for _ in range(_CHANGES_A_BASE):
                place = random.choice([None, None, 0, random.randint(0, len(base))])
                outlier = random.choice([self._leading, self._leading, self._any])(random)
                yield self.sizes.changed(base, outlier, place)

    def _leading(self, random: Random) -> str:
        return chr(early_index(random, min(self._count, _LEADING)))

    def _any(self, random: Random) -> str:
        return chr(early_index(random, self._count))

    def _size(self, random: Random) -> int:
        small, large = self.sizes.smallest, self.sizes.largest
        kind = weighted_choice(random, _SIZE_SHARES)
        if kind == "few":
            return min(small + random.randint(1, 4), large)
        return large if kind == "most" else small + early_index(random, large - small + 1)

    def _mixed(self, random: Random, size: int) -> str:
        # Mostly past the leading persons, one of which may spoil any dataset that holds it.
        ordinary = self._count > _LEADING * 4 and random.random() < _ORDINARY_SHARE
        kinds = range(_LEADING * 2 if ordinary else 0, self._count)
        if random.random() < 1 / 2:
            return "".join(map(chr, random.choices(kinds, k=size)))
        distinct = "".join(map(chr, random.sample(kinds, min(size, len(kinds)))))
        return repeated(distinct, size) if distinct else ""

    def _base(self, random: Random, size: int) -> str:
        kind = weighted_choice(random, _BASE_SHARES)
        one, other = self._leading(random), random.choice([self._leading, self._any])(random)
        if kind == "copies":
            return self._any(random) * size
        if kind in ("two runs", "alternating"):
            split = random.choice([1, size // 2, (size + 1) // 2, random.randint(0, size)])
            runs = (other * split + one * size)[:size]
            return runs if kind == "two runs" else repeated(one + other, size)
        mixed = self._mixed(random, size)
        if kind == "mixed":
            return mixed
        rank = {person: position for position, person in enumerate(self.ascending)}
        return "".join(sorted(mixed, key=rank.__getitem__, reverse=kind == "descending"))

    def chains(self, random: Random) -> Iterator[Chain]:
        """Datasets that grow person by person, or turn from one filler into another."""
        leading = [chr(person) for person in range(min(self._count, _LEADING))]
        twos = sorted(itertools.permutations(leading, 2), key=lambda two: sum(map(ord, two)))
        fillers = [*leading[1::-1], *leading[2:]]
        most = self.sizes.most
        for turn in range(_MAX_CHAIN_TURNS):
            if self.sizes.adds and turn < len(fillers):
                yield self._chain("", fillers[turn] * most)
            if turn < len(twos):
                one, other = twos[turn]
                halves = (one * (most // 2)).ljust(most, other)
                yield self._chain(one * most, halves if self.sizes.adds else other * most)
            if turn % 2:
                yield self._chain(self._leading(random) * most, self._mixed(random, most))

    def _chain(self, start: str, end: str) -> Chain:
        """The path that fills in `end` from the left: by adding, or by replacing `start`."""
        least, most = self.sizes.least, self.sizes.most
        if self.sizes.adds:
            return Chain(most - least, lambda step: end[: least + step])
        return Chain(most, lambda step: end[:step] + start[step:])
