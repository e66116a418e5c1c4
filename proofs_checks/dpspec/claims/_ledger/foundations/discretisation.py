"""Discretisation: inequality (3) and Lemma 23."""

import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from hypothesis import strategies as st

from dpspec.definitions import (
    Dataset,
    Discretisation,
    Distribution,
    Example,
    FiniteClass,
    Hypothesis,
    Neighbours,
    absolute_error,
    fat,
)

from ... import strategies
from ..._claim import Claim, Effort, Outcome
from .sfat_definition import sfat

_POINTS = 3
_REACHED = "the bound is reached"

_etas = st.sampled_from([Fraction(k, 10) for k in (10, 5, 9, 8, 7, 6, 4, 3, 2)] + [Fraction(2, 3)])


class _Value(NamedTuple):
    y: Fraction
    eta: Fraction


class _Error(NamedTuple):
    h: Hypothesis
    Q: Distribution[Example]
    eta: Fraction


class _RoundedClass(NamedTuple):
    H: FiniteClass
    eta: Fraction


def _rounds_to_its_interval(case: _Value) -> Outcome:
    grid = Discretisation.at_scale(case.eta)
    label, width = grid.label(case.y), Fraction(2, grid.labels)
    offset = case.y - grid.midpoint(label)
    inside = -width / 2 <= offset < width / 2 or (case.y == 1 and label == grid.labels)
    fewest = (grid.labels - 1) * case.eta < 2 <= grid.labels * case.eta
    return Outcome(inside and fewest, nontrivial=abs(offset) == width / 2)


def _inequality_3(case: _Error) -> Outcome:
    grid = Discretisation.at_scale(case.eta)
    gap = grid.error(case.h, case.Q) - grid.labels * absolute_error(case.h, case.Q) / 2
    return Outcome(
        abs(gap) <= 1,
        nontrivial=gap != 0,
        tags=[_REACHED] * (abs(gap) == 1),
        note=f"they differ by {gap}",
    )


def _error_is_stable(case: tuple[Hypothesis, Neighbours]) -> Outcome:
    h, pair = case
    left, right = (
        absolute_error(h, Dataset(e for e in side if isinstance(e, Example)))
        for side in (pair.left, pair.right)
    )
    moved, bound = abs(left - right), Fraction(2, len(pair.left))
    return Outcome(moved <= bound, nontrivial=moved > 0, tags=[_REACHED] * (moved == bound))


def _sfat_against(case: _RoundedClass, scale: Fraction) -> Outcome:
    labelled = Discretisation.at_scale(case.eta).of_class(case.H)
    left, right = sfat(labelled, 2), sfat(case.H, scale)
    labels = ", ".join(str(list(f)) for f in labelled)
    note = f"the discretised class {labels} has sfat_2 = {left}, but sfat_{scale}(H) = {right}"
    return Outcome(left <= right, nontrivial=left > 0, note=note)


def _lemma_23_for_fat(case: _RoundedClass) -> Outcome:
    # The appendix's fat has the margin α, which is twice the scale of `fat`.
    left = fat(Discretisation.at_scale(case.eta).of_class(case.H), 4)
    return Outcome(left <= fat(case.H, 2 * case.eta), nontrivial=left > 0)


@st.composite
def _hugging_the_boundaries(draw: st.DrawFn) -> _RoundedClass:
    """Classes with values at the ends of the labels' intervals, where rounding does the most."""
    eta = draw(_etas)
    labels = Discretisation.at_scale(eta).labels
    ends = [Fraction(2 * k, labels) - 1 for k in range(labels + 1)]
    values = st.sampled_from(ends + [end - Fraction(1, 100) for end in ends[1:]])
    row = st.tuples(*[values] * draw(st.integers(1, 2)))
    size = draw(st.integers(2, 7))
    return _RoundedClass(FiniteClass.of(draw(st.lists(row, min_size=size, max_size=size))), eta)


def _just_too_close(gap: Callable[[Fraction], Fraction]) -> Iterator[_RoundedClass]:
    """Yield two values a little less than gap(η) apart, at many offsets from the intervals."""
    for eta, twelfths in itertools.product((Fraction(1, 3), Fraction(3, 10)), range(12)):
        low = eta * twelfths / 12 - 1
        yield _RoundedClass(FiniteClass.of([[low], [low + gap(eta) - Fraction(1, 1000)]]), eta)


def _interval_width(eta: Fraction) -> Fraction:
    return Fraction(2, Discretisation.at_scale(eta).labels)


_classes = _hugging_the_boundaries() | st.builds(
    _RoundedClass, strategies.classes(max_size=7), _etas
)
_PRINTED_COUNTEREXAMPLE = _RoundedClass(FiniteClass.of([["-2/5"], ["2/5"]]), Fraction(9, 10))
_LOWEST, _BOTTOM, _TOP = Hypothesis([-1]), Example(0, -1), Example(0, 1)
_SEARCH = Effort(generated=10_000, nontrivial=1)

_row = partial(Claim, code=["dpspec.definitions.Discretisation"])

CLAIMS = [
    _row(
        id="discretisation",
        statement="K = ceil(2/η), and y has the label of the interval of width 2/K that holds it.",
        source="Section 2.1",
        check=_rounds_to_its_interval,
        generated=st.builds(_Value, strategies.values(), _etas),
        quick=Effort(generated=150, nontrivial=10),
        thorough=Effort(generated=1000, nontrivial=30),
    ),
    _row(
        id="inequality-3",
        statement="The discretised error of h is within 1 of (K/2) err_Q(h).",
        source="Inequality (3)",
        check=_inequality_3,
        generated=st.builds(
            _Error,
            strategies.hypotheses(_POINTS),
            strategies.distributions(strategies.examples(_POINTS)),
            _etas,
        ),
        listed=lambda _: [_Error(_LOWEST, Distribution({_TOP: 1}), Fraction(1, 2))],
        quick=Effort(generated=100, nontrivial=10, tagged={_REACHED: 1}),
    ),
    _row(
        id="error-sensitivity",
        statement="Replacing one of n examples moves the empirical error of h by at most 2/n.",
        source="Follows from the definition of err, Section 2.1",
        check=_error_is_stable,
        listed=lambda _: [(_LOWEST, Neighbours([_BOTTOM, _BOTTOM], [_BOTTOM, _TOP]))],
        quick=Effort(generated=60, nontrivial=10, tagged={_REACHED: 1}),
        generated=st.tuples(
            strategies.hypotheses(_POINTS), strategies.neighbours(strategies.examples(_POINTS))
        ),
        code=["dpspec.definitions.absolute_error"],
    ),
    _row(
        id="lemma-23",
        statement="The class H discretised at scale η has sfat_2 at most sfat_η(H).",
        source="Lemma 23",
        expected="refuted",
        check=lambda case: _sfat_against(case, case.eta),
        generated=_hugging_the_boundaries(),
        stored=[_PRINTED_COUNTEREXAMPLE],
        quick=_SEARCH,
        thorough=_SEARCH,
    ),
    _row(
        id="lemma-23-repaired",
        statement="The class H discretised to K labels has sfat_2 at most sfat_(2/K)(H).",
        source="This project's repair of Lemma 23",
        check=lambda case: _sfat_against(case, _interval_width(case.eta)),
        generated=_classes,
        listed=lambda _: [_PRINTED_COUNTEREXAMPLE, *_just_too_close(_interval_width)],
        quick=Effort(generated=200, nontrivial=30),
        thorough=Effort(generated=3000, nontrivial=500),
    ),
    _row(
        id="lemma-23-fat",
        statement="The class H discretised at scale η has fat_2 at most fat_η(H), at full margins.",
        source="Lemma 23, its first half",
        check=_lemma_23_for_fat,
        listed=lambda _: _just_too_close(lambda eta: 2 * eta),
        generated=_classes,
        quick=Effort(generated=300, nontrivial=10),
        thorough=Effort(generated=2000, nontrivial=150),
        code=["dpspec.definitions.fat"],
    ),
]
