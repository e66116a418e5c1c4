"""Mistakes about neighbours and privacy."""

import functools
import operator
from collections import Counter
from collections.abc import Callable
from fractions import Fraction

from dpspec.conformance._operations.privacy import exp
from dpspec.definitions._numbers import Exact

from ..literal.privacy import DIGITS, Numbers, is_private, least_delta, neighbours, one_way_delta
from .mistake import Mistake, in_floats

_Rule = Callable[[Numbers, Numbers], bool]


def _instead(relation: str, rule: _Rule) -> Callable[[str, Numbers, Numbers], bool]:
    def answer(asked: str, left: Numbers, right: Numbers) -> bool:
        return rule(left, right) if asked == relation else neighbours(asked, left, right)

    return answer


def _differ_by_one_record(left: Numbers, right: Numbers) -> bool:
    return ((Counter(left) - Counter(right)) + (Counter(right) - Counter(left))).total() == 1


def _delta_in_floats(p: Numbers, q: Numbers, ratio: Exact) -> Fraction:
    # Not `sum`, whose rounding differs between versions of Python.
    def one_way(first: Numbers, second: Numbers) -> float:
        excess = (max(0.0, a - float(ratio) * b) for a, b in zip(first, second, strict=True))
        return functools.reduce(operator.add, excess)

    return Fraction(repr(max(one_way(p, q), one_way(q, p))))


def _worst_outcome(p: Numbers, q: Numbers, ratio: Exact) -> Exact:
    return max(max(0, a - ratio * b, b - ratio * a) for a, b in zip(p, q, strict=True))


def _on_common_support(p: Numbers, q: Numbers, ratio: Exact) -> Exact:
    kept = [i for i in range(len(p)) if p[i] and q[i]]
    return least_delta([p[i] for i in kept], [q[i] for i in kept], ratio)


def _with_exp(approximation: Callable[[Fraction], Exact]) -> Callable[..., bool]:
    def answer(p: Numbers, q: Numbers, epsilon: Exact, delta: Exact) -> bool:
        return least_delta(p, q, approximation(Fraction(epsilon))) <= delta

    return answer


def _float_exp(x: Exact) -> Fraction:
    return Fraction(float(exp(Fraction(x), 40)))


_ONE_ORDER = "one-order", "Bounds P by Q, but not Q by P."
_FLOAT_EXP = "float-exp", "Takes the float nearest e^epsilon for e^epsilon."
_FIRST_ORDER = "one-plus-epsilon", "Takes 1 + epsilon for e^epsilon."

MISTAKES = {
    "neighbours": [
        Mistake(
            "floats",
            "Rounds entries to floats.",
            lambda relation, left, right: neighbours(relation, in_floats(left), in_floats(right)),
        ),
        Mistake(
            "equal-lists-replace",
            "Lets equal lists be neighbours under replace.",
            _instead("replace", lambda a, b: a == b or neighbours("replace", a, b)),
        ),
        Mistake(
            "equal-vectors-refused",
            "Does not let equal vectors be neighbours under l1 and linf.",
            lambda relation, left, right: left != right and neighbours(relation, left, right),
        ),
        Mistake(
            "added-at-the-end",
            "Lets a record be added only at the end.",
            _instead("add-remove", lambda a, b: a != b and (a == b[:-1] or b == a[:-1])),
        ),
        Mistake(
            "added-never-removed",
            "Wants the longer list on the right.",
            _instead("add-remove", lambda a, b: len(a) < len(b) and neighbours("add-remove", a, b)),
        ),
        Mistake(
            "order-ignored",
            "Treats datasets as multisets under add-remove.",
            _instead("add-remove", _differ_by_one_record),
        ),
        Mistake(
            "l1-as-linf",
            "Bounds each entry's move under l1, not their sum.",
            _instead("l1", lambda a, b: neighbours("linf", a, b)),
        ),
        Mistake(
            "linf-as-l1",
            "Bounds the sum of the moves under linf.",
            _instead("linf", lambda a, b: neighbours("l1", a, b)),
        ),
        Mistake(
            "lengths-unchecked",
            "Compares lists only as far as the shorter goes.",
            lambda relation, a, b: (
                neighbours(relation, a, b)
                if relation == "add-remove"
                else neighbours(relation, a[: len(b)], b[: len(a)])
            ),
        ),
    ],
    "least_delta": [
        Mistake("floats", "Computes in floats.", _delta_in_floats),
        Mistake(*_ONE_ORDER, one_way_delta),
        Mistake("worst-outcome", "Takes the worst outcome, not the worst event.", _worst_outcome),
        Mistake("zeros-skipped", "Skips outcomes that one side never gives.", _on_common_support),
        Mistake(
            "orders-added",
            "Adds the two orders, where the larger is wanted.",
            lambda p, q, ratio: one_way_delta(p, q, ratio) + one_way_delta(q, p, ratio),
        ),
    ],
    "is_private": [
        Mistake(*_FLOAT_EXP, _with_exp(_float_exp)),
        Mistake(
            "fixed-precision", "Takes 30 digits of e^epsilon.", _with_exp(lambda x: exp(x, 30))
        ),
        Mistake(
            "long-fixed-precision",
            "Takes 400 digits of e^epsilon.",
            _with_exp(lambda x: exp(x, 400)),
        ),
        Mistake(*_FIRST_ORDER, _with_exp(lambda x: 1 + x)),
        Mistake(
            *_ONE_ORDER, lambda p, q, eps, delta: one_way_delta(p, q, exp(eps, DIGITS)) <= delta
        ),
        Mistake(
            "strict-delta",
            "Refuses a claim whose delta is exactly the least one.",
            lambda p, q, eps, delta: is_private(p, q, eps, delta - Fraction(1, 10**DIGITS)),
        ),
    ],
    "base": [
        Mistake(*_FLOAT_EXP, _float_exp),
        Mistake(*_FIRST_ORDER, lambda epsilon: 1 + epsilon),
        Mistake(
            "fixed-precision",
            "Rounds down to six decimals, however small epsilon is.",
            lambda epsilon: Fraction(int(exp(epsilon, 40) * 10**6), 10**6),
        ),
    ],
}
