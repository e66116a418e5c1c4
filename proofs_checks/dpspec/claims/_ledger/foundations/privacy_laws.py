"""Post-processing, group privacy, conversions and composition, for each kind of claim.

The cases are pairs of distributions, with claims that only just hold of them.
"""

import itertools
import math
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from statistics import NormalDist
from typing import Any, TypeAlias

from hypothesis import strategies as st

from dpspec.definitions import (
    ConcentratedPrivacy,
    Distribution,
    GaussianPrivacy,
    OptimalComposition,
    Privacy,
    RenyiPrivacy,
    TradeOff,
    compose,
    exp_bounds,
    least_delta,
    renyi_bounds,
)

from ... import strategies
from ..._claim import VACUOUS, Claim, Effort, Efforts, Outcome, Profile

Pair: TypeAlias = tuple[Distribution[Any], Distribution[Any]]

KINDS = ("pure", "approximate", "renyi", "zcdp", "gdp")
ORDER = 3
_ROUNDING = Fraction(1, 10**15)
# A claim is this much above a float's estimate of the least that holds. The rows do not trust it.
_SLACK = Fraction(101, 100)
_ORDERS = [1 + 1.2**k / 100 for k in range(45)]


def tilted(weights: Sequence[int], tilts: Sequence[int], steps: int) -> list[Distribution[int]]:
    """Return p_0, ..., p_steps with p_k(o) ∝ weights[o] (tilts[o])^k, which move one way."""
    return [
        Distribution.weighted(enumerate(w * t**k for w, t in zip(weights, tilts, strict=False)))
        for k in range(steps + 1)
    ]


def chains(steps: int) -> st.SearchStrategy[list[Distribution[int]]]:
    """Distributions on two or three outcomes, no two of which are equal."""
    weights = st.lists(st.integers(1, 30), min_size=2, max_size=3)
    return st.builds(tilted, weights, st.permutations(range(2, 7)), st.just(steps))


def pairs() -> st.SearchStrategy[Pair]:
    """Two unequal distributions with the same outcomes."""
    return chains(1).map(lambda chain: (chain[0], chain[1]))


def coin(heads: Fraction | str) -> Distribution[int]:
    """Return the distribution of one toss."""
    return Distribution({0: 1 - Fraction(heads), 1: heads})


RESPONSE: Pair = coin("9/20"), coin("11/20")
"""Randomised response with a small ε, for which the conversions from pure DP are nearly tight."""


def listed_pairs(profile: Profile) -> list[Pair]:
    """Return the pairs that each kind of claim is tried on, whatever kinds are generated."""
    coins = map(coin, ("1/100", "1/10", "1/3", "1/2", "4/5") if profile == "thorough" else ())
    return [RESPONSE, *itertools.combinations(coins, 2)]


def followed(first: Pair, seconds: Sequence[Pair]) -> Pair:
    """Return the two results of `first` and then of the one of `seconds` that its result picks."""

    def side(i: int) -> Distribution[Hashable]:
        return Distribution.weighted(
            ((y, z), mass * chance)
            for y, mass in first[i].items()
            for z, chance in seconds[hash(y) % len(seconds)][i].items()
        )

    return side(0), side(1)


def tight(kind: str, given: Sequence[Pair]) -> Any:
    """Return a claim of this kind that should only just hold of every pair."""
    ordered = [*given, *((q, p) for p, q in given)]
    if kind == "renyi":
        return RenyiPrivacy(
            ORDER, _up(max(renyi_bounds(p, q, order=ORDER, bits=16)[1] for p, q in ordered))
        )
    if kind == "zcdp":
        return ConcentratedPrivacy(
            _up(max(_divergence(p, q, a) / a for p, q in ordered for a in _ORDERS))
        )
    if kind == "gdp":
        corners = [corner for pair in given for corner in TradeOff(*pair).corners[1:-1]]
        quantile = NormalDist().inv_cdf
        return GaussianPrivacy(
            _up(max(-quantile(float(a)) - quantile(float(b)) for a, b in corners))
        )
    epsilon = _up(max(math.log(p[o] / q[o]) for p, q in ordered for o in p.support))
    if kind == "pure":
        return Privacy(epsilon)
    ratio = exp_bounds(epsilon / 2, bits=16)[0]
    return Privacy(epsilon / 2, _up(max(least_delta(*pair, ratio=ratio) for pair in given)))


def _up(estimate: float | Fraction) -> Fraction:
    return Fraction(f"{float(estimate):.4g}") * _SLACK


def _divergence(p: Distribution[Any], q: Distribution[Any], order: float) -> float:
    terms = (float(mass) * (float(mass) / float(q[o])) ** (order - 1) for o, mass in p.items())
    return math.log(sum(terms)) / (order - 1)


def _implies(
    kind: str, premises: Iterable[tuple[Any, Pair]], claims: Sequence[Any], pair: Pair
) -> Outcome:
    if not all(claim.holds(*given) for claim, given in premises):
        return VACUOUS
    broken = [claim for claim in claims if not claim.holds(*pair)]
    return Outcome(not broken, tags=[kind], note=f"{broken} does not hold")


def _post_processing(case: tuple[Distribution[int], Distribution[int], list[int], int]) -> Outcome:
    """Non-trivial if outcomes are merged, and some difference is left."""
    p, q, table, r = case
    before, after = (p, q), (p.map(table.__getitem__), q.map(table.__getitem__))
    old, new = TradeOff(*before), TradeOff(*after)
    holds = (
        least_delta(*after, ratio=r) <= least_delta(*before, ratio=r)
        and all(beta >= old(alpha) for alpha, beta in new.corners)
        and renyi_bounds(*after, order=r, bits=16)[0] <= renyi_bounds(*before, order=r, bits=16)[1]
    )
    return Outcome(holds, nontrivial=old != new and after[0] != after[1])


def _trade_off_is_privacy(case: tuple[Pair, Fraction]) -> Outcome:
    pair, epsilon = case
    curve, (low, high) = TradeOff(*pair), exp_bounds(epsilon)
    least = least_delta(*pair, ratio=low)
    if least_delta(*pair, ratio=high) <= _ROUNDING:
        return VACUOUS

    def is_above(delta: Fraction) -> bool:
        bound = Privacy(epsilon, delta).trade_off_bounds
        return all(beta >= bound(alpha)[1] for alpha, beta in curve.corners)

    is_same = curve.least_delta(ratio=low) == least
    return Outcome(is_same and is_above(least + _ROUNDING) and not is_above(least - _ROUNDING))


def _group(case: tuple[str, list[Distribution[int]]]) -> Outcome:
    kind, chain = case
    steps = list(itertools.pairwise(chain))
    claim = tight(kind, steps)
    premises = [(claim, step) for step in steps]
    return _implies(kind, premises, [claim.group(len(steps))], (chain[0], chain[-1]))


def _conversions(case: tuple[str, Pair]) -> Outcome:
    kind, pair = case
    claim = tight(kind, [pair])
    implied: list[Any]
    if kind == "pure":
        implied = [to.of_pure(claim.epsilon) for to in (ConcentratedPrivacy, GaussianPrivacy)]
    else:
        implied = [claim.at_epsilon(tight("approximate", [pair]).epsilon)]
        implied += [claim.concentrated()] if kind == "gdp" else []
        implied += [claim.at_delta("1/100"), claim.at_order(2)] if kind == "zcdp" else []
    return _implies(kind, [(claim, pair)], implied, pair)


def _composition(case: tuple[str, Pair, list[Pair]]) -> Outcome:
    kind, first, seconds = case
    claims = tight(kind, [first]), tight(kind, seconds)
    implied = [total := compose(claims)]
    if isinstance(total, Privacy):
        implied.append(OptimalComposition(claims).at_epsilon(total.epsilon / 3))
    premises = [(claims[0], first), *((claims[1], second) for second in seconds)]
    return _implies(kind, premises, implied, followed(first, seconds))


def _most_revealing(claim: Privacy) -> Pair:
    """Gives the side away with chance δ, and is otherwise randomised response."""
    ratio = exp_bounds(claim.epsilon)[0]
    rare = (1 - claim.delta) / (1 + ratio)
    masses = [claim.delta, ratio * rare, rare, Fraction(0)]
    return Distribution(dict(enumerate(masses))), Distribution(dict(enumerate(masses[::-1])))


def _optimal_is_reached(case: tuple[list[Privacy], Fraction]) -> Outcome:
    claims, share = case
    epsilon = share * compose(claims).epsilon
    together = reduce(lambda done, step: followed(done, [step]), map(_most_revealing, claims))
    reached = least_delta(*together, ratio=exp_bounds(epsilon)[1])
    bound = OptimalComposition(claims).at_epsilon(epsilon).delta
    return Outcome(
        reached <= bound <= reached + _ROUNDING, note=f"{float(reached)}, {float(bound)}"
    )


def each_kind(
    kinds: Sequence[str], *, quick: int = 2, thorough: int = 200, least: int = 150
) -> Efforts:
    """Return efforts that ask for a case of each kind, or for ten in the thorough profile."""
    return {
        "quick": Effort(generated=quick, nontrivial=len(kinds), tagged=dict.fromkeys(kinds, 1)),
        "thorough": Effort(generated=thorough, nontrivial=least, tagged=dict.fromkeys(kinds, 10)),
    }


_ANY = strategies.distributions(st.integers(0, 3), max_size=6)
_EPSILONS = st.sampled_from([Fraction(k, 8) for k in (1, 0, 3, 8)])
_CLAIMS = st.builds(Privacy, _EPSILONS, st.sampled_from(["1/10", "0", "1/1000"]))
_GROUPED = [kind for kind in KINDS if kind != "renyi"]
_CONVERTED = [kind for kind in KINDS if kind != "approximate"]
_DEFINITIONS = "dpspec.definitions"

CLAIMS = [
    Claim(
        id="post-processing",
        statement=(
            "A function of the output has no larger least δ or Rényi divergence, and no lower "
            "trade-off curve."
        ),
        source="Dwork and Roth (2014); Mironov (2017); Dong, Roth and Su (2022)",
        check=_post_processing,
        listed=lambda _: (
            (*tilted((5, 1, 3, 2), (1, 4, 2, 3), 1), table, r)
            for table in ([0, 1, 0, 1], [0, 0, 1, 2])
            for r in (1, 2)
        ),
        generated=st.tuples(
            _ANY, _ANY, st.lists(st.integers(0, 2), min_size=4, max_size=4), st.integers(1, 3)
        ),
        quick=Effort(generated=15, nontrivial=4),
        thorough=Effort(generated=1000, nontrivial=100),
        code=[f"{_DEFINITIONS}.{name}" for name in ("least_delta", "renyi_bounds", "TradeOff")],
    ),
    Claim(
        id="trade-off-is-privacy",
        statement=(
            "(ε, δ)-DP holds exactly when the trade-off curve is nowhere below "
            "max(0, 1 - δ - e^ε α, e^-ε (1 - δ - α))."
        ),
        source="Dong, Roth and Su (2022)",
        check=_trade_off_is_privacy,
        generated=st.tuples(
            st.tuples(_ANY, _ANY).filter(
                lambda both: not set(both[0].support).isdisjoint(both[1].support)
            ),
            _EPSILONS,
        ),
        quick=Effort(generated=12, nontrivial=3),
        thorough=Effort(generated=600, nontrivial=200),
        code=[f"{_DEFINITIONS}.TradeOff", f"{_DEFINITIONS}.Privacy.trade_off_bounds"],
    ),
    Claim(
        id="group-privacy",
        statement=(
            "Over k steps, (ε, δ) becomes (kε, δ (1 + ... + e^((k-1)ε))), ρ becomes k^2 ρ, and μ "
            "becomes k μ."
        ),
        source="Bun and Steinke (2016); Dong, Roth and Su (2022)",
        check=_group,
        listed=lambda profile: (
            (kind, tilted((weight, 2), (5, 6), 3))
            for kind in _GROUPED
            for weight in range(3, 4 if profile == "quick" else 14)
        ),
        generated=st.tuples(st.sampled_from(_GROUPED), st.integers(2, 3).flatmap(chains)),
        code=[f"{_DEFINITIONS}.{kind}Privacy.group" for kind in ("", "Concentrated", "Gaussian")],
        **each_kind(_GROUPED),
    ),
    Claim(
        id="conversions",
        statement=(
            "Pure DP gives its zCDP and Gaussian DP, Gaussian DP its zCDP, and those two and "
            "Rényi DP their (ε, δ)."
        ),
        source="Canonne, Kamath and Steinke (2020); Dong, Roth and Su (2022)",
        check=_conversions,
        listed=lambda profile: itertools.product(_CONVERTED, listed_pairs(profile)),
        generated=st.tuples(st.sampled_from(_CONVERTED), pairs()),
        code=[f"{_DEFINITIONS}.{kind}Privacy" for kind in ("Renyi", "Concentrated", "Gaussian")],
        **each_kind(_CONVERTED),
    ),
    Claim(
        id="composition",
        statement=(
            "Two mechanisms, the second chosen by the first's output, meet the basic, optimal, "
            "Rényi, zCDP and Gaussian composition of their claims."
        ),
        source="Kairouz, Oh and Viswanath (2015); Bun and Steinke (2016); Dong, Roth and Su (2022)",
        check=_composition,
        listed=lambda profile: (
            (kind, RESPONSE, [pair]) for kind in KINDS for pair in listed_pairs(profile)
        ),
        generated=st.tuples(
            st.sampled_from(KINDS), pairs(), st.lists(pairs(), min_size=2, max_size=2)
        ),
        code=[f"{_DEFINITIONS}.compose", f"{_DEFINITIONS}.OptimalComposition"],
        **each_kind(KINDS),
    ),
    Claim(
        id="optimal-composition-reached",
        statement="Some mechanisms with the given claims need all the δ of optimal composition.",
        source="Kairouz, Oh and Viswanath (2015); Murtagh and Vadhan (2016)",
        check=_optimal_is_reached,
        listed=lambda _: [([Privacy(1, "1/10"), Privacy("1/3"), Privacy(1)], Fraction(1, 8))],
        generated=st.tuples(st.lists(_CLAIMS, min_size=2, max_size=3), _EPSILONS),
        quick=Effort(generated=6, nontrivial=5),
        thorough=Effort(generated=300, nontrivial=200),
        code=[f"{_DEFINITIONS}.OptimalComposition"],
    ),
]
