"""Scales, hypotheses and classes with rational values; and unions and sums of two classes."""

import itertools
from fractions import Fraction
from functools import cache
from typing import TypeVar

from hypothesis import strategies as st

from dpspec.definitions import FiniteClass, Hypothesis, InputError, LabelledClass
from dpspec.definitions._errors import brief
from dpspec.definitions._numbers import whole

# Tenths are here because floats get their margins wrong: 0.3 - 0.1 < 0.2.
_GRIDS = (1, 2, 4, 5, 10)
_ANY_GRID = st.sampled_from(_GRIDS)


# A strategy is checked on its first use, which costs more than a draw. So each is built once.
Class = TypeVar("Class", FiniteClass, LabelledClass)


@cache
def multiples(low: int, high: int, steps: int) -> st.SearchStrategy[Fraction]:
    """The rationals k / steps, for k from `low` to `high`."""
    return st.integers(low, high).map(lambda k: Fraction(k, steps))


@cache
def values() -> st.SearchStrategy[Fraction]:
    """Rationals in [-1, 1], on grids coarse enough that ties and exact margins are common."""
    return st.one_of([multiples(-steps, steps, steps) for steps in _GRIDS])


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
    return st.lists(
        st.tuples(*[multiples(-steps, steps, steps)] * points), min_size=size, max_size=size
    )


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


def _on_one_domain(first: Class, second: Class) -> tuple[Class, Class]:
    if not isinstance(first, FiniteClass | LabelledClass) or type(first) is not type(second):
        raise InputError(
            f"{brief(first)} and {brief(second)} are not classes of one kind. Pass two strategies "
            "of FiniteClass, such as classes(), or two of LabelledClass."
        )
    points = max(first.points, second.points)

    def widened(hypotheses: Class) -> Class:
        rows = (tuple(itertools.islice(itertools.cycle(h), points)) for h in hypotheses)
        if isinstance(hypotheses, FiniteClass):
            return FiniteClass(points, rows)
        return LabelledClass(frozenset(rows), points, max(first.labels, second.labels))

    return widened(first), widened(second)


def class_pairs(
    first: st.SearchStrategy[Class], second: st.SearchStrategy[Class] | None = None
) -> st.SearchStrategy[tuple[Class, Class]]:
    """Pairs (H, G) on one domain, H from `first` and G from `second`, or else from `first` too.

    The class with fewer points gets copies of its points, which changes none of its dimensions.
    """
    return st.builds(_on_one_domain, first, first if second is None else second)


def union_classes(
    first: st.SearchStrategy[Class], second: st.SearchStrategy[Class] | None = None
) -> st.SearchStrategy[Class]:
    """The unions H | G of `class_pairs`."""
    return class_pairs(first, second).map(lambda pair: pair[0] | pair[1])


def sum_classes(
    first: st.SearchStrategy[Class], second: st.SearchStrategy[Class] | None = None
) -> st.SearchStrategy[Class]:
    """The sums H + G = {h + g} of `class_pairs`. Their values may leave [-1, 1]."""
    return class_pairs(first, second).map(lambda pair: pair[0] + pair[1])
