"""The constants that a mechanism mentions, and which of them to put into which fields."""

import contextlib
import datetime
import itertools
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from decimal import Decimal
from random import Random
from typing import Any, TypeVar

import attrs

from ._sequences import round_robin, unique

F = TypeVar("F", bound=Hashable)

# Constants that are tested together stand near each other in the code.
_WINDOWS = (2, 2, 3, 3, 4, 6, 10)
_EXACT_SHARE = 0.75
_COMBINATIONS_A_CONSTANT = 40


@attrs.frozen
class Constant:
    """A number, text or date, and the `names` that the code reads just before it, in order.

    `side` is 1 where the code asks whether something is above it, and -1 for below.
    """

    value: Any
    names: tuple[str, ...] = ()
    side: int = 0

    def nearby(self) -> list[Any]:
        """Return it and its neighbours, with those first that satisfy the code's test."""
        values = [self.value, *adjacent(self.value)]
        if not self.side or isinstance(self.value, str):
            return values
        return sorted(values, key=lambda v: v <= self.value if self.side > 0 else v >= self.value)


def adjacent(value: Any) -> list[Any]:
    """Return the values on either side of a constant, or a text in other cases and with spaces."""
    if isinstance(value, str):
        forms = [value.upper(), value.lower(), value.title(), f" {value}", f"{value} {value}"]
        return [each for each in dict.fromkeys(forms) if each != value]
    with contextlib.suppress(OverflowError):
        if isinstance(value, datetime.date):
            return [value + datetime.timedelta(days=days) for days in (1, -1)]
        whole = [value + 1, value - 1] if value % 1 == 0 else []
        return [*whole, *(math.nextafter(value, end) for end in (math.inf, -math.inf))]
    return []


def within(low: Any, high: Any, constant: Any) -> list[Any]:
    """Return a constant as a value of the bounds' own type, or nothing unless it lies between."""
    kind = type(low)
    if isinstance(constant, datetime.date) and isinstance(low, datetime.datetime):
        time = constant.time() if isinstance(constant, datetime.datetime) else datetime.time()
        constant = datetime.datetime.combine(constant, time, low.tzinfo)
    elif isinstance(constant, datetime.datetime) and kind is datetime.date:
        constant = constant.date()
    elif type(constant) in (int, float) and kind in (int, float, Decimal):
        converted = kind(repr(constant) if kind is Decimal else constant)
        constant = converted if kind is not int or converted == constant else None
    elif type(constant) is not kind:
        constant = None
    return [constant] if constant is not None and low <= constant <= high else []


def with_adjacent(constants: Sequence[Constant]) -> list[Any]:
    exact = [constant.value for constant in constants]
    return list(dict.fromkeys([*exact, *itertools.chain(*map(adjacent, exact))]))


def assignments(
    constants: Sequence[Constant],
    fields: Sequence[F],
    admits: Callable[[F, Any], bool],
    random: Random,
) -> Iterator[dict[F, Any]]:
    """Yield values for some of the fields: each constant alone, its neighbours, and several."""
    places = []
    for constant in constants:
        values = constant.nearby()
        fitting = {f: held for f in fields if (held := [v for v in values if admits(f, v)])}
        if fitting:
            places.append((constant, fitting))
    # A field that the code names beside a constant comes first.
    alone = sorted(
        (value is not constant.value, field not in constant.names, turn, {field: value})
        for turn, (constant, field, value) in enumerate(
            (c, f, v) for c, fitting in places for f, held in fitting.items() for v in held
        )
    )
    singles = (each[-1] for each in alone)
    both = round_robin([singles, _combinations(places, random)])
    yield from unique(both, lambda assignment: frozenset(assignment.items()))


def _combinations(
    places: list[tuple[Constant, dict[F, list[Any]]]], random: Random
) -> Iterator[dict[F, Any]]:
    for _ in range(_COMBINATIONS_A_CONSTANT * len(places)):
        start, assignment = random.randrange(len(places)), {}
        window = places[start : start + random.choice(_WINDOWS)]
        for constant, fitting in random.sample(window, len(window)):
            named = [f for name in constant.names for f in fitting if f == name][-1:]
            if free := [field for field in named or fitting if field not in assignment]:
                held = fitting[field := random.choice(free)]
                is_exact = random.random() < _EXACT_SHARE
                assignment[field] = held[0] if is_exact else random.choice(held)
        if len(assignment) > 1:
            yield assignment
