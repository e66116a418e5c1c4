"""The case that most rows on sfat share: a class and a scale."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from hypothesis import strategies as st

from dpspec import dimension
from dpspec.definitions import FiniteClass

from ... import strategies
from ..._claim import Profile


class Scaled(NamedTuple):
    """A class H and a scale α."""

    H: FiniteClass
    alpha: Fraction


def sfat(hypotheses: FiniteClass, alpha: Fraction | int) -> int:
    """Return the solver's sfat_α(H). It has no budget, so its two bounds meet."""
    return dimension.sfat(hypotheses, alpha).upper


@st.composite
def scales_for(draw: st.DrawFn, hypotheses: FiniteClass) -> Fraction:
    """Scales, most of them exactly a gap between two values at a point, where sfat can jump."""
    columns = zip(*hypotheses, strict=True)
    gaps = sorted({Fraction(a - b) for column in columns for a in column for b in column if a > b})
    on_a_gap = gaps and draw(st.integers(0, 3)) < 3
    return draw(st.sampled_from(gaps) if on_a_gap else strategies.scales())


@st.composite
def scaled(draw: st.DrawFn, *, min_points: int = 1, max_size: int = 10) -> Scaled:
    """Small classes of hypotheses, each with a scale that suits it."""
    hypotheses = draw(strategies.classes(min_points=min_points, max_size=max_size))
    return Scaled(hypotheses, draw(scales_for(hypotheses)))


def all_tiny(profile: Profile) -> Iterator[Scaled]:
    """Yield every class on two points with three values, and on one with seven, at each gap."""
    shapes = [(2, 3), (1, 7)] if profile == "quick" else [(2, 3), (1, 9), (3, 2)]
    for points, values in shapes:
        functions = list(itertools.product(range(values), repeat=points))
        for kept in itertools.product((False, True), repeat=len(functions)):
            hypotheses = FiniteClass(points, itertools.compress(functions, kept))
            yield from (Scaled(hypotheses, Fraction(gap)) for gap in range(1, min(values, 3)))
