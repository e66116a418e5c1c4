"""Neighbours, and privacy of finite distributions: the reference's answers, and random requests.

Most requests are close to the boundary at which the answer changes.
"""

import decimal
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from dpspec.definitions import Distribution, InputError, Privacy, Relation, exp_bounds, least_delta
from dpspec.definitions._numbers import Exact
from dpspec.mechanisms._enclosures import ratio_within

from .._encodings import BOOLEAN, RATIONAL, list_of, word
from .dice import Dice
from .dimension import TINY, in_any_spelling
from .operation import Operation

# A base may give up this share of ε.
BASE_SLACK = Fraction(1, 1000)

_NUMBERS = list_of(RATIONAL)


def _neighbours(relation: str, left: Sequence[Exact], right: Sequence[Exact]) -> bool:
    return Relation(relation).holds(left, right)


def distributions(
    p: Sequence[Exact], q: Sequence[Exact]
) -> tuple[Distribution[int], Distribution[int]]:
    """Return two lists of masses as distributions on the same outcomes."""
    if len(p) != len(q):
        raise InputError(f"p has {len(p)} masses and q has {len(q)}. Give both one per outcome.")
    return Distribution(dict(enumerate(p))), Distribution(dict(enumerate(q)))


def _least_delta(p: Sequence[Exact], q: Sequence[Exact], ratio: Exact) -> Fraction:
    return least_delta(*distributions(p, q), ratio=ratio)


def _is_private(p: Sequence[Exact], q: Sequence[Exact], epsilon: Exact, delta: Exact) -> bool:
    return Privacy(epsilon, delta).holds(*distributions(p, q))


def exceeds_exp(number: Exact, x: Exact) -> bool:
    """Return whether number > e^x. For x other than 0 they differ, so some enclosure decides."""
    bits = 64
    while True:
        low, high = exp_bounds(x, bits=bits)
        if not low < number <= high:
            return number > high
        bits *= 2


def _check_base(given: Exact, right: Exact, epsilon: Exact) -> None:
    if exceeds_exp(given, epsilon):
        raise InputError("The base exceeds e^epsilon, so a mechanism that used it would leak more.")
    if not exceeds_exp(given, epsilon * (1 - BASE_SLACK)):
        raise InputError(f"The base gives up more than {BASE_SLACK} of epsilon.")


def exp(x: Fraction, digits: int) -> Fraction:
    """Return e^x to about this many digits. Decimal rounds correctly, so alike everywhere."""
    context = decimal.Context(prec=digits)
    return Fraction(context.exp(context.divide(x.numerator, x.denominator)))


def _random_neighbours(dice: Dice) -> dict[str, Any]:
    relation = dice.pick(list(Relation))
    unit = Fraction(1, dice.pick((1, 2, 10)))
    left = dice.several(dice.pick((0, 2, 3)), 5, lambda: unit * dice.between(0, 4))
    right = list(left)
    for _ in range(dice.pick((1, 2, 0, 1, 2, 3))):
        place = dice.between(0, len(right))
        if relation is Relation.ADD_REMOVE or dice.one_in(12):
            right.insert(place, unit * dice.between(0, 4))
        elif right:
            one = Fraction(1)
            right[place - 1] += dice.pick((one, -one, unit, -unit, one - unit, 2 * one, one + TINY))
    if dice.one_in(3 if relation is Relation.ADD_REMOVE else 10):
        right = dice.shuffled(right)
    if dice.one_in(2):
        left, right = right, left
    return {
        "relation": str(relation),
        "left": left,
        "right": [in_any_spelling(dice, v) for v in right],
    }


def random_masses(dice: Dice, outcomes: int) -> list[Fraction]:
    """Return a distribution, some of whose masses may be 0."""
    weights = [dice.between(0, 6) for _ in range(outcomes)]
    weights[0] += not any(weights)
    return [Fraction(weight, sum(weights)) for weight in weights]


def _random_least_delta(dice: Dice) -> dict[str, Any]:
    outcomes = dice.between(1, 6)
    ratio = 1 + Fraction(dice.between(0, 8), dice.pick((1, 4, 10)))
    return {"p": random_masses(dice, outcomes), "q": random_masses(dice, outcomes), "ratio": ratio}


def _any_epsilon(dice: Dice) -> Fraction:
    return Fraction(dice.between(1, 12), dice.pick((4, 1, 10, 1000)))


def _random_is_private(dice: Dice) -> dict[str, Any]:
    """A δ that is the least one for e^ε rounded to a few digits, or to more than a float has."""
    outcomes = dice.between(2, 4)
    p, q = random_masses(dice, outcomes), random_masses(dice, outcomes)
    epsilon = Fraction(0) if dice.one_in(8) else _any_epsilon(dice) / 4
    rounded = exp(epsilon, dice.pick((2, 3, 6, 19, 25, 45, 60, 160, 420)))
    delta = _least_delta(p, q, rounded)
    if dice.one_in(4):
        delta = Fraction(math.floor(delta * 10), 10)
    return {"p": p, "q": q, "epsilon": epsilon, "delta": delta}


def _random_base(dice: Dice) -> dict[str, Any]:
    return {"epsilon": _any_epsilon(dice) / dice.pick((1, 3, 1, 10**6, 10**18))}


OPERATIONS = [
    Operation(
        "neighbours",
        {"relation": word(*map(str, Relation)), "left": _NUMBERS, "right": _NUMBERS},
        BOOLEAN,
        _neighbours,
        _random_neighbours,
    ),
    Operation(
        "least_delta",
        {"p": _NUMBERS, "q": _NUMBERS, "ratio": RATIONAL},
        RATIONAL,
        _least_delta,
        _random_least_delta,
    ),
    Operation(
        "is_private",
        {"p": _NUMBERS, "q": _NUMBERS, "epsilon": RATIONAL, "delta": RATIONAL},
        BOOLEAN,
        _is_private,
        _random_is_private,
    ),
    Operation("base", {"epsilon": RATIONAL}, RATIONAL, ratio_within, _random_base, _check_base),
]
