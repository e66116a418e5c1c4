"""The laws of sfat, checked on the solver."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from hypothesis import strategies as st

from dpspec import dimension
from dpspec.definitions import FiniteClass, fat, littlestone

from ... import strategies
from ..._claim import VACUOUS, Claim, Effort, Outcome, Profile
from .sfat_definition import Scaled, all_tiny, scaled, scales_for, sfat


class _TwoScales(NamedTuple):
    H: FiniteClass
    alpha: Fraction
    beta: Fraction


class _TwoClasses(NamedTuple):
    H: FiniteClass
    G: FiniteClass
    alpha: Fraction


class _AtAPoint(NamedTuple):
    H: FiniteClass
    alpha: Fraction
    x: int
    amount: Fraction


@st.composite
def _two_scales(draw: st.DrawFn) -> _TwoScales:
    hypotheses, alpha = draw(scaled())
    # Just above a gap is where sfat drops.
    other = draw(scales_for(hypotheses)) + draw(st.sampled_from([Fraction(1, 100), Fraction(0)]))
    return _TwoScales(hypotheses, *sorted([alpha, other]))


@st.composite
def _subclasses(draw: st.DrawFn) -> _TwoClasses:
    hypotheses, alpha = draw(scaled())
    return _TwoClasses(hypotheses, draw(strategies.subclasses(hypotheses)), alpha)


@st.composite
def _factors(draw: st.DrawFn) -> _TwoClasses:
    (first, alpha), (second, beta) = draw(scaled(max_size=6)), draw(scaled(max_size=6))
    return _TwoClasses(first, second, min(alpha, beta))


@st.composite
def _at_a_point(draw: st.DrawFn, *, min_points: int = 1) -> _AtAPoint:
    hypotheses, alpha = draw(scaled(min_points=min_points))
    x = draw(st.integers(0, hypotheses.points - 1))
    return _AtAPoint(hypotheses, alpha, x, draw(st.fractions(Fraction(1, 9), 9, max_denominator=9)))


def _grids() -> Iterator[FiniteClass]:
    """Yield all functions on two points, with ranges that give each point another dimension."""
    for ranges in itertools.permutations((range(2), range(4), range(8)), 2):
        yield FiniteClass.of(itertools.product(*ranges))


def _grids_and_points(_: Profile) -> Iterator[_AtAPoint]:
    return (_AtAPoint(h, Fraction(1), x, Fraction(0)) for h in _grids() for x in (0, 1))


def _grids_and_rows(_: Profile) -> Iterator[_TwoClasses]:
    for h, x in itertools.product(_grids(), (0, 1)):
        yield _TwoClasses(h, FiniteClass.of(f for f in h if f[x] == 0), Fraction(1))


def _at_most(smaller: int, larger: int) -> Outcome:
    """The outcome of smaller <= larger. A case is trivial unless the two differ."""
    return Outcome(smaller <= larger, nontrivial=smaller != larger, note=f"{smaller}, {larger}")


def _unchanged(case: _AtAPoint, changed: FiniteClass, alpha: Fraction) -> Outcome:
    before, after = sfat(case.H, case.alpha), sfat(changed, alpha)
    return Outcome(before == after, nontrivial=before > 0, note=f"{before} became {after}")


def _monotone_in_domain(case: _AtAPoint) -> Outcome:
    without_x = FiniteClass.of(h[: case.x] + h[case.x + 1 :] for h in case.H)
    return _at_most(sfat(without_x, case.alpha), sfat(case.H, case.alpha))


def _at_most_log_size(case: Scaled) -> Outcome:
    if not case.H:
        return VACUOUS
    depth = sfat(*case)
    return Outcome(2**depth <= len(case.H), nontrivial=depth > 0, note=f"sfat is {depth}")


def _shift_invariant(case: _AtAPoint) -> Outcome:
    shifted = ((*h[: case.x], h[case.x] + case.amount, *h[case.x + 1 :]) for h in case.H)
    return _unchanged(case, FiniteClass.of(shifted), case.alpha)


def _negation_invariant(case: _AtAPoint) -> Outcome:
    negated = ((*h[: case.x], -h[case.x], *h[case.x + 1 :]) for h in case.H)
    return _unchanged(case, FiniteClass.of(negated), case.alpha)


def _scaling_invariant(case: _AtAPoint) -> Outcome:
    stretched = FiniteClass.of([case.amount * value for value in h] for h in case.H)
    return _unchanged(case, stretched, case.amount * case.alpha)


def _additive(case: _TwoClasses) -> Outcome:
    parts = [sfat(case.H, case.alpha), sfat(case.G, case.alpha)]
    product = sfat(FiniteClass.of(h + g for h in case.H for g in case.G), case.alpha)
    return Outcome(product == sum(parts), nontrivial=min(parts) > 0, note=f"{parts}, {product}")


def equals_littlestone(case: tuple[FiniteClass, Fraction]) -> Outcome:
    """Both of the solver's bounds on sfat, and its Littlestone dimension, are the literal one."""
    bounds, wanted = dimension.sfat(*case), littlestone(case[0])
    found = {bounds.lower, bounds.upper, dimension.littlestone(case[0]).lower}
    return Outcome(found == {wanted}, nontrivial=wanted > 0, note=f"{found}, not {wanted}")


_law = partial(
    Claim,
    source="Follows from Definition 6",
    code=["dpspec.dimension.sfat"],
    quick=Effort(generated=120, nontrivial=8),
    thorough=Effort(generated=1500, nontrivial=100),
)
_invariance = partial(_law, generated=_at_a_point())

CLAIMS = [
    _law(
        id="sfat-monotone-in-scale",
        statement="If α <= β, then sfat_β(H) <= sfat_α(H).",
        source="The talk",
        check=lambda case: _at_most(sfat(case.H, case.beta), sfat(case.H, case.alpha)),
        generated=_two_scales(),
    ),
    _law(
        id="sfat-monotone-in-class",
        statement="If G is a subclass of H, then sfat_α(G) <= sfat_α(H).",
        check=lambda case: _at_most(sfat(case.G, case.alpha), sfat(case.H, case.alpha)),
        generated=_subclasses(),
        listed=_grids_and_rows,
    ),
    _law(
        id="sfat-monotone-in-domain",
        statement="Dropping a point x from the domain does not raise sfat_α(H).",
        check=_monotone_in_domain,
        generated=_at_a_point(min_points=2),
        listed=_grids_and_points,
        quick=Effort(generated=200, nontrivial=5),
    ),
    _law(
        id="sfat-at-most-log-size",
        statement="For nonempty H, sfat_α(H) <= log2 |H|.",
        check=_at_most_log_size,
        generated=scaled(),
        listed=all_tiny,
    ),
    _law(
        id="fat-at-most-sfat",
        statement="fat_α(H) <= sfat_α(H), both with the margin α/2.",
        check=lambda case: _at_most(fat(*case), sfat(*case)),
        generated=scaled(max_size=7),
        listed=all_tiny,
        code=["dpspec.definitions.fat"],
    ),
    _invariance(
        id="sfat-shift-invariant",
        statement="Adding one amount to every value at a point x does not change sfat_α(H).",
        check=_shift_invariant,
    ),
    _invariance(
        id="sfat-negation-invariant",
        statement="Negating every value at a point x does not change sfat_α(H).",
        check=_negation_invariant,
    ),
    _invariance(
        id="sfat-scaling-invariant",
        statement="Multiplying α and every value by one positive amount does not change sfat_α(H).",
        check=_scaling_invariant,
    ),
    _law(
        id="sfat-additive-over-products",
        statement="For nonempty H, G on disjoint domains, sfat_α(H × G) = sfat_α(H) + sfat_α(G).",
        check=_additive,
        generated=_factors(),
    ),
    _law(
        id="sfat-equals-littlestone",
        statement="For {-1, 1}-valued H and α <= 2, sfat_α(H) is the Littlestone dimension.",
        check=equals_littlestone,
        generated=st.builds(Scaled, strategies.binary_classes(), strategies.scales()),
        code=["dpspec.definitions.littlestone"],
    ),
]
