"""Scales, hypotheses and classes with rational values."""

import itertools
from fractions import Fraction
from functools import cache

from hypothesis import strategies as st

from dpspec.definitions import FiniteClass, Hypothesis
from dpspec.definitions._numbers import whole

# Tenths are here because floats get their margins wrong: 0.3 - 0.1 < 0.2.
_GRIDS = (1, 2, 4, 5, 10)
_ANY_GRID = st.sampled_from(_GRIDS)


# A strategy is checked on its first use, which costs more than a draw. So each is built once.
@cache
def _grid(steps: int) -> st.SearchStrategy[Fraction]:
    return st.integers(-steps, steps).map(lambda k: Fraction(k, steps))


@cache
def values() -> st.SearchStrategy[Fraction]:
    """Rationals in [-1, 1], on grids coarse enough that ties and exact margins are common."""
    return st.one_of([_grid(steps) for steps in _GRIDS])


@cache
def scales() -> st.SearchStrategy[Fraction]:
    """Scales α in (0, 2], on the grids of `values`, so that gaps of exactly α are common."""
    return st.sampled_from(
        sorted(
            {Fraction(k, steps) for steps in _GRIDS for k in range(1, steps + 1)}
            | {Fraction(3, 2), Fraction(2)},
            key=lambda alpha: (alpha.denominator, alpha),
        )
    )


@cache
def _rows(steps: int, points: int, size: int) -> st.SearchStrategy[list[tuple[Fraction, ...]]]:
    # Left to itself Hypothesis prefers lists too short to shatter anything deep.
    return st.lists(st.tuples(*[_grid(steps)] * points), min_size=size, max_size=size)


def hypotheses(points: int) -> st.SearchStrategy[Hypothesis]:
    """Hypotheses on `points` points."""
    return st.tuples(*[values()] * whole(points, "points", least=1)).map(Hypothesis)


@st.composite
def classes(
    draw: st.DrawFn, *, min_points: int = 1, max_points: int = 3, max_size: int = 10
) -> FiniteClass:
    """Nonempty classes of hypotheses. One grid serves a whole class."""
    whole(max_points, "max_points", least=whole(min_points, "min_points", least=1))
    points = draw(st.integers(min_points, max_points))
    steps = draw(_ANY_GRID)
    size = draw(st.integers(1, whole(max_size, "max_size", least=1)))
    return FiniteClass(points, draw(_rows(steps, points, size)))


@st.composite
def binary_classes(draw: st.DrawFn, *, min_points: int = 1, max_points: int = 4) -> FiniteClass:
    """Nonempty classes with values in {-1, 1}: any subset of the cube, or a ball in it.

    Balls have a small dimension for their size, which random subsets almost never do.
    """
    whole(max_points, "max_points", least=whole(min_points, "min_points", least=1))
    points = draw(st.integers(min_points, max_points))
    cube = list(itertools.product((-1, 1), repeat=points))
    centre = draw(st.sampled_from(cube))
    if draw(st.booleans()):
        radius = draw(st.integers(0, points))
        kept = [sum(a != b for a, b in zip(h, centre, strict=True)) <= radius for h in cube]
    else:
        kept = [draw(st.booleans()) for _ in cube]
    return FiniteClass(points, [centre, *itertools.compress(cube, kept)])


@st.composite
def subclasses(draw: st.DrawFn, hypotheses: FiniteClass) -> FiniteClass:
    """Subsets of a class, the empty one included."""
    return FiniteClass(hypotheses.points, [h for h in hypotheses if draw(st.booleans())])
