"""Simpler neighbours: fewer members, then fewer rows, then plainer fields."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import attrs

from ._space import Limits, Member, Neighbours, Space

T = TypeVar("T")

# Past these, members and rows are changed only many at a time.
_MAX_PARTS, _MAX_KINDS = 16, 4


def shrinks(pair: Neighbours, space: Space, limits: Limits) -> Iterator[Neighbours]:
    """Yield distinct, strictly simpler neighbours, the boldest change first."""
    size, seen = _complexity(pair), set()
    for simple in _proposals(pair, space, limits):
        if simple not in seen and _complexity(simple) < size:
            seen.add(simple)
            yield simple


def _complexity(pair: Neighbours) -> tuple[int, ...]:
    rows = [row for member in (*pair.shared, pair.old, pair.new) for row in member]
    codes = "".join(rows)
    unplain = len(codes) - codes.count(chr(0))
    return len(pair.shared), len(rows), len(pair.shared) - pair.place, unplain, sum(map(ord, codes))


def cuts(items: Sequence[T], least: int) -> Iterator[tuple[int, int]]:
    """Yield stretches to leave out: as long as may be, then halves, quarters and so on."""
    length = len(items) - least
    while length > 0:
        starts = range(len(items) - length, -length, -length)
        if len(starts) > _MAX_PARTS:
            starts = range(starts[0], -1, -starts[0])  # only at the two ends
        yield from ((max(start, 0), max(start, 0) + length) for start in starts)
        length //= 2


def _proposals(pair: Neighbours, space: Space, limits: Limits) -> Iterator[Neighbours]:
    for start, stop in cuts(pair.shared, limits.least):
        place = pair.place - max(min(stop, pair.place) - start, 0)
        yield attrs.evolve(pair, shared=pair.shared[:start] + pair.shared[stop:], place=place)
    yield attrs.evolve(pair, place=len(pair.shared))
    kinds = list(dict.fromkeys(pair.shared))
    for filler in [(space.simplest,), *sorted(kinds, key=len)[:1]]:
        yield pair.sharing([filler] * len(pair.shared))
    yield pair.sharing([rows[:1] for rows in pair.shared])
    for column in range(len(space.fields)):
        plain = {rows: space.filled(rows, column, chr(0)) for rows in (*kinds, pair.old, pair.new)}
        simple = pair.sharing([plain[rows] for rows in pair.shared])
        yield attrs.evolve(simple, old=plain[pair.old], new=plain[pair.new])
        yield simple
    for simplify in (_fewer_rows, _plainer_rows):
        yield from _each_member(pair, kinds[:_MAX_KINDS], simplify, space)


def _each_member(
    pair: Neighbours,
    kinds: list[Member],
    simplify: Callable[[Member, Space], Iterator[Member]],
    space: Space,
) -> Iterator[Neighbours]:
    yield from (attrs.evolve(pair, new=rows) for rows in simplify(pair.new, space))
    yield from (attrs.evolve(pair, old=rows) for rows in simplify(pair.old, space))
    for kind in kinds:
        for rows in simplify(kind, space):
            yield pair.sharing([rows if each == kind else each for each in pair.shared])


def _fewer_rows(rows: Member, space: Space) -> Iterator[Member]:
    if rows:
        yield tuple(dict.fromkeys(rows))
    yield from (rows[:start] + rows[stop:] for start, stop in cuts(rows, 1))
    if len(rows) > _MAX_PARTS:
        for kind in list(dict.fromkeys(rows))[: 4 * _MAX_PARTS]:
            place = rows.index(kind)
            yield rows[:place] + rows[place + 1 :]


def _plainer_rows(rows: Member, space: Space) -> Iterator[Member]:
    for column in range(len(space.fields) if rows else 0):
        values = "".join(row[column] for row in rows)
        yield space.filled(rows, column, chr(0))
        yield space.filled(rows, column, min(values))
    for column, field in enumerate(space.fields):
        values = "".join(row[column] for row in rows)
        for value in list(dict.fromkeys(values))[:_MAX_PARTS]:
            for plainer in (chr(0), field.low, field.high):
                yield space.filled(rows, column, values.replace(value, plainer))
