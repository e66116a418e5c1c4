"""Neighbours, and privacy of finite distributions."""

from collections.abc import Sequence
from fractions import Fraction

from dpspec.definitions import Distribution, InputError, Privacy, Relation, exp_bounds, least_delta
from dpspec.definitions._numbers import Exact
from dpspec.mechanisms._ratio import ratio_within

from .._shapes import BOOLEAN, RATIONAL, list_of, word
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


OPERATIONS = [
    Operation(
        "neighbours",
        {"relation": word(*map(str, Relation)), "left": _NUMBERS, "right": _NUMBERS},
        BOOLEAN,
        _neighbours,
    ),
    Operation(
        "least_delta", {"p": _NUMBERS, "q": _NUMBERS, "ratio": RATIONAL}, RATIONAL, _least_delta
    ),
    Operation(
        "is_private",
        {"p": _NUMBERS, "q": _NUMBERS, "epsilon": RATIONAL, "delta": RATIONAL},
        BOOLEAN,
        _is_private,
    ),
    Operation("base", {"epsilon": RATIONAL}, RATIONAL, ratio_within, _check_base),
]
