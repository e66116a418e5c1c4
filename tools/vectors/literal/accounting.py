"""Divergences, conversions and composition, from the formulas of spec/SPEC.md in `decimal`.

Its arithmetic, exp, ln and sqrt round correctly, so the digits are the same everywhere.
"""

import decimal
import functools
import itertools
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from dpspec.conformance._operations.accounting import Claims, rounded_up
from dpspec.definitions._numbers import Exact

from .privacy import Numbers

# Enough for Φ(-15), which is a difference of two halves that agree in 50 digits.
_CONTEXT = decimal.Context(prec=80, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
_SEARCH_DIGITS, _SEARCH_STEPS = 25, 70
# Beyond this, a normal tail is below the last digit.
_FARTHEST = 20
_LOG_POWERS = -20, 20


def real(x: Exact) -> Decimal:
    """Return x to the current precision."""
    return Decimal(x.numerator) / x.denominator


def evaluated(formula: Callable[..., Decimal], *arguments: Any) -> Decimal:
    """Return the larger of 0 and the formula's value, at a precision that is enough."""
    with decimal.localcontext(_CONTEXT):
        return max(formula(*arguments), Decimal(0))


def bound(formula: Callable[..., Decimal]) -> Callable[..., Fraction | str]:
    """Return the operation that rounds the formula's value up."""

    def answer(*arguments: Any) -> Fraction | str:
        value = evaluated(formula, *arguments)
        return "inf" if value.is_infinite() else rounded_up(Fraction(value))

    return answer


def trade_off(p: Numbers, q: Numbers, alpha: Exact) -> Exact:
    """Try every test that takes an event in full, and one more outcome in part."""
    powers = []
    for event in itertools.product((0, 1), repeat=len(p)):
        size, power = (sum(itertools.compress(side, event)) for side in (p, q))
        if size <= alpha:
            others = ((a, b) for a, b, taken in zip(p, q, event, strict=True) if a and not taken)
            powers += [
                power,
                *(power + b * min(Fraction(alpha - size) / a, Fraction(1)) for a, b in others),
            ]
    return 1 - max(powers)


def renyi(p: Numbers, q: Numbers, order: Exact) -> Decimal:
    """Return D_order(P || Q)."""
    if any(a and not b for a, b in zip(p, q, strict=True)):
        return Decimal("Infinity")
    if tuple(p) == tuple(q):
        return Decimal(0)
    losses = [(real(a), real(Fraction(a) / b).ln()) for a, b in zip(p, q, strict=True) if a]
    if order == 1:
        return Decimal(sum(mass * loss for mass, loss in losses))
    power = real(order - 1)
    return Decimal(sum(mass * (power * loss).exp() for mass, loss in losses)).ln() / power


def least(function: Callable[[Decimal], Decimal]) -> Decimal:
    """Return the least value over λ > 0 of a function that falls and then rises: golden section."""
    with decimal.localcontext(prec=_SEARCH_DIGITS):
        share = (Decimal(5).sqrt() - 1) / 2
        outer, far = map(Decimal, _LOG_POWERS)
        best = outer + share * (far - outer)
        value = function(best.exp())
        for _ in range(_SEARCH_STEPS):
            tried = outer + share * (best - outer)
            if (found := function(tried.exp())) < value:
                far, best, value = best, tried, found
            else:
                outer, far = far, tried
    return function(best.exp())


def log_delta_at(power: Decimal, rho: Exact, epsilon: Exact) -> Decimal:
    """Return the logarithm of the δ that the order 1 + power gives."""
    exponent = (power + 1) * real(rho) - real(epsilon) + (power / (power + 1)).ln()
    return power * exponent - (power + 1).ln()


def epsilon_at(power: Decimal, rho: Exact, delta: Exact) -> Decimal:
    """Return the ε that the order 1 + power gives."""
    return (log_delta_at(power, rho, 0) - real(delta).ln()) / power


@functools.cache
def zcdp_delta(rho: Exact, epsilon: Exact) -> Decimal:
    """Return the least δ of any order."""
    return least(lambda power: log_delta_at(power, rho, epsilon)).exp()


@functools.cache
def zcdp_epsilon(rho: Exact, delta: Exact) -> Decimal:
    """Return the least ε of any order, which may be below 0."""
    return least(lambda power: epsilon_at(power, rho, delta))


def _pi() -> Decimal:
    """The iteration of Gauss and Legendre, in which each step doubles the digits."""
    a, b, t = Decimal(1), Decimal("0.5").sqrt(), Decimal("0.25")
    for step in range(_CONTEXT.prec.bit_length()):
        a, b, t = (a + b) / 2, (a * b).sqrt(), t - 2**step * ((a - b) / 2) ** 2
    return (a + b) ** 2 / (4 * t)


def normal_cdf(x: Exact) -> Decimal:
    """Return Φ(x)."""
    if not -_FARTHEST <= x <= _FARTHEST:
        return Decimal(x > 0)
    total, term, square, odd = Decimal(0), real(x), real(x * x), 1
    while total + term != total:
        total, term, odd = total + term, term * square / (odd + 2), odd + 2
    return Decimal("0.5") + total * (-square / 2).exp() / (2 * _pi()).sqrt()


def gdp_delta(mu: Exact, epsilon: Exact, cdf: Callable[[Exact], Decimal] = normal_cdf) -> Decimal:
    """Return Φ(μ/2 - ε/μ) - e^ε Φ(-μ/2 - ε/μ)."""
    half, ratio = Fraction(mu) / 2, Fraction(epsilon) / mu
    return cdf(half - ratio) - real(epsilon).exp() * cdf(-half - ratio)


def compose(claims: Claims) -> tuple[Exact, Exact]:
    """Return the sums."""
    return sum(e for e, _ in claims), min(Fraction(1), Fraction(sum(d for _, d in claims)))


def compose_zcdp(rhos: Numbers, epsilons: Numbers) -> Exact:
    """Return the sum of each one's ρ."""
    return sum(rhos) + Fraction(sum(epsilon**2 for epsilon in epsilons), 2)


def pure_excess(claims: Claims, epsilon: Exact) -> Decimal:
    """Return H, by trying every subset."""
    epsilons = [e for e, _ in claims]
    exp = functools.cache(lambda x: real(x).exp())
    subsets = itertools.product((0, 1), repeat=len(claims))
    sums, total = (sum(itertools.compress(epsilons, subset)) for subset in subsets), sum(epsilons)
    excess = sum(max(Decimal(0), exp(s) - exp(epsilon + total - s)) for s in sums)
    return Decimal(excess) / math.prod((1 + exp(e) for e in epsilons), start=Decimal(1))


def compose_optimal(claims: Claims, epsilon: Exact) -> Decimal:
    """Return 1 - (1 - H) prod (1 - δ_i)."""
    kept = math.prod(1 - delta for _, delta in claims)
    return real(1 - kept) + real(kept) * pure_excess(claims, epsilon)
