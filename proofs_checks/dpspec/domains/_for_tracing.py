"""Datasets and tables as a trace searches them: larger, with constants, and people interleaved."""

import functools
import itertools
import operator
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from dpspec._values.frames import FrameType

from ._base import Chain, Domain, Pair
from ._constants import Constant
from ._moves import Moves
from ._sequences import cycled
from ._sized import MAX_TRIED_SIZE, SizedDomain
from ._space import Neighbours, Person

_INTERLEAVED_SHARE = 0.3
# A large dataset repeats this many persons.
_KINDS_OF_PERSON = 64
_MAX_CONSTANTS_IN_A_CHAIN, _MAX_DISTINCT = 256, 1200
# Around the counts from which a key is likely to be shown, at the usual budgets.
_COMMON_KEY_SIZES = (16, 64, 256)
_COPIES = (*_COMMON_KEY_SIZES, 1024)
_MAX_MISSING, _REFERRING_ROWS = 2, 20


class _Key(NamedTuple):
    """An input of the wrapped domain. If `is_interleaved`, people take turns to have a row."""

    inner: Any
    is_interleaved: bool = False


def _inner(pair: Pair) -> Pair:
    return pair[0].inner, pair[1].inner


def _keys(pair: Pair, is_interleaved: bool) -> Pair:
    return _Key(pair[0], is_interleaved), _Key(pair[1], is_interleaved)


def for_tracing(domain: Domain, constants: Sequence[Constant]) -> Domain:
    """Return the domain as the tracer searches it. Its keys are not those of `domain`.

    It has inputs that hold the constants, and larger ones unless the user gave a `max_size`.
    """
    extended = domain.with_constants(constants)
    return _TracedDomain(extended) if isinstance(extended, SizedDomain) else extended


class _TracedDomain(Domain):
    """The usual proposals keep to the usual sizes. Larger ones are made only when asked for."""

    def __init__(self, domain: SizedDomain) -> None:
        self._domain, self.relation = domain, domain.relation
        self._sizes, self.is_unbounded = domain._sizes, domain.is_unbounded

    def __str__(self) -> str:
        return str(self._domain)

    @property
    def frame(self) -> FrameType | None:
        return self._domain.frame

    def caveats(self) -> tuple[str, ...]:
        return self._domain.caveats()

    def length(self, key: _Key) -> int:
        return self._domain.length(key.inner)

    def is_unusually_large(self, key: _Key) -> bool:
        return self.is_unbounded and self.length(key) > self._sizes.most

    def data(self, key: _Key) -> list[Any]:
        rows = self._domain.data(key.inner)
        if not key.is_interleaved:
            return rows
        seen: Counter[Hashable] = Counter()

        def turn(row: Any) -> int:
            seen[owner := self._domain._owner(row)] += 1
            return seen[owner]

        # The sort is stable, so the rows that neighbours share keep their order.
        return sorted(rows, key=turn)

    def key_of(self, data: list[Any]) -> _Key | None:
        if (inner := self._domain.key_of(data)) is not None:
            return _Key(inner)
        owners = list(map(self._domain._owner, data))
        places = {owner: place for place, owner in enumerate(dict.fromkeys(owners))}
        inner = self._domain.key_of(sorted(data, key=lambda row: places[self._domain._owner(row)]))
        if inner is None:
            return None
        key = _Key(inner, True)
        return key if list(map(self._domain._owner, self.data(key))) == owners else None

    def are_neighbours(self, first: _Key, second: _Key) -> bool:
        if first.is_interleaved != second.is_interleaved:
            # A saved input is read as not interleaved if that makes no difference to it.
            plain = second if first.is_interleaved else first
            orders = [self.data(_Key(plain.inner, flag)) for flag in (False, True)]
            if len({tuple(map(self._domain._owner, rows)) for rows in orders}) > 1:
                return False
        return self._domain.are_neighbours(first.inner, second.inner)

    def _interleaves(self, random: Random) -> bool:
        return self._sizes.rows > 1 and random.random() < _INTERLEAVED_SHARE

    def _in_either_order(self, pairs: Iterable[Pair], random: Random) -> Iterator[Pair]:
        return (_keys(pair, self._interleaves(random)) for pair in pairs)

    def _encoded(self, proposals: Iterable[Neighbours], random: Random) -> Iterator[Pair]:
        return self._in_either_order(
            self._domain._valid(map(self._domain._pair, proposals)), random
        )

    def pairs(self, random: Random) -> Iterator[Pair]:
        return self._in_either_order(self._domain.pairs(random), random)

    def chains(self, random: Random) -> Iterator[Chain]:
        return (self._ordered(chain, random) for chain in self._domain.chains(random))

    def _ordered(self, chain: Chain, random: Random) -> Chain:
        is_interleaved = self._interleaves(random)
        return Chain(chain.steps, lambda step: _Key(chain.at(step), is_interleaved))

    def moves(self, pair: Pair, random: Random) -> Iterator[Pair]:
        for moved in self._domain.moves(_inner(pair), random):
            yield _keys(moved, pair[1].is_interleaved != self._interleaves(random))

    def shrinks(self, pair: Pair) -> Iterator[Pair]:
        is_interleaved = any(key.is_interleaved for key in pair)
        if is_interleaved:
            yield _keys(_inner(pair), False)
        yield from (_keys(each, is_interleaved) for each in self._domain.shrinks(_inner(pair)))

    def _decoded(self, pair: Pair) -> Neighbours:
        return self._domain._neighbours(_inner(pair))

    def _shared_count(self, size: int, rows_each: int) -> int:
        """Return how many persons neighbours can share, if they are to have about `size` rows."""
        most = MAX_TRIED_SIZE if self.is_unbounded else self._sizes.max_shared
        return max(min(size // rows_each, most), self._sizes.min_shared)

    def pairs_with_constants(self, template: Pair, random: Random) -> Iterator[Pair]:
        like = self._decoded(template)
        shared = like.shared[: max(self._sizes.min_shared, 1)]
        persons = self._domain._persons_with_constants(like.new, random)
        return self._encoded((Neighbours.last(shared, like.old, rows) for rows in persons), random)

    def _varied(self, rows_each: int, random: Random) -> list[Person]:
        space = self._domain._space
        return [tuple(space.any(random) for _ in range(rows_each)) for _ in range(_KINDS_OF_PERSON)]

    def _distinct(self, row: str, count: int) -> tuple[Person, ...]:
        """Return persons of one row each, which differ in every field for as long as they can."""
        space, rows = self._domain._space, (row,) * min(count, _MAX_DISTINCT)
        for column in range(len(space.fields) if rows else 0):
            rows = space.crossed(rows, column, ())
        return cycled([(each,) for each in rows or (row,)], count)

    def _opposite(self, like: Neighbours) -> Person:
        """Return a row opposite to the new one. If fields conflict, the earlier ones win."""
        space, row = self._domain._space, like.new[0]
        for column, field in reversed([*enumerate(space.fields)]):
            row = space.put(row, column, field.opposite(like.new[0][column]))
        return (row,)

    def _with_a_field_missing(self, like: Neighbours, random: Random, most: int) -> list[Person]:
        """Return the new record with one field missing, for a few of the fields that can be."""
        space = self._domain._space
        missing = [
            (at, f.special[0]) for at, f in enumerate(space.fields) if f.special[f.is_ordered :]
        ]
        chosen = random.sample(missing, min(len(missing), most))
        return [space.filled(like.new[:1], column, value) for column, value in chosen]

    def at_size(self, template: Pair, size: int, random: Random) -> Iterator[Pair]:
        """The others have one row each, so that the size is that of rows and of people alike."""
        if size > self._shared_count(size, 1) + 1:
            return iter(())
        like = self._decoded(template)
        proposals = [
            Neighbours.last((like.new[:1],) * n, like.old, like.new) for n in (size - 1, size)
        ]
        # The new record pushes an opposite one past a size limit, whichever end is cut off.
        opposite = self._opposite(like)
        proposals.append(Neighbours((opposite,) * size, 0, like.old, like.new))
        proposals.append(Neighbours.last((like.new[:1],) * size, like.old, opposite))
        # One record among many that lack a field decides whether the field counts as empty.
        for lacking in self._with_a_field_missing(like, random, 1):
            proposals.append(Neighbours.last((lacking,) * size, like.old and lacking, like.new))
        return self._encoded(proposals, random)

    def pairs_with_ties(self, template: Pair, size: int, random: Random) -> Iterator[Pair]:
        like, space, rows_each = self._decoded(template), self._domain._space, self._sizes.rows

        def proposals() -> Iterator[Neighbours]:
            persons, count = self._varied(rows_each, random), self._shared_count(size, rows_each)
            for column in itertools.cycle(range(len(space.fields))):
                values = "".join(
                    space.fields[column].any(random) for _ in range(random.randint(1, 2))
                )
                others = [space.filled(rows, column, values) for rows in persons]
                random.shuffle(others)
                new = random.choice([like.new, space.filled(like.new, column, values)])
                place = random.choice([0, count, random.randint(0, count)])
                yield Neighbours(cycled(others, count), place, like.old, new)

        return self._encoded(proposals(), random)

    def pairs_with_shared_key(self, template: Pair, random: Random) -> Iterator[Pair]:
        """Columns that refer to each other share a range, and so a highest value."""
        like, space = self._decoded(template), self._domain._space
        highs, top = [field.high for field in space.fields], like.new[:1]
        for column, high in enumerate(highs):
            top = space.filled(top, column, high)
        distinct = self._distinct(like.new[0], self._shared_count(_REFERRING_ROWS, 1))
        lower = [rows for rows in distinct if not any(map(operator.eq, rows[0], highs))]
        proposals = (
            Neighbours.last([space.filled(rows, column, high) for rows in lower], like.old, top)
            for column, high in enumerate(highs)
        )
        return self._encoded(proposals if len(highs) > 1 else (), random)

    def pairs_with_new_keys(self, template: Pair, random: Random) -> Iterator[Pair]:
        like, space = self._decoded(template), self._domain._space
        rows, columns = like.new[:1] * self._sizes.rows, range(len(space.fields))
        spread = functools.reduce(lambda person, at: space.crossed(person, at, ()), columns, rows)
        persons = [spread, rows, *(space.crossed(rows, column, ()) for column in columns)]
        persons += [space.filled(spread, at, space.fields[at].high) for at in columns]

        def proposal(new: Person) -> Neighbours:
            other = new[0]
            for at, field in enumerate(space.fields):
                unused = set(field.usual) - {row[at] for row in new}
                other = space.put(other, at, max(unused, default=new[-1][at]))
            return Neighbours.last([(other,)] * self._sizes.min_shared, like.old and (other,), new)

        return self._encoded(map(proposal, dict.fromkeys(persons)), random)

    def pairs_with_some_new_keys(self, template: Pair, random: Random) -> Iterator[Pair]:
        like = self._decoded(template)
        counts = dict.fromkeys([1, len(like.new) - 1, len(like.new) // 2, len(like.new)])
        others = [like.new[:count] for count in counts if count]
        kept = like.shared[: self._sizes.max_shared - 1]
        return self._encoded((like.sharing([*kept, other]) for other in others), random)

    def pairs_with_common_keys(self, template: Pair, random: Random) -> Iterator[Pair]:
        like, space = self._decoded(template), self._domain._space
        row, columns = like.new[:1], range(len(space.fields))
        spread = functools.reduce(
            lambda person, at: space.crossed(person, at, ()), columns, row * self._sizes.rows
        )
        others = [space.filled(row, at, space.fields[at].opposite(row[0][at])) for at in columns]

        def proposals() -> Iterator[Neighbours]:
            for size in dict.fromkeys(self._shared_count(size, 1) for size in _COMMON_KEY_SIZES):
                for person in dict.fromkeys([like.new, spread]):
                    yield Neighbours.last((person,) * size, like.old, person)
                # The added person is the first to name a key that otherwise comes last.
                for other in others:
                    shared = (other,) * (size // 2) + (row,) * (size - size // 2)
                    yield Neighbours(shared, 0, like.old and other, row)

        return self._encoded(proposals(), random)

    def pairs_further_out(self, template: Pair, random: Random) -> Iterator[Pair]:
        like = self._decoded(template)
        # Copies of either side keep its ties, and copies of one person lift all their counts.
        groups = [like.shared, like.side(like.new), (like.new,), (like.old,) * bool(like.old)]

        def proposals() -> Iterator[Neighbours]:
            for copies, group in itertools.product(_COPIES, dict.fromkeys(filter(None, groups))):
                room = self._shared_count(MAX_TRIED_SIZE, 1) - len(like.shared)
                yield like.sharing(group * min(copies, room // len(group)) + like.shared)

        return self._encoded(dict.fromkeys(proposals()), random)

    def long_chains(self, template: Pair, size: int, random: Random) -> Iterator[Chain]:
        like, moves = self._decoded(template), Moves(self._domain._space, self._sizes, random)
        count = self._shared_count(size, 1) + 1
        holding = self._domain._persons_with_constants(like.new[:1], random)
        with_constants = list(itertools.islice(holding, _MAX_CONSTANTS_IN_A_CHAIN))
        ends: Iterable[tuple[Person, ...]] = itertools.chain(
            [(like.new[:1],) * count, self._distinct(like.new[0], count)],
            [cycled(with_constants or [like.new[:1]], count)],
            [(like.new,) * (self._shared_count(size, len(like.new)) + 1)],
            ((moves.any_person()[:1],) * count for _ in itertools.count()),
        )
        return (self._ordered(self._chain(end, like), random) for end in ends)

    def minority_chains(self, template: Pair, size: int, random: Random) -> Iterator[Chain]:
        like, half = self._decoded(template), self._shared_count(size, 1) // 2
        others = [self._opposite(like), *self._with_a_field_missing(like, random, _MAX_MISSING)]
        kinds = (itertools.permutations([like.new[:1], other]) for other in others)
        for many, few in itertools.chain.from_iterable(kinds):
            ends = Neighbours.last((), like.old and many, few)
            end = (many if self._sizes.adds else few,) * half + (few,) * (half + 1)
            yield self._ordered(self._chain(end, ends, half), random)

    def _chain(self, end: tuple[Person, ...], like: Neighbours, start: int = 0) -> Chain:
        """Return the path to `end`: by adding persons, or by replacing copies of one."""
        least, adds = max(self._sizes.min_shared, start), self._sizes.adds

        def at(step: int) -> Any:
            if adds:
                return self._domain._pair(Neighbours.last(end[: least + step], (), like.new))[0]
            *shared, last = end[:step] + (like.old[:1],) * (len(end) - step)
            return self._domain._pair(Neighbours.last(shared, last, last))[0]

        return Chain(len(end) - least if adds else len(end), at)
