"""The talk's three examples: binary classes, lines, and the unit ball of l2."""

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, partial
from typing import TypeAlias

from hypothesis import strategies as st

from dpspec import dimension
from dpspec.definitions import FiniteClass
from dpspec.dimension._families import grids
from dpspec.dimension._families.infinite import L2Ball, Lines
from dpspec.dimension._families.lazy_trees import InfiniteClass, check_paths

from .._claim import VACUOUS, Claim, Effort, Outcome, Profile, only_listed
from ..strategies import binary_classes, scales
from ..strategies._classes import multiples
from .foundations.sfat_laws import equals_littlestone

_FAMILIES = "dpspec.dimension._families.infinite"
_HALVINGS = [Fraction(1, 2**power) for power in range(21)]
_SAMPLED_STEPS = 300

Line: TypeAlias = tuple[Fraction, Fraction]
Vector: TypeAlias = tuple[Fraction, ...]


def _binary_families(profile: Profile) -> Iterator[tuple[FiniteClass, Fraction]]:
    families = grids.thresholds, grids.intervals, grids.point_functions
    for family, points in itertools.product(families, range(2, 7 if profile == "quick" else 11)):
        yield from ((FiniteClass.of(family(points)), Fraction(alpha)) for alpha in (1, 2))


def _tree_outcome(family: InfiniteClass, bounds_hold: bool) -> Outcome:
    check = check_paths(family, steps=_SAMPLED_STEPS)
    return Outcome(
        bounds_hold and check.failed_leaf is None,
        nontrivial=family.lower > 0 and check.extent != "none",
        tags=[f"{check.extent} paths"],
        note=f"bounds {family.lower} and {family.upper}; failing leaf: {check.failed_leaf}",
    )


def _lines_grow_logarithmically(alpha: Fraction) -> Outcome:
    lines = Lines(alpha)
    return _tree_outcome(
        lines, 1 / (4 * alpha**2) <= 2**lines.lower <= 2**lines.upper <= 16 / alpha**2
    )


@st.composite
def _nearby_lines(draw: st.DrawFn) -> tuple[Fraction, Line, Line, Fraction]:
    alpha = draw(scales() | st.sampled_from(_HALVINGS))
    a, b, x = (draw(multiples(-12, 12, 12)) for _ in range(3))
    moved = [old + alpha * draw(multiples(-4, 4, 4)) for old in (a, b)]
    return alpha, (a, b), (moved[0], moved[1]) if all(-1 <= m <= 1 for m in moved) else (a, b), x


def _squares_cover_the_lines(case: tuple[Fraction, Line, Line, Fraction]) -> Outcome:
    alpha, first, second, x = case
    lines = Lines(alpha)
    squares = {lines.square_of((b - a) / 2, (b + a) / 2) for a, b in (first, second)}
    apart = max(
        abs((first[0] - second[0]) * point + first[1] - second[1]) / 2 for point in (-1, x, 1)
    )
    counted = all(0 <= square < lines.squares for square in squares)
    shared = len(squares) == 1
    return Outcome(counted and (apart < alpha or not shared), nontrivial=shared and first != second)


def _line_grids(profile: Profile) -> Iterator[tuple[int, Fraction]]:
    for steps in (4, 8) if profile == "quick" else (4, 6, 8, 12, 16):
        yield from ((steps, Fraction(2, parts)) for parts in (1, 2, 3, 4, 6, 8))


def _grid_of_lines_is_within_the_bound(case: tuple[int, Fraction]) -> Outcome:
    steps, alpha = case
    grid = [Fraction(k, steps) for k in range(-steps, steps + 1)]
    rows = [[(a * x + b) / 2 for x in grid[:: steps // 2]] for a in grid for b in grid]
    found, lines = dimension.sfat(rows, alpha).lower, Lines(alpha)
    return Outcome(found <= lines.upper, nontrivial=found >= lines.lower, note=f"sfat is {found}")


def _ball_has_its_tree(alpha: Fraction) -> Outcome:
    ball = L2Ball(alpha)
    return _tree_outcome(ball, ball.lower == ball.upper == math.floor(4 / alpha**2))


def _in_ball(entries: Sequence[int]) -> Vector:
    """Return the vector scaled down until it just fits the unit ball."""
    squared = sum(entry**2 for entry in entries)
    length = math.isqrt(squared - 1) + 1 if squared else 1
    return tuple(Fraction(entry, length) for entry in entries)


@cache
def _vectors(count: int) -> st.SearchStrategy[list[Vector]]:
    vector = st.tuples(*[st.integers(-4, 4)] * 3).map(_in_ball)
    return st.lists(vector, min_size=count, max_size=count)


def _dot(left: Vector, right: Vector) -> Fraction:
    return Fraction(sum(a * b for a, b in zip(left, right, strict=True)))


def _sample_of_ball_is_within_the_bound(case: tuple[list[Vector], Fraction]) -> Outcome:
    extra, alpha = case
    # The unit vectors and their corners reach the bound, so any gain from the rest would show.
    points = [*extra, *(_in_ball([int(i == j) for j in range(3)]) for i in range(3))]
    corners = itertools.product((-alpha / 2, Fraction(0), alpha / 2), repeat=3)
    weights = {w for w in corners if _dot(w, w) <= 1}
    weights |= {tuple(sign * entry for entry in x) for x in points for sign in (-1, 1)}
    found = dimension.sfat([[_dot(w, x) for x in points] for w in weights], alpha).lower
    bound = L2Ball(alpha).upper
    return Outcome(found <= bound, nontrivial=found == bound > 0, note=f"{found} against {bound}")


def _walk_stays_near(nodes: list[Vector]) -> Outcome:
    """`nodes` label a complete binary tree in level order."""
    depth = len(nodes).bit_length()
    ends: list[Vector] = [(Fraction(0),) * 3]
    for level in range(depth):
        asked = nodes[2**level - 1 : 2 ** (level + 1) - 1]
        ends = [
            tuple(a + edge * b for a, b in zip(end, x, strict=True))
            for end, x in zip(ends, asked, strict=True)
            for edge in (-1, 1)
        ]
    mean_square = sum(_dot(end, end) for end in ends) / len(ends)
    return Outcome(mean_square <= depth, nontrivial=mean_square > depth - 1)


def _growth_differs(alpha: Fraction) -> Outcome:
    if alpha > Fraction(1, 256):
        return VACUOUS
    return Outcome(
        (alpha * Lines(alpha).upper) ** 2 <= 2 * alpha and alpha * L2Ball(alpha).lower >= 3 / alpha
    )


_SMALL_SCALES = st.builds(
    lambda share, halving: share * halving,
    multiples(50, 100, 100),
    st.sampled_from(_HALVINGS[:20]),
)
_BOTH_EXTENTS = {"all paths": 3, "sampled paths": 3}

_example = partial(Claim, source="Golowich's COLT 2021 talk, examples of sfat")

CLAIMS = [
    _example(
        id="talk-binary-classes",
        statement="For a class with values -1 and 1, sfat_α is the Littlestone dimension at every "
        "α <= 2 (the talk says α <= 1).",
        check=equals_littlestone,
        listed=_binary_families,
        generated=st.tuples(binary_classes(), scales()),
        quick=Effort(generated=30, nontrivial=35),
        code=["dpspec.dimension.sfat", "dpspec.dimension.littlestone"],
    ),
    _example(
        id="talk-lines",
        statement="For the lines (a x + b)/2 with |a|, |b|, |x| <= 1, and α from 1 down to 2^-20, "
        "a shattered tree and a cover put sfat_α between 2 log2(1/α) - 2 and 2 log2(1/α) + 4. "
        "Trees deeper than 10 are checked on sampled paths.",
        check=_lines_grow_logarithmically,
        listed=lambda profile: _HALVINGS,
        generated=_SMALL_SCALES,
        quick=Effort(generated=8, nontrivial=21, tagged=_BOTH_EXTENTS),
        thorough=Effort(generated=200, nontrivial=100, tagged=_BOTH_EXTENTS),
        code=[f"{_FAMILIES}.Lines"],
    ),
    _example(
        id="talk-lines-cover",
        statement="Every line lies in one of the squares that the upper bound counts, and two "
        "lines in one square differ by less than α at every point.",
        check=_squares_cover_the_lines,
        generated=_nearby_lines(),
        quick=Effort(generated=150, nontrivial=8),
        thorough=Effort(generated=3000, nontrivial=150),
        code=[f"{_FAMILIES}.Lines"],
    ),
    _example(
        id="talk-lines-on-grids",
        statement="The exact sfat of lines on a grid is within the upper bound for all lines.",
        check=_grid_of_lines_is_within_the_bound,
        listed=_line_grids,
        **only_listed(8, 20),
        code=[f"{_FAMILIES}.Lines", "dpspec.dimension.sfat"],
    ),
    _example(
        id="talk-l2-ball",
        statement="The unit ball of l2 α-shatters a tree of depth floor(4/α²). Trees deeper than "
        "10 are checked on sampled paths.",
        check=_ball_has_its_tree,
        listed=lambda profile: [Fraction(2), Fraction(2, 3), *_HALVINGS[:5]],
        generated=scales(),
        quick=Effort(generated=8, nontrivial=8, tagged=_BOTH_EXTENTS),
        thorough=Effort(generated=100, nontrivial=15, tagged=_BOTH_EXTENTS),
        code=[f"{_FAMILIES}.L2Ball"],
    ),
    _example(
        id="talk-l2-ball-upper",
        statement="No finite part of the unit ball of l2 has sfat_α above floor(4/α²).",
        check=_sample_of_ball_is_within_the_bound,
        generated=st.tuples(_vectors(6), multiples(11, 20, 10)),
        quick=Effort(generated=20, nontrivial=10),
        thorough=Effort(generated=600, nontrivial=80),
        code=[f"{_FAMILIES}.L2Ball", "dpspec.dimension.sfat"],
    ),
    _example(
        id="talk-l2-ball-walk",
        statement="On a tree of depth d with points x_t in the unit ball, a walk by fair coins k_t "
        "has E|Σ k_t x_t|² <= d. This is the step that bounds the ball's sfat from above.",
        check=_walk_stays_near,
        generated=st.sampled_from([3, 7, 15]).flatmap(_vectors),
        quick=Effort(generated=30, nontrivial=5),
        thorough=Effort(generated=500, nontrivial=80),
    ),
    Claim(
        id="talk-growth",
        statement="For α from 2^-8 down to 2^-20, α sfat_α is at most sqrt(2α) for lines and at "
        "least 3/α for the unit ball of l2: one falls towards 0 and the other grows.",
        source="Golowich's COLT 2021 talk, the growth condition",
        check=_growth_differs,
        listed=lambda profile: _HALVINGS[8:],
        generated=_SMALL_SCALES,
        quick=Effort(generated=20, nontrivial=13),
        thorough=Effort(generated=500, nontrivial=100),
        code=[f"{_FAMILIES}.Lines", f"{_FAMILIES}.L2Ball"],
    ),
]
