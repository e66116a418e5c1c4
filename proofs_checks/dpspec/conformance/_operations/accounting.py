"""Divergences, conversions and composition: the reference's answers, and random requests.

The requests stay within the sizes in spec/SPEC.md.
"""

import decimal
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from dpspec.definitions import (
    ConcentratedPrivacy,
    GaussianPrivacy,
    InputError,
    OptimalComposition,
    Privacy,
    TradeOff,
    compose,
    renyi_bounds,
)
from dpspec.definitions._enclosures import Bounds
from dpspec.definitions._numbers import Exact, positive

from .._encodings import RATIONAL, Encoding, list_of, or_else, pair
from .dice import Dice
from .dimension import in_any_spelling
from .operation import Generator, Operation
from .privacy import distributions, random_masses

# An upper bound on v may be as large as v (1 + SHARE) + MARGIN.
SHARE, MARGIN = Fraction(1, 1000), Fraction(1, 10**30)

# A result inside the enclosure may be on either side of the value, so more bits are taken.
_PRECISIONS = (64, 128, 256, 512)
_UPWARDS = decimal.Context(prec=12, rounding=decimal.ROUND_CEILING)
_LEAST_BOUND = Fraction(1, 10**40)
_NUMBERS = list_of(RATIONAL)
_CLAIMS = list_of(pair(RATIONAL, RATIONAL), nonempty=True)

Claims = Sequence[tuple[Exact, Exact]]
_DELTAS = ("0", "1/10", "1/1000000", "2/3", "0", "1/1000")


def rounded_up(number: Fraction) -> Fraction:
    """Return a short decimal that is an upper bound on a number >= 0."""
    bound = max(number, _LEAST_BOUND) if number else number
    return Fraction(_UPWARDS.divide(bound.numerator, bound.denominator))


def _upper_bound(
    name: str,
    arguments: Mapping[str, Encoding],
    enclose: Callable[..., Any],
    generate: Generator,
    result: Encoding = RATIONAL,
) -> Operation:
    """Return the operation that bounds the real number in `enclose(*arguments, bits)`."""
    # A case is first answered and then checked.
    bounds = functools.lru_cache(maxsize=1)(enclose)

    def reference(*values: Any) -> Fraction | str:
        _, high = bounds(*values, bits=_PRECISIONS[0])
        return "inf" if high == math.inf else rounded_up(high)

    def check(given: Exact | str, right: object, *values: Any) -> None:
        bound = math.inf if isinstance(given, str) else given
        for bits in _PRECISIONS:
            low, high = bounds(*values, bits=bits)
            if not low <= bound < high:
                break
        # A value too small to enclose has the low bound 0, but only 0 itself has the high bound 0.
        if bound < low or bound <= 0 < high:
            raise InputError("The result is below the true value, so it claims too much privacy.")
        if bound > high * (1 + SHARE) + MARGIN:
            raise InputError(f"The result exceeds the true value by more than {SHARE} of it.")

    return Operation(name, arguments, result, reference, generate, check, since=2)


def _trade_off(p: Sequence[Exact], q: Sequence[Exact], alpha: Exact) -> Fraction:
    return TradeOff(*distributions(p, q))(alpha)


def _renyi(
    p: Sequence[Exact], q: Sequence[Exact], order: Exact, bits: int
) -> Bounds | tuple[float, float]:
    return renyi_bounds(*distributions(p, q), order=order, bits=bits)


def _zcdp_delta(rho: Exact, epsilon: Exact, bits: int) -> Bounds:
    return ConcentratedPrivacy(positive(rho, "rho")).delta_bounds(epsilon, bits=bits)


def _zcdp_epsilon(rho: Exact, delta: Exact, bits: int) -> Bounds:
    if not 0 < delta < 1:
        raise InputError(f"delta={delta} is not between 0 and 1. Pass one such as '1/1000000'.")
    return ConcentratedPrivacy(positive(rho, "rho")).epsilon_bounds(delta, bits=bits)


def _gdp_delta(mu: Exact, epsilon: Exact, bits: int) -> Bounds:
    return GaussianPrivacy(positive(mu, "mu")).delta_bounds(epsilon, bits=bits)


def _compose(claims: Claims) -> tuple[Fraction, Fraction]:
    total = compose(Privacy(*claim) for claim in claims)
    return total.epsilon, total.delta


def _compose_zcdp(rhos: Sequence[Exact], epsilons: Sequence[Exact]) -> Fraction:
    pure = map(ConcentratedPrivacy.of_pure, epsilons)
    return compose([*map(ConcentratedPrivacy, (0, *rhos)), *pure]).rho


def _compose_optimal(claims: Claims, epsilon: Exact, bits: int) -> Bounds:
    return OptimalComposition(Privacy(*claim) for claim in claims).delta_bounds(epsilon, bits=bits)


def _two_distributions(dice: Dice) -> dict[str, Any]:
    outcomes = dice.between(1, 6)
    return {"p": random_masses(dice, outcomes), "q": random_masses(dice, outcomes)}


def _loss(dice: Dice, least: int = 0) -> Fraction:
    return Fraction(dice.between(least, 10), dice.pick((1, 2, 10, 3, 1000)))


def _random_trade_off(dice: Dice) -> dict[str, Any]:
    steps = dice.pick((1, 2, 10, 7))
    return _two_distributions(dice) | {"alpha": Fraction(dice.between(0, steps), steps)}


def _random_renyi(dice: Dice) -> dict[str, Any]:
    order = Fraction(dice.pick(("2", "1", "3/2", "3", "10", "1.001", "1000")))
    return _two_distributions(dice) | {"order": in_any_spelling(dice, order)}


def _random_zcdp_delta(dice: Dice) -> dict[str, Any]:
    return {"rho": _loss(dice, 1), "epsilon": _loss(dice)}


def _random_zcdp_epsilon(dice: Dice) -> dict[str, Any]:
    delta = Fraction(dice.between(1, 9), 10 ** dice.pick((1, 3, 6, 9, 20)))
    return {"rho": _loss(dice, 1) / dice.pick((1, 1, 1000)), "delta": delta}


def _random_gdp_delta(dice: Dice) -> dict[str, Any]:
    mu = _loss(dice, 1)
    return {"mu": mu, "epsilon": mu * Fraction(dice.between(0, 10), dice.pick((1, 2, 10)))}


def _claims(dice: Dice) -> list[tuple[Fraction, Fraction]]:
    return dice.several(1, 5, lambda: (_loss(dice), Fraction(dice.pick(_DELTAS))))


def _random_compose(dice: Dice) -> dict[str, Any]:
    return {"claims": _claims(dice) * dice.pick((1, 2))}


def _random_compose_zcdp(dice: Dice) -> dict[str, Any]:
    return {key: dice.several(0, 4, lambda: _loss(dice)) for key in ("rhos", "epsilons")}


def _random_compose_optimal(dice: Dice) -> dict[str, Any]:
    claims = _claims(dice)
    if dice.one_in(3):
        claims = claims[:1] * dice.between(2, 8)
    total = sum(epsilon for epsilon, _ in claims)
    return {"claims": claims, "epsilon": total * Fraction(dice.between(0, 9), 8)}


OPERATIONS = [
    Operation(
        "trade_off",
        {"p": _NUMBERS, "q": _NUMBERS, "alpha": RATIONAL},
        RATIONAL,
        _trade_off,
        _random_trade_off,
        since=2,
    ),
    _upper_bound(
        "renyi",
        {"p": _NUMBERS, "q": _NUMBERS, "order": RATIONAL},
        _renyi,
        _random_renyi,
        or_else(RATIONAL, "inf"),
    ),
    _upper_bound(
        "zcdp_delta", {"rho": RATIONAL, "epsilon": RATIONAL}, _zcdp_delta, _random_zcdp_delta
    ),
    _upper_bound(
        "zcdp_epsilon", {"rho": RATIONAL, "delta": RATIONAL}, _zcdp_epsilon, _random_zcdp_epsilon
    ),
    _upper_bound("gdp_delta", {"mu": RATIONAL, "epsilon": RATIONAL}, _gdp_delta, _random_gdp_delta),
    Operation(
        "compose", {"claims": _CLAIMS}, pair(RATIONAL, RATIONAL), _compose, _random_compose, since=2
    ),
    Operation(
        "compose_zcdp",
        {"rhos": _NUMBERS, "epsilons": _NUMBERS},
        RATIONAL,
        _compose_zcdp,
        _random_compose_zcdp,
        since=2,
    ),
    _upper_bound(
        "compose_optimal",
        {"claims": _CLAIMS, "epsilon": RATIONAL},
        _compose_optimal,
        _random_compose_optimal,
    ),
]
