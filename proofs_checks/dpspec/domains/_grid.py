"""Records on a grid: along a line, or in every combination of their fields' values.

The strategy builds and filters each of them itself. Each choice that it makes is placed some share
of the way along its range, and a choice that moves a field is an axis of the grid.
"""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from random import Random
from typing import Any

import attrs
from hypothesis import strategies as st

from dpspec._values.identity import contents

from ._dataset_pairs import Line, Structure
from ._space import fields_of
from ._steering import AtPositions, Site, steered

# Where the fields that do not vary are held: off the centre, since symmetry hides faults, and
# inside the range, so that an outlier can lie on either side. The later ones are for filters.
_LEVELS = (0.25, 0.3, 0.4, 0.5, 0.75, 0.0, 1.0)
_MAX_PROBED_CHOICES, _MAX_AXES = 24, 6
_LINE_POINTS = 9
# Seen from an outlier, all the points of so short a line lie the same way.
_SHORT_LINE = tuple(step / 100 for step in range(1, _LINE_POINTS))
# A choice among this many values is taken to be among groups, each of which matters.
_MAX_GROUPS = 32
_MAX_TABLE_CELLS = 128
_MAX_VARIED_ROWS = 128


def _shares(count: int) -> list[float | Fraction]:
    return [Fraction(step, max(count - 1, 1)) for step in range(count)]


def _values(record: Any) -> Any:
    """Return what a record holds, whatever the order of its keys."""
    fields = {name: v for name, v in fields_of(record).items() if not name.startswith("<list(")}
    return fields or contents(record)


@attrs.define(slots=False)
class Grid:
    """Draws nothing more after the `deadline`."""

    strategy: st.SearchStrategy[Any]
    deadline: float

    def structure(self, rows_each: int) -> Structure[Any]:
        """Return the lines, the tables, and the persons who hold up to `rows_each` rows."""
        if not self._axes:
            return Structure([], [], [])
        persons = list(self._persons(min(rows_each, _MAX_VARIED_ROWS))) if rows_each > 1 else []
        return Structure(list(self._lines()), list(self._tables()), persons)

    def _drawn(self, placed: AtPositions) -> list[Any]:
        """Return the record, or none if the strategy refuses it."""
        if time.perf_counter() > self.deadline:
            return []
        return steered(self.strategy, placed, Random(0))

    def _at(self, level: float, *places: Mapping[Site, float | Fraction]) -> list[Any]:
        """Return the records at these places, without repeats; other choices are at `level`."""
        records = [record for place in places for record in self._drawn(AtPositions(level, place))]
        return list({contents(record): record for record in records}.values())

    @cached_property
    def _origin(self) -> AtPositions | None:
        return next(filter(self._drawn, (AtPositions(level, {}) for level in _LEVELS)), None)

    @property
    def _level(self) -> float:
        return self._origin.level if self._origin else _LEVELS[0]

    @cached_property
    def _axes(self) -> dict[Site, float]:
        """The choices that move a field, each with its number of values."""
        sizes = self._origin.sizes if self._origin else {}

        def moves(choice: Site) -> bool:
            places = ({choice: share} for share in (self._level, 0.0, 0.6, 1.0))
            values = list(map(_values, self._at(self._level, *places)))
            return any(value != values[0] for value in values)

        axes = itertools.islice(filter(moves, list(sizes)[:_MAX_PROBED_CHOICES]), _MAX_AXES)
        return {axis: sizes[axis] for axis in axes}

    def _across(self, axis: Site, points: int) -> list[float | Fraction]:
        return _shares(int(min(self._axes[axis], points)))

    def _lines(self) -> Iterator[Line[Any]]:
        """One field varies over a short stretch, or over its range, and the others are constant."""

        def whole(axis: Site) -> list[float | Fraction]:
            is_group = self._axes[axis] <= _MAX_GROUPS
            return self._across(axis, _MAX_GROUPS if is_group else _LINE_POINTS)

        stretches: list[Callable[[Site], Any]] = [lambda _: _SHORT_LINE, whole]
        for stretch, axis in itertools.product(stretches, self._axes):
            points = self._at(self._level, *({axis: share} for share in stretch(axis)))
            # The outliers leave the line on opposite sides, if there is room beside it.
            start = {axis: 0.0} if len(self._axes) > 1 else {}
            outliers = [*self._at(0.0, start), *self._at(1.0, start)]
            if points and outliers:
                yield Line(points, outliers[0], outliers[-1])

    def _table(self, points: int) -> list[Any]:
        """Every combination of up to `points` values a field, over as many fields as fit."""
        levels: dict[Site, list[float | Fraction]] = {}
        for axis, size in self._axes.items():
            shares = self._across(axis, points if size <= points else 2)
            if math.prod(map(len, levels.values())) * len(shares) <= _MAX_TABLE_CELLS:
                # The first field varies fastest, so that the start of the table is balanced in it.
                levels = {axis: shares} | levels
        cells = itertools.product(*levels.values())
        return self._at(self._level, *(dict(zip(levels, cell, strict=True)) for cell in cells))

    def _tables(self) -> Iterator[list[Any]]:
        """Over all the groups and the bounds of each number, and over the bounds alone."""
        has_groups = any(2 < size <= _MAX_GROUPS for size in self._axes.values())
        return filter(None, map(self._table, (_MAX_GROUPS, 2) if has_groups else (2,)))

    def _persons(self, rows: int) -> Iterator[list[Any]]:
        """Rows that cross one field with the others constant, or that cross all at once."""
        for level in (1.0, 0.0, self._level) if len(self._axes) > 1 else (1.0,):
            for axis in self._axes:
                yield self._at(level, *({axis: share} for share in self._across(axis, rows)))
        if len(self._axes) > 1:
            yield self._at(self._level, *(dict.fromkeys(self._axes, s) for s in _shares(rows)))
