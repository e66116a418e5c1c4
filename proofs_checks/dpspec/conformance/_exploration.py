"""Searching for a small case on which a port and the reference disagree.

Hypothesis makes the cases, but can shrink only what it generated, and only to what its generators
can make. So `shrink` edits a failing request's JSON: it also shrinks a vector, and can take single
rows and points out of a class.
"""

import contextlib
import math
import time
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from dpspec.claims._verify import run_seeded

from ._encodings import encode
from ._operations import OPERATIONS, Args, Dice, Operation
from ._outcome import PortFailure
from ._port import Port
from ._vectors import PortCase

_MOST_SHRINKS = 300
_SHRINKING_SECONDS = 5.0
_MOST_REQUESTS = 2000
# Lists whose entries belong together, place by place.
_ALIGNED = (("p", "q"), ("left", "right"))


class _DisagreementError(Exception):
    pass


class _StopShrinking(BaseException):
    """Not an Exception, which Hypothesis would take for one more failure to shrink."""


@st.composite
def arguments(draw: st.DrawFn, op: str) -> Args:
    """Arguments for `op`."""
    return OPERATIONS[op].random_request(Dice(lambda low, high: draw(st.integers(low, high))))


def explore(
    port: Port, operation: Operation, count: int, seed: int
) -> tuple[int, PortFailure | None]:
    """Return how many of about `count` cases passed, and the smallest failure if there is one."""
    verdicts: dict[tuple[int, str], PortFailure | None] = {}
    failures: list[PortFailure] = []
    passed = shrinks = 0
    deadline = 0.0

    def compare(args: Args) -> None:
        nonlocal passed, shrinks, deadline
        shrinks += bool(failures)
        if failures and (shrinks > _MOST_SHRINKS or time.monotonic() > deadline):
            raise _StopShrinking
        # Each case is sent once, so a port whose answers vary cannot confuse the search.
        if (key := PortCase(args).size) not in verdicts:
            verdicts[key] = port.judge(operation, PortCase.from_reference(operation, args))
            passed += not (failures or verdicts[key])
        if failure := verdicts[key]:
            deadline = deadline or time.monotonic() + _SHRINKING_SECONDS
            failures.append(failure)
            raise _StopShrinking if failure.kind == "timeout" else _DisagreementError

    with contextlib.suppress(_DisagreementError, _StopShrinking):
        run_seeded(compare, arguments(operation.name), count=count, seed=seed, name=operation.name)
    return passed, min(failures, key=lambda failure: failure.case.size, default=None)


def shrink(port: Port, operation: Operation, failure: PortFailure) -> PortFailure:
    """Return a failure of the same kind on a valid request that no single edit makes smaller."""
    if failure.case.reject or failure.kind == "timeout" or not port.has_answered:
        return failure
    deadline = time.monotonic() + _SHRINKING_SECONDS
    tried: set[tuple[int, str]] = set()
    edits = _edits(failure.case.args)
    while (args := next(edits, None)) is not None:
        if len(tried) > _MOST_REQUESTS or time.monotonic() > deadline:
            break
        if (size := PortCase(args).size) >= failure.case.size or size in tried:
            continue
        tried.add(size)
        if not (smaller := PortCase.from_reference(operation, args)).reject:
            found = port.judge(operation, smaller)
            if found and found.kind == failure.kind:
                failure, edits = found, _edits(args)
    return failure


def _edits(args: Args) -> Iterator[Args]:
    """Yield variants of `args`, the largest changes first. Many will not be valid."""
    yield from _without_a_point(args)
    for keys in _ALIGNED:
        for place in range(len(args[keys[0]]) if args.keys() >= {*keys} else 0):
            yield args | {key: _without(args[key], place) for key in keys}
    for edit in (_shorter, _simpler):
        for key, value in args.items():
            changed = _tapes(value) if key == "tape" else edit(value)
            yield from (args | {key: variant} for variant in changed)
    yield from _renumbered(args)


def _without(items: list[Any], place: int) -> list[Any]:
    return items[:place] + items[place + 1 :]


def _without_a_point(args: Args) -> Iterator[Args]:
    for point in range(len(args["class"][0]) if args.get("class") else 0):
        smaller = args | {"class": [_without(row, point) for row in args["class"]]}
        if "g" in args:
            smaller["g"] = _without(args["g"], point)
        for key in {"examples", "tree"} & args.keys():
            smaller[key] = [[x - (x > point), y] for x, y in args[key] if x != point]
        yield smaller


def _renumbered(args: Args) -> Iterator[Args]:
    """Change every occurrence of one value in the class together, which keeps its ties."""
    rows = args.get("class", ())
    for value in dict.fromkeys(value for row in rows for value in row):
        for other in _simpler(value):
            yield args | {"class": [[other if v == value else v for v in row] for row in rows]}


def _tapes(tape: str) -> Iterator[str]:
    yield from (tape[: 2 * kept] for kept in (0, 1, 2, len(tape) // 4, len(tape) // 2 - 1))
    yield tape[2:]


def _shorter(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        yield from (value[: len(value) // 2], value[len(value) // 2 :])
        yield from (_without(value, place) for place in range(len(value)))


def _simpler(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for place, item in enumerate(value):
            variants = [*_shorter(item), *_simpler(item)]
            yield from ([*value[:place], variant, *value[place + 1 :]] for variant in variants)
        return
    try:
        number = Fraction(value)
    except (TypeError, ValueError):
        return
    whole = math.trunc(number)
    near = (number.limit_denominator(limit) for limit in (2, 10))
    yield from map(encode, dict.fromkeys((0, 1, 2, whole // 2, whole, whole - 1, *near, number)))
