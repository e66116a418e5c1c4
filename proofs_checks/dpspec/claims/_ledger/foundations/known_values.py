"""Classes whose sfat is known, and tempting statements that are false."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from hypothesis import strategies as st

from dpspec.definitions import FiniteClass
from dpspec.dimension._families import grids

from ... import strategies
from ..._claim import Claim, Effort, Outcome, only_listed
from .sfat_definition import Scaled, scaled, sfat

_SEARCH = Effort(generated=5000, nontrivial=1)


def _lg(n: int) -> int:
    return n.bit_length() - 1


def _sets(points: int, sizes: Iterable[int]) -> FiniteClass:
    sets = (s for k in sizes for s in itertools.combinations(range(points), k))
    return FiniteClass.of([1 if x in s else -1 for x in range(points)] for s in sets)


def _paths(arity: int, depth: int) -> FiniteClass:
    nodes = [p for k in range(1, depth + 1) for p in itertools.product(range(arity), repeat=k)]
    leaves = itertools.product(range(arity), repeat=depth)
    return FiniteClass.of([1 if leaf[: len(p)] == p else -1 for p in nodes] for leaf in leaves)


def _affine(bits: int, constants: Sequence[int]) -> FiniteClass:
    cube = range(2**bits)
    return FiniteClass.of(
        [(-1) ** ((a & x).bit_count() + b) for x in cube] for a in cube for b in constants
    )


def _halfspaces(bits: int) -> FiniteClass:
    # On up to four bits, integer weights of size at most 3 give every halfspace.
    cube = list(itertools.product((0, 1), repeat=bits))
    weights = itertools.product(range(-3, 4), repeat=bits)
    sums = [[sum(itertools.compress(w, x)) for x in cube] for w in weights]
    return FiniteClass.of(
        {tuple(1 if v >= t else -1 for v in s) for s in sums for t in {*s, max(s) + 1}}
    )


def _known(
    name: str,
    statement: str,
    family: Callable[..., tuple[FiniteClass, int, int]],
    quick: Sequence[tuple[int, ...]],
    more: Sequence[tuple[int, ...]] = (),
    source: str = "A short derivation",
) -> Claim:
    """Return the row for a `family`, which maps sizes to a class, a scale and the known sfat."""

    def check(sizes: tuple[int, ...]) -> Outcome:
        hypotheses, alpha, wanted = family(*sizes)
        found = sfat(hypotheses, alpha)
        return Outcome(found == wanted, nontrivial=wanted > 0, note=f"{found}, not {wanted}")

    return Claim(
        id=f"known-{name}",
        statement=statement,
        source=source,
        check=check,
        listed=lambda profile: quick if profile == "quick" else [*quick, *more],
        **only_listed(2, 2),
        code=["dpspec.dimension.sfat"],
    )


def _grid(*ranges: Iterable[int]) -> list[tuple[int, ...]]:
    return list(itertools.product(*ranges))


class _Union(NamedTuple):
    H: FiniteClass
    G: FiniteClass


@st.composite
def _splits(draw: st.DrawFn) -> _Union:
    """A class and the rest of its cube, whose union has the largest dimension possible."""
    first = draw(strategies.binary_classes())
    cube = itertools.product((-1, 1), repeat=first.points)
    return _Union(first, FiniteClass(first.points, (h for h in cube if h not in first)))


def _union_adds_one(case: _Union) -> Outcome:
    first, second, union = (sfat(h, 2) for h in (*case, case.H | case.G))
    note = f"H has sfat {first}, G has {second}, and their union {union}"
    return Outcome(union <= max(first, second) + 1, note=note)


def _at_most_points(case: Scaled) -> Outcome:
    return Outcome(sfat(*case) <= case.H.points, note=f"sfat is {sfat(*case)}")


def _floats_keep_margins(case: tuple[Fraction, Fraction]) -> Outcome:
    low, high = sorted(case)
    gap, alpha = float(high) - float(low), float(high - low)
    return Outcome(gap >= alpha, note=f"in floats, {float(high)} - {float(low)} = {gap} < {alpha}")


_false = partial(
    Claim,
    source="False; it tests the generators",
    expected="refuted",
    quick=_SEARCH,
    thorough=_SEARCH,
)

CLAIMS = [
    _known(
        "point-functions",
        "The point functions on n >= 2 points have sfat 1.",
        lambda n: (_sets(n, [1]), 2, 1),
        _grid(range(2, 25)),
        _grid([100, 300]),
        source="Shalev-Shwartz and Ben-David, Understanding Machine Learning, chapter 21",
    ),
    _known(
        "thresholds",
        "The n + 1 thresholds on n points have sfat floor(log2(n + 1)).",
        lambda n: (FiniteClass.of(grids.thresholds(n)), 2, _lg(n + 1)),
        _grid(range(1, 34)),
        _grid([126, 127, 255]),
    ),
    _known(
        "intervals",
        "The intervals on 48, 64 and 96 points, with the empty one, have sfat 9, 10 and 11.",
        lambda n: (FiniteClass.of(grids.intervals(n)), 2, {48: 9, 64: 10, 96: 11}[n]),
        _grid([48, 64]),
        _grid([96]),
        source="Computed by another solver",
    ),
    _known(
        "tree-paths",
        "The root-to-leaf paths of a c-ary tree of depth d, c > 2, have sfat d.",
        lambda c, d: (_paths(c, d), 2, d),
        _grid([3, 4], [1, 2, 3]),
        [(5, 3), (3, 4)],
        source="Chase and Freitag, COLT 2020, Example 2.15",
    ),
    _known(
        "small-sets",
        "The sets of at most k of n >= k points have sfat k.",
        lambda n, k: (_sets(n, range(k + 1)), 2, k),
        _grid([4, 5, 7], range(5)),
        _grid([9], range(6)),
    ),
    _known(
        "sets-of-one-size",
        "The sets of exactly k of n points have sfat min(k, n - k).",
        lambda n, k: (_sets(n, [k]), 2, min(k, n - k)),
        _grid([5, 6, 7], range(6)),
        _grid([9], range(10)),
    ),
    _known(
        "parities",
        "On n bits the parities have sfat n, and the affine functions n + 1.",
        lambda n, affine: (_affine(n, range(affine + 1)), 2, n + affine),
        _grid(range(1, 6), [0, 1]),
        _grid([6, 7], [0, 1]),
    ),
    _known(
        "halfspaces",
        "The halfspaces on the cube of dimension 1, 2, 3 and 4 have sfat 2, 3, 6 and 9.",
        lambda n: (_halfspaces(n), 2, (2, 3, 6, 9)[n - 1]),
        _grid([1, 2, 3]),
        _grid([4]),
        source="Computed by two other solvers",
    ),
    _known(
        "all-functions",
        "All functions from n points to 1..K have sfat_α = n floor(log2(1 + (K - 1) // α)).",
        lambda n, k, alpha: (
            FiniteClass.of(itertools.product(range(1, k + 1), repeat=n)),
            alpha,
            n * _lg(1 + (k - 1) // alpha),
        ),
        _grid([1, 2], range(1, 10), [1, 2, 3]),
        _grid([3], range(1, 9), [1, 2, 3]),
    ),
    _false(
        id="false-sfat-at-most-points",
        statement="sfat_α(H) is at most the number of points.",
        check=_at_most_points,
        generated=scaled(),
    ),
    _false(
        id="false-union-adds-one",
        statement="The sfat of a union of two classes is at most the larger of theirs, plus 1.",
        check=_union_adds_one,
        generated=_splits(),
    ),
    _false(
        id="false-floats-keep-margins",
        statement="Two values exactly α apart are still at least α apart in floating point.",
        check=_floats_keep_margins,
        generated=st.tuples(strategies.values(), strategies.values()),
    ),
]
