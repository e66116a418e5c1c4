"""Neighbours and privacy, literally: δ is found by trying every event."""

import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

from dpspec.conformance._operations.privacy import exp
from dpspec.definitions._numbers import Exact

Numbers: TypeAlias = Sequence[Exact]

# Far more than any generated δ has.
DIGITS = 500


def neighbours(relation: str, left: Numbers, right: Numbers) -> bool:
    """Return whether the lists are neighbours."""
    if relation == "add-remove":
        short, long = sorted((left, right), key=len)
        return bool(long) and tuple(short) in itertools.combinations(long, len(long) - 1)
    if len(left) != len(right):
        return False
    moves = [abs(Fraction(a - b)) for a, b in zip(left, right, strict=True) if a != b]
    return {"replace": len(moves) == 1, "l1": sum(moves) <= 1}.get(
        relation, all(move <= 1 for move in moves)
    )


def one_way_delta(p: Numbers, q: Numbers, ratio: Exact) -> Exact:
    """Return the largest P(E) - ratio Q(E)."""
    events = itertools.product((0, 1), repeat=len(p))
    return max(
        sum(itertools.compress(p, event)) - ratio * sum(itertools.compress(q, event))
        for event in events
    )


def least_delta(p: Numbers, q: Numbers, ratio: Exact) -> Exact:
    """Return the least δ that serves both orders."""
    return max(one_way_delta(p, q, ratio), one_way_delta(q, p, ratio))


def is_private(p: Numbers, q: Numbers, epsilon: Exact, delta: Exact) -> bool:
    """Decide the claim with the e^ε of the `decimal` module."""
    return least_delta(p, q, exp(Fraction(epsilon), DIGITS)) <= delta


def base(epsilon: Exact) -> Fraction:
    """Return e^(0.9995 ε), to the fewest digits that keep it well inside the range allowed."""
    low, high = (exp(epsilon * Fraction(share), 60) for share in ("0.9991", "0.9999"))
    rounded = (exp(epsilon * Fraction("0.9995"), digits) for digits in itertools.count(1))
    return next(b for b in rounded if low < b < high)
