"""Simpler neighbours: fewer persons, then fewer rows, then simpler fields."""

import itertools
from collections.abc import Callable, Iterator

import attrs

from ._sequences import MAX_PARTS, cuts, unique
from ._space import Neighbours, Person, Sizes, Space

# Of the persons that neighbours share, so many distinct ones are simplified one at a time.
_MAX_KINDS = 4
# The cuts that delete all the shared persons, or half of them.
_LARGE_CUTS = 4


def shrinks(pair: Neighbours, space: Space, sizes: Sizes) -> Iterator[Neighbours]:
    """Yield distinct, strictly simpler neighbours, the largest simplification first."""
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
