"""The auditor and the tracer compute in floats. These rows hold them to the exact definitions."""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np
from hypothesis import strategies as st

from dpspec._claim.claim import PrivacyClaim
from dpspec.definitions import (
    ConcentratedPrivacy,
    GaussianPrivacy,
    OptimalComposition,
    Privacy,
    RenyiPrivacy,
    TradeOff,
    compose,
)
from dpspec.trace._core.accounting.accountant import spend
from dpspec.trace._core.accounting.costs import Choice, Declared, Gaussian

from ..._claim import VACUOUS, Claim, Outcome
from .privacy_laws import ORDER, Pair, coin, each_kind, followed, listed_pairs, pairs, tight

_CURVES = ("renyi", "zcdp", "gdp")
_MEASURES = ("approximate", *_CURVES)
_DELTA = Fraction(1, 2**10)
# The tracer's own allowance for rounding, and how far apart it lets its bounds be.
_ROUNDING, _PRECISION = Fraction(1, 10**6), 0.01
# The auditor tries a grid of zCDP's orders, and its δ may be too large by this share.
_GRID_SLACK = 0.01
# The auditor's δ below this are not compared, since no number of draws could test them.
_LEAST_DELTA = 1e-100


def _exact(kind: str, size: Fraction) -> Any:
    if kind == "approximate":
        return Privacy(size, _DELTA)
    if kind == "renyi":
        return RenyiPrivacy(ORDER, ORDER * size)
    return ConcentratedPrivacy(size) if kind == "zcdp" else GaussianPrivacy(size)


def _in_floats(claim: Any) -> PrivacyClaim:
    match claim:
        case Privacy():
            return PrivacyClaim(float(claim.epsilon), float(claim.delta))
        case RenyiPrivacy():
            return PrivacyClaim(renyi=((float(claim.order), float(claim.divergence)),))
        case ConcentratedPrivacy():
            return PrivacyClaim(rho=float(claim.rho))
    return PrivacyClaim(mu=float(claim.mu))


def _auditor_deltas(case: tuple[str, Fraction, int]) -> Outcome:
    """For one Rényi order the auditor may know a smaller δ, which the next row checks."""
    kind, size, percent = case
    claim = _exact(kind, size)
    epsilons, deltas = _in_floats(claim).implied_pairs()
    at = (len(epsilons) - 1) * percent // 100
    low, high = claim.delta_bounds(Fraction(epsilons[at]), bits=48)
    if high < _LEAST_DELTA:
        return VACUOUS
    holds = (kind == "renyi" or low <= deltas[at]) and deltas[at] <= high * (1 + _GRID_SLACK)
    note = (
        f"at ε = {epsilons[at]} the auditor has δ = {deltas[at]}, and the definition {float(low)}"
    )
    return Outcome(bool(holds), tags=[kind], note=note)


def _auditor_allows(case: tuple[str, Pair]) -> Outcome:
    """The corners of the trade-off curve are the events that come nearest to any claim."""
    kind, (p, q) = case
    if not (claim := tight(kind, [(p, q)])).holds(p, q):
        return VACUOUS
    corners = np.array([*TradeOff(p, q).corners, *TradeOff(q, p).corners], dtype=float)
    excess = (1 - corners[:, 1] - _in_floats(claim).ceiling(corners[:, 0])).max()
    return Outcome(bool(excess <= 0), tags=[kind], note=f"an event exceeds its ceiling by {excess}")


def _choice(pair: Pair) -> Choice:
    first, second = (np.log([[float(side[o]) for o in pair[0].support]]) for side in pair)
    return Choice(first, second)


def _bounds(kind: str, costs: Sequence[Any]) -> tuple[Fraction, Fraction] | None:
    """Return the tracer's bounds, widened by its rounding, unless they are not close."""
    spent = spend(costs, _in_floats(_exact(kind, Fraction(0))))
    if not 0 < spent.upper * (1 - _PRECISION) <= spent.lower < math.inf:
        return None
    return Fraction(spent.lower) * (1 - _ROUNDING), Fraction(spent.upper) * (1 + _ROUNDING)


def _tracer_measures(case: tuple[str, list[Pair]]) -> Outcome:
    kind, steps = case
    if not (bounds := _bounds(kind, list(map(_choice, steps)))):
        return VACUOUS
    together = reduce(lambda done, step: followed(done, [step]), steps)
    verdicts = [_exact(kind, size).holds(*together) for size in bounds]
    note = f"the definition says {verdicts} of the bounds {[float(size) for size in bounds]}"
    return Outcome(verdicts == [False, True], tags=[kind], note=note)


def _tracer_composes(case: tuple[str, list[tuple[Fraction, int]]]) -> Outcome:
    kind, steps = case
    stated = {"gaussian": "gdp", "group": "approximate"}.get(kind, kind)
    claims = [
        Privacy(x, _DELTA / 100) if stated == "approximate" else _exact(stated, x) for x, _ in steps
    ]
    distances = [1 if kind == "approximate" else k for _, k in steps]
    groups: Any = [claim.group(k) for claim, k in zip(claims, distances, strict=True)]
    costs: list[Any] = list(map(Declared, map(_in_floats, claims), distances))
    if kind == "gaussian":
        costs = [Gaussian(float(group.mu)) for group in groups]
    if not (bounds := _bounds(kind if kind in _CURVES else "approximate", costs)):
        return VACUOUS
    if kind in _CURVES:
        total = compose(groups)
        holds = bounds[0] <= (total.rho if kind == "zcdp" else total.mu) <= bounds[1]
    else:
        profile = compose(groups) if kind == "gaussian" else OptimalComposition(groups)
        more, less = (profile.delta_bounds(epsilon, bits=32) for epsilon in bounds)
        holds = less[0] <= _DELTA <= more[1]
    return Outcome(holds, tags=[kind], note=f"the tracer has {[float(size) for size in bounds]}")


_SIZES = st.sampled_from(
    [Fraction(1, 2), Fraction(1, 64), Fraction(1, 8), Fraction(1), Fraction(3, 2)]
)
_DECLARED = ("approximate", "group", "zcdp", "gdp", "gaussian")
_LOPSIDED: Pair = coin("1/50"), coin("1/5")
_AUDITOR = "dpspec._claim.claim.PrivacyClaim"
_TRACER = "dpspec.trace._core.accounting.accountant.spend"

_own = partial(Claim, source="This project")

CLAIMS = [
    _own(
        id="auditor-conversions",
        statement=(
            "The auditor's δ(ε) of zCDP and Gaussian DP is never below the exact one. That, and "
            "its δ(ε) of Rényi DP, is at most 1% above."
        ),
        check=_auditor_deltas,
        listed=lambda profile: itertools.product(
            _CURVES, [Fraction(1, 2)], range(10, 100, 50 if profile == "quick" else 5)
        ),
        generated=st.tuples(st.sampled_from(_CURVES), _SIZES, st.integers(0, 100)),
        code=[f"{_AUDITOR}.implied_pairs"],
        **each_kind(_CURVES, quick=4, thorough=150, least=120),
    ),
    _own(
        id="auditor-allows",
        statement=(
            "If Rényi DP, zCDP or Gaussian DP holds exactly, no event is likelier than the auditor "
            "allows."
        ),
        check=_auditor_allows,
        listed=lambda profile: itertools.product(_CURVES, listed_pairs(profile)),
        generated=st.tuples(st.sampled_from(_CURVES), pairs()),
        code=[f"{_AUDITOR}.ceiling"],
        **each_kind(_CURVES, quick=2, thorough=150, least=120),
    ),
    _own(
        id="tracer-measures",
        statement=(
            "The tracer's bounds on the ε, Rényi divergence, ρ and μ of finite steps hold the "
            "exact value, to one part in a million."
        ),
        check=_tracer_measures,
        listed=lambda profile: (
            (kind, [pair, _LOPSIDED]) for kind in _MEASURES for pair in listed_pairs(profile)
        ),
        generated=st.tuples(st.sampled_from(_MEASURES), st.lists(pairs(), min_size=1, max_size=2)),
        code=[_TRACER],
        **each_kind(_MEASURES, quick=2, thorough=150, least=120),
    ),
    _own(
        id="tracer-composes",
        statement=(
            "The tracer's bounds for Gaussian steps, and for declared steps at a distance, hold "
            "the exact value from group privacy and optimal, zCDP or Gaussian composition."
        ),
        check=_tracer_composes,
        listed=lambda profile: (
            (kind, [(Fraction(1, n), 2), (Fraction(1, 8), 3)])
            for kind in _DECLARED
            for n in range(2, 3 if profile == "quick" else 13)
        ),
        generated=st.tuples(
            st.sampled_from(_DECLARED),
            st.lists(st.tuples(_SIZES, st.integers(1, 3)), min_size=1, max_size=4),
        ),
        code=[_TRACER],
        **each_kind(_DECLARED, quick=4, thorough=150, least=120),
    ),
]
