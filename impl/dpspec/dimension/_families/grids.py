"""Finite families, as rows. Binary ones take -1 and 1; the others take labels 1..K."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import TypeAlias

from dpspec.definitions import InputError
from dpspec.definitions._classes import Function
from dpspec.definitions._numbers import exact

Rows: TypeAlias = list[Function]

MOST_VALUES = 30_000_000


def thresholds(points: int) -> Rows:
    """Return the n + 1 functions that are -1 up to some place and 1 from there on."""
    _check_size(points + 1, points)
    return [_block(points, start, points) for start in range(points + 1)]


def intervals(points: int) -> Rows:
    """Return the functions that are 1 on one run of points, the empty run included."""
    _check_size(math.comb(points + 1, 2) + 1, points)
    runs = [(0, 0), *itertools.combinations(range(points + 1), 2)]
    return [_block(points, start, stop) for start, stop in runs]


def point_functions(points: int) -> Rows:
    """Return the n functions that are 1 at exactly one point."""
    _check_size(points, points)
    return [_block(points, point, point + 1) for point in range(points)]


def _block(points: int, start: int, stop: int) -> Function:
    return (-1,) * start + (1,) * (stop - start) + (-1,) * (points - stop)


def line_grid(points: int, steps: int, labels: int) -> Rows:
    """Return x -> (a x + b)/2 as labels, for x, a and b on even grids over [-1, 1].

    x takes `points` values, and a and b take `steps` values each. Rows may repeat.
    """
    _check_size(steps**2, points)
    x_unit, unit = points - 1, steps - 1
    grid = range(-unit, unit + 1, 2)
    # y becomes 1 + floor((y + 1) K / 2), with all three fractions cleared.
    one = 2 * unit * x_unit
    return [
        tuple(
            min(labels, 1 + (a * x + b * x_unit + one) * labels // (2 * one))
            for x in range(-x_unit, x_unit + 1, 2)
        )
        for a in grid
        for b in grid
    ]


def ball_grid(points: int, steps: int) -> Rows:
    """Return the vectors of the unit ball of l2 with entries in multiples of 1/steps.

    The points are the first unit vectors, so a vector's values are its entries.
    """
    rows: list[tuple[int, ...]] = []
    starts: list[tuple[tuple[int, ...], int]] = [((), steps**2)]
    for left in reversed(range(points)):
        _check_size(len(rows) + sum(2 * math.isqrt(room) + 1 for _, room in starts), points)
        starts = [
            ((*start, entry), room - entry**2)
            for start, room in starts
            for entry in range(-math.isqrt(room), math.isqrt(room) + 1)
        ]
        rows += [start + (0,) * left for start, room in starts if not (room and left)]
        starts = [(start, room) for start, room in starts if room]
    values = {entry: exact(Fraction(entry, steps)) for entry in range(-steps, steps + 1)}
    return [tuple(map(values.__getitem__, row)) for row in sorted(rows)]


def lipschitz(points: int, labels: int, slope: int = 1) -> Rows:
    """Return the functions on a path that move by at most `slope` labels at each step."""

    def next_labels(label: int) -> range:
        return range(max(1, label - slope), min(labels, label + slope) + 1)

    def extended(rows: list[tuple[int, ...]]) -> Iterator[tuple[int, ...]]:
        _check_size(sum(len(next_labels(row[-1])) for row in rows), points)
        return ((*row, label) for row in rows for label in next_labels(row[-1]))

    _check_size(labels, points)
    if labels == 1:
        return [(1,) * points]
    rows: list[tuple[int, ...]] = [(label,) for label in range(1, labels + 1)]
    for _ in range(points - 1):
        rows = list(extended(rows))
    return list(rows)


def monotone(points: int, labels: int) -> Rows:
    """Return the functions on a path that never decrease."""
    count = 1
    for shorter in range(1, min(points, labels - 1) + 1):
        count = count * (points + labels - shorter) // shorter
        _check_size(count, points)
    _check_size(count, points)
    return list(itertools.combinations_with_replacement(range(1, labels + 1), points))


def _check_size(rows: int, points: int) -> None:
    if rows * points > MOST_VALUES:
        raise InputError(
            f"The table would hold over {MOST_VALUES:,} values. Ask for a smaller grid."
        )
