"""From one pair of neighbours to another: at random for hill climbing, or to a simpler one."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from random import Random

import attrs

from ._sequences import MAX_PARTS, cuts, cycled, early_index, unique, weighted_choice
from ._space import Neighbours, Person, Sizes, Space

# The loss depends mostly on the person who differs, so most moves change that person.
_MOVE_SHARES = {"differing": 0.76, "everyone": 0.04, "shared": 0.17, "place": 0.03}
_SIDE_SHARES = {"new": 0.35, "old": 0.35, "both": 0.2, "opposite": 0.1}
_ROWS_SHARES = {"columns": 0.5, "cell": 0.1, "even out": 0.15, "relabel": 0.07, "count": 0.18}
_COLUMN_SHARES = {"constant": 0.62, "spread": 0.15, "crossed": 0.15, "two values": 0.08}
_COUNT_SHARES = {"fill": 0.35, "add": 0.25, "drop": 0.15, "copies": 0.1, "few": 0.05, "anew": 0.1}
_SHARED_SHARES = {"add": 0.25, "drop": 0.15, "resize": 0.2, "refill": 0.2, "edit": 0.2}
_FILLER_SHARES = {"copy": 0.35, "opposite": 0.3, "edited": 0.2, "any": 0.15}
# Few columns matter to any one step, so changing several at once finds them sooner.
_FURTHER_COLUMN_SHARE = 0.35
# Of the persons that neighbours share, so many distinct ones are simplified one at a time.
_MAX_KINDS = 4
# The cuts that delete all the shared persons, or half of them.
_LARGE_CUTS = 4


@attrs.frozen
class Moves:
    """Some moves change nothing or leave the domain, and the caller drops those."""

    space: Space
    sizes: Sizes
    random: Random

    def around(self, pair: Neighbours) -> Iterator[Neighbours]:
        moves: dict[str, Callable[[Neighbours], Neighbours]] = {
            "differing": self._change_differing,
            "everyone": self._change_everyone,
            "shared": self._change_shared,
            "place": self._change_place,
        }
        while True:
            yield moves[weighted_choice(self.random, _MOVE_SHARES)](pair)

    def any_person(self) -> Person:
        """Return any person: mostly with all the rows allowed, and a pattern in each column."""
        most = self.sizes.rows
        count = self.random.choice([most, most, most, self.random.randint(1, most)])
        rows = (self.space.any(self.random),) * count
        for column in range(len(self.space.fields) if count > 1 else 0):
            rows = self._patterned(rows, column)
        return rows

    def _column(self) -> int:
        return self.random.randrange(len(self.space.fields))

    def _columns(self) -> list[int]:
        columns = [self._column()]
        while self.random.random() < _FURTHER_COLUMN_SHARE:
            columns.append(self._column())
        return list(dict.fromkeys(columns))

    def _value(self, column: int) -> str:
        return self.space.fields[column].any(self.random)

    def _change_differing(self, pair: Neighbours) -> Neighbours:
        side = "new" if self.sizes.adds else weighted_choice(self.random, _SIDE_SHARES)
        if side == "both":
            column = self._column()
            value = self._value(column)
            old, new = (self.space.filled(rows, column, value) for rows in (pair.old, pair.new))
            return attrs.evolve(pair, old=old, new=new)
        if side == "opposite":
            kept = self.random.choice([pair.old, pair.new])
            return attrs.evolve(pair, old=self._opposite(kept), new=kept)
        if side == "old":
            return attrs.evolve(pair, old=self._edited(pair.old))
        return attrs.evolve(pair, new=self._edited(pair.new))

    def _change_everyone(self, pair: Neighbours) -> Neighbours:
        """Give a column one value throughout, so that rows which shared a group still do."""
        column = self._column()
        value = self._value(column)
        persons = {pair.old, pair.new, *pair.shared}
        changed = {rows: self.space.filled(rows, column, value) for rows in persons}
        shared = tuple(changed[rows] for rows in pair.shared)
        return Neighbours(shared, pair.place, changed[pair.old], changed[pair.new])

    def _change_place(self, pair: Neighbours) -> Neighbours:
        last = len(pair.shared)
        return attrs.evolve(pair, place=self.random.choice([0, last, self.random.randint(0, last)]))

    def _change_shared(self, pair: Neighbours) -> Neighbours:
        kind = weighted_choice(self.random, _SHARED_SHARES)
        shared, sizes = list(pair.shared), self.sizes
        place = self.random.randrange(len(shared) or 1)
        if kind in ("resize", "refill"):
            some = sizes.any_shared(self.random)
            size = self.random.choice([sizes.min_shared, sizes.max_shared, some, some, len(shared)])
            kept = shared if kind == "resize" else []
            return pair.sharing(cycled(kept or [self._filler(pair)], size))
        if kind == "add" and len(shared) < sizes.max_shared:
            shared.insert(place, self._filler(pair))
        elif kind == "drop" and len(shared) > sizes.min_shared:
            del shared[place]
        elif shared and self.random.random() < 1 / 2:
            shared[place] = self._edited(shared[place])
        elif shared:
            old, new = shared[place], self._edited(shared[place])
            shared = [new if rows == old else rows for rows in shared]
        return pair.sharing(shared)

    def _filler(self, pair: Neighbours) -> Person:
        differing = self.random.choice([pair.old or pair.new, pair.new])
        kind = weighted_choice(self.random, _FILLER_SHARES)
        if kind == "opposite":
            return self._opposite(differing)
        if kind == "edited":
            return self._edited(differing)
        return differing if kind == "copy" else self.any_person()

    def _opposite(self, rows: Person) -> Person:
        """Return the rows with the opposite of every number, of every field, or of a few fields."""
        every = list(range(len(self.space.fields)))
        numbers = [column for column in every if self.space.fields[column].is_ordered]
        columns = self.random.choice([numbers or every, every, self._columns()])
        return self.space.opposite(rows, columns)

    def _edited(self, rows: Person) -> Person:
        kind = weighted_choice(self.random, _ROWS_SHARES)
        if kind == "count":
            return self._recounted(rows)
        if kind == "columns" or len(rows) == 1:
            for column in self._columns():
                rows = self._patterned(rows, column)
            return rows
        column, place = self._column(), self.random.randrange(len(rows))
        values = [row[column] for row in rows]
        if kind == "even out":
            place, value = self._rebalancing(values, column)
        else:
            value = self.random.choice([self._value(column), self.random.choice(values)])
        if kind == "relabel":
            values = [value if each == values[place] else each for each in values]
        values[place] = value
        return self.space.filled(rows, column, "".join(values))

    def _rebalancing(self, values: list[str], column: int) -> tuple[int, str]:
        """Return a place that holds one of the commonest values, and one of the rarest."""
        counts, field = Counter(values), self.space.fields[column]
        most = max(counts.values())
        least = min(counts[value] for value in field.usual)
        places = [place for place, value in enumerate(values) if counts[value] == most]
        rare = [value for value in field.usual + field.special if counts[value] <= least + 1]
        return self.random.choice(places), self.random.choice(rare)

    def _patterned(self, rows: Person, column: int) -> Person:
        kind = weighted_choice(self.random, _COLUMN_SHARES) if len(rows) > 1 else "constant"
        field = self.space.fields[column]
        if kind == "crossed":
            others = [other for other in self._columns() if other != column]
            return self.space.crossed(rows, column, others)
        if kind == "spread":
            values = list(dict.fromkeys(field.spread(len(rows))))
            if field.is_category:
                values = self.random.sample(field.usual, len(values))
            return self.space.filled(rows, column, "".join(values))
        count = 1 if kind == "constant" else 2
        return self.space.filled(rows, column, "".join(self._value(column) for _ in range(count)))

    def _recounted(self, rows: Person) -> Person:
        kind, most = weighted_choice(self.random, _COUNT_SHARES), self.sizes.rows
        place = self.random.randrange(len(rows))
        others = rows[:place] + rows[place + 1 :]
        if kind == "anew" or most == 1:
            return self.any_person()
        if kind == "fill":
            return cycled(rows, most)
        if kind == "add":
            # A copy of a row or nearly so, in place of another if there is no room.
            row, column = self.random.choice(rows), self._column()
            row = self.random.choice([row, self.space.put(row, column, self._value(column))])
            kept = rows if len(rows) < most else others
            return (*kept[:place], row, *kept[place:])
        if kind == "copies":
            return (rows[place],) * self.random.choice([most, len(rows)])
        return (
            (others or rows) if kind == "drop" else rows[: early_index(self.random, len(rows)) + 1]
        )


def shrinks(pair: Neighbours, space: Space, sizes: Sizes) -> Iterator[Neighbours]:
    """Yield distinct, strictly simpler neighbours: fewer persons, fewer rows, simpler fields."""
    size = _complexity(pair)
    return unique(each for each in _proposals(pair, space, sizes) if _complexity(each) < size)


def _complexity(pair: Neighbours) -> tuple[int, ...]:
    rows = [row for person in (*pair.shared, pair.old, pair.new) for row in person]
    codes = "".join(rows)
    not_simplest = len(codes) - codes.count(chr(0))
    return (
        len(pair.shared),
        len(rows),
        len(pair.shared) - pair.place,
        not_simplest,
        sum(map(ord, codes)),
    )


def _without(pair: Neighbours, start: int, stop: int) -> Neighbours:
    place = pair.place - max(min(stop, pair.place) - start, 0)
    return attrs.evolve(pair, shared=pair.shared[:start] + pair.shared[stop:], place=place)


def _proposals(pair: Neighbours, space: Space, sizes: Sizes) -> Iterator[Neighbours]:
    fewer = (_without(pair, *cut) for cut in cuts(len(pair.shared), sizes.min_shared))
    # An audit can afford few tries, so the small cuts wait until the other large changes fail.
    yield from itertools.islice(fewer, _LARGE_CUTS)
    kinds = list(dict.fromkeys(pair.shared))
    for filler in [(space.simplest,), *sorted(kinds, key=len)[:1]]:
        yield pair.sharing([filler] * len(pair.shared))
    yield from fewer
    yield attrs.evolve(pair, place=len(pair.shared))
    yield pair.sharing([rows[:1] for rows in pair.shared])
    for column in range(len(space.fields)):
        plain = {rows: space.filled(rows, column, chr(0)) for rows in (*kinds, pair.old, pair.new)}
        simple = pair.sharing([plain[rows] for rows in pair.shared])
        yield attrs.evolve(simple, old=plain[pair.old], new=plain[pair.new])
        yield simple
    for simplify in (_fewer_rows, _simpler_values):
        yield from _each_person(pair, kinds[:_MAX_KINDS], simplify, space)


def _each_person(
    pair: Neighbours,
    kinds: list[Person],
    simplify: Callable[[Person, Space], Iterator[Person]],
    space: Space,
) -> Iterator[Neighbours]:
    yield from (attrs.evolve(pair, new=rows) for rows in simplify(pair.new, space))
    yield from (attrs.evolve(pair, old=rows) for rows in simplify(pair.old, space))
    for kind in kinds:
        for rows in simplify(kind, space):
            yield pair.sharing([rows if each == kind else each for each in pair.shared])


def _fewer_rows(rows: Person, space: Space) -> Iterator[Person]:
    if rows:
        yield tuple(dict.fromkeys(rows))
    yield from (rows[:start] + rows[stop:] for start, stop in cuts(len(rows), 1))
    if len(rows) > MAX_PARTS:
        for kind in list(dict.fromkeys(rows))[: 4 * MAX_PARTS]:
            place = rows.index(kind)
            yield rows[:place] + rows[place + 1 :]


def _simpler_values(rows: Person, space: Space) -> Iterator[Person]:
    for column in range(len(space.fields) if rows else 0):
        values = "".join(row[column] for row in rows)
        yield space.filled(rows, column, chr(0))
        yield space.filled(rows, column, min(values))
    for column, field in enumerate(space.fields):
        values = "".join(row[column] for row in rows)
        for value in list(dict.fromkeys(values))[:MAX_PARTS]:
            for simpler in (chr(0), field.low, field.high):
                yield space.filled(rows, column, values.replace(value, simpler))
