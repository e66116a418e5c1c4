"""Mistakes in divergences, conversions and composition."""

import itertools
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from dpspec.conformance._operations.accounting import Claims
from dpspec.definitions._numbers import Exact

from ..literal import accounting as right
from ..literal.accounting import bound, real
from ..literal.privacy import Numbers
from .mistake import Mistake, in_floats

_TINY = Fraction(1, 10**1000)
_WHOLE_POWERS = [Decimal(2**k) for k in range(7)]


def _nearest_float(formula: Callable[..., Decimal]) -> Mistake:
    def answer(*arguments: Any) -> Fraction | str:
        value = right.evaluated(formula, *arguments)
        return "inf" if value.is_infinite() else Fraction(float(value))

    return Mistake(
        "nearest-float", "Rounds to the nearest float, which may be below the value.", answer
    )


def _bound(name: str, description: str, formula: Callable[..., Decimal]) -> Mistake:
    return Mistake(name, description, bound(formula))


def _by_difference(p: Numbers, q: Numbers, alpha: Exact) -> Exact:
    missed: Exact = 1
    for a, b in sorted(zip(p, q, strict=True), key=lambda masses: masses[0] - masses[1]):
        share = min(Fraction(alpha) / a, Fraction(1)) if a else 1
        missed, alpha = missed - share * b, alpha - share * a
    return missed


def _best_event(p: Numbers, q: Numbers, alpha: Exact) -> Exact:
    events = itertools.product((0, 1), repeat=len(p))
    allowed = (event for event in events if sum(itertools.compress(p, event)) <= alpha)
    return 1 - max(sum(itertools.compress(q, event)) for event in allowed)


def _shared(p: Numbers, q: Numbers) -> tuple[Numbers, Numbers]:
    """Return the outcomes of both sides, or the lists as they are if there are none."""
    kept = [i for i in range(len(p)) if p[i] and q[i]] or range(len(p))
    return [p[i] for i in kept], [q[i] for i in kept]


def _any_fails(claims: Claims) -> Exact:
    return 1 - math.prod(1 - delta for _, delta in claims)


def _negative_epsilon(rho: Exact, delta: Exact) -> Fraction | str:
    rounded = bound(right.zcdp_epsilon)(rho, delta)
    return rounded or Fraction(right.zcdp_epsilon(rho, delta))


_SWAPPED = "sides-swapped", "Swaps P and Q."
_FEW_ORDERS = "few-orders", "Tries only the orders 2, 3, 5, ..., 65."
_CLASSICAL = "classical-bound", "Uses epsilon = rho + 2 sqrt(rho ln(1/delta)), which is looser."

MISTAKES = {
    "trade_off": [
        Mistake(*_SWAPPED, lambda p, q, alpha: right.trade_off(q, p, alpha)),
        Mistake("events-only", "Takes each outcome in full or not at all.", _best_event),
        Mistake(
            "power", "Returns the test's power, 1 - T.", lambda *given: 1 - right.trade_off(*given)
        ),
        Mistake(
            "sorted-by-difference",
            "Takes the outcomes by decreasing q - p, not q/p.",
            _by_difference,
        ),
        Mistake(
            "zeros-skipped",
            "Skips the outcomes with p = 0, which a test takes for free.",
            lambda p, q, alpha: right.trade_off(
                p, [b if a else 0 for a, b in zip(p, q, strict=True)], alpha
            ),
        ),
    ],
    "renyi": [
        _nearest_float(right.renyi),
        _bound(*_SWAPPED, lambda p, q, order: right.renyi(q, p, order)),
        _bound(
            "both-orders",
            "Takes the larger of the two directions.",
            lambda p, q, order: max(right.renyi(p, q, order), right.renyi(q, p, order)),
        ),
        _bound(
            "zeros-skipped",
            "Skips outcomes that Q never gives, where the divergence is infinite.",
            lambda p, q, order: right.renyi(*_shared(p, q), order),
        ),
        _bound(
            "in-bits",
            "Takes logarithms to the base 2.",
            lambda *given: right.renyi(*given) / Decimal(2).ln(),
        ),
        _bound(
            "divided-by-the-order",
            "Divides by a, not a - 1.",
            lambda p, q, order: right.renyi(p, q, order) * real(1 - 1 / Fraction(order) or 1),
        ),
        _bound(
            "order-one-is-zero",
            "Has no case for the order 1.",
            lambda p, q, order: right.renyi(p, q, order) if order > 1 else Decimal(0),
        ),
        Mistake(
            "order-one-nudged",
            "Takes the order 1.000001 for 1, which is too loose once a mass is tiny.",
            bound(lambda p, q, order: right.renyi(p, q, max(order, Fraction("1.000001")))),
            [{"p": ["1/100", "99/100"], "q": [str(_TINY), str(1 - _TINY)], "order": 1}],
        ),
    ],
    "zcdp_delta": [
        _nearest_float(right.zcdp_delta),
        _bound(
            *_CLASSICAL,
            lambda rho, epsilon: real(-Fraction(max(epsilon - rho, 0) ** 2) / (4 * rho)).exp(),
        ),
        _bound(
            *_FEW_ORDERS,
            lambda *given: min(
                Decimal(0), *(right.log_delta_at(x, *given) for x in _WHOLE_POWERS)
            ).exp(),
        ),
        _bound(
            "as-if-gaussian",
            "Uses the delta of the Gaussian with this rho, which other mechanisms exceed.",
            lambda rho, epsilon: right.gdp_delta(Fraction(real(2 * rho).sqrt()), epsilon),
        ),
        Mistake(
            "underflow",
            "Returns 0 for a delta too small for a float.",
            lambda *given: (
                bound(right.zcdp_delta)(*given)
                * bool(float(right.evaluated(right.zcdp_delta, *given)))
            ),
            [
                {"rho": f"1/{n}", "epsilon": epsilon}
                for n, epsilon in ((100, 8), (250, 5), (1000, 10))
            ],
        ),
    ],
    "zcdp_epsilon": [
        _nearest_float(right.zcdp_epsilon),
        _bound(
            *_CLASSICAL, lambda rho, delta: real(rho) + 2 * (-real(rho) * real(delta).ln()).sqrt()
        ),
        _bound(
            *_FEW_ORDERS, lambda *given: min(right.epsilon_at(x, *given) for x in _WHOLE_POWERS)
        ),
        _bound(
            "rho-as-mu-squared",
            "Halves rho, as if it were given 1/sigma^2.",
            lambda rho, delta: right.zcdp_epsilon(Fraction(rho) / 2, delta),
        ),
        Mistake("negative-epsilon", "Returns an epsilon below 0.", _negative_epsilon),
    ],
    "gdp_delta": [
        _nearest_float(right.gdp_delta),
        _bound(
            "first-term-only",
            "Leaves out the second term.",
            lambda mu, epsilon: right.normal_cdf(Fraction(mu) / 2 - Fraction(epsilon) / mu),
        ),
        _bound(
            "mu-as-sigma",
            "Takes mu for the noise's sigma.",
            lambda mu, epsilon: right.gdp_delta(1 / Fraction(mu), epsilon),
        ),
        _bound(
            "tails-lost",
            "Knows Phi to 16 decimals, as (1 + erf)/2 in floats does, and adds a margin.",
            lambda mu, epsilon: (
                Decimal("1.0005")
                * right.gdp_delta(mu, epsilon, lambda x: round(right.normal_cdf(x), 16))
            ),
        ),
    ],
    "compose": [
        Mistake("floats", "Adds in floats.", lambda claims: in_floats(right.compose(claims))),
        Mistake(
            "delta-above-one",
            "Lets the sum of the deltas pass 1.",
            lambda claims: list(map(sum, zip(*claims, strict=True))),
        ),
        Mistake(
            "largest-delta",
            "Takes the largest delta, not their sum.",
            lambda claims: (right.compose(claims)[0], max(delta for _, delta in claims)),
        ),
        Mistake(
            "deltas-as-independent",
            "Takes 1 - prod(1 - delta).",
            lambda claims: (right.compose(claims)[0], _any_fails(claims)),
        ),
        Mistake(
            "repeats-dropped",
            "Treats the claims as a set.",
            lambda claims: right.compose([*{*claims}]),
        ),
    ],
    "compose_zcdp": [
        Mistake(
            "floats", "Adds in floats.", lambda *given: Fraction(float(right.compose_zcdp(*given)))
        ),
        Mistake(
            "not-squared",
            "Takes epsilon/2 for the rho of a pure claim.",
            lambda rhos, epsilons: sum(rhos) + Fraction(sum(epsilons), 2),
        ),
        Mistake(
            "bounded-range",
            "Takes epsilon^2/8, which holds of the exponential mechanism but not of all.",
            lambda rhos, epsilons: sum(rhos) + Fraction(right.compose_zcdp([], epsilons), 4),
        ),
        Mistake(
            "summed-then-squared",
            "Adds the epsilons before it squares them.",
            lambda rhos, epsilons: right.compose_zcdp(rhos, [sum(epsilons)]),
        ),
    ],
    "compose_optimal": [
        _nearest_float(right.compose_optimal),
        _bound("deltas-ignored", "Returns H alone.", right.pure_excess),
        _bound(
            "deltas-added",
            "Adds the deltas to H, which is looser.",
            lambda claims, epsilon: (
                right.pure_excess(claims, epsilon) + real(right.compose(claims)[1])
            ),
        ),
        _bound(
            "mean-epsilon",
            "Gives every claim the mean epsilon, and uses the formula for equal claims.",
            lambda claims, epsilon: right.compose_optimal(
                [(Fraction(right.compose(claims)[0], len(claims)), d) for _, d in claims], epsilon
            ),
        ),
        _bound(
            "repeats-dropped",
            "Treats the claims as a set.",
            lambda claims, epsilon: right.compose_optimal(sorted({*claims}), epsilon),
        ),
    ],
}
