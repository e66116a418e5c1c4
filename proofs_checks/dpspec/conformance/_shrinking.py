"""Making a failing request smaller by editing its JSON.

Hypothesis can shrink only what it generated, and only to what its generators can make. This also
shrinks a vector, and can take single rows and points out of a class.
"""

import math
import time
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from ._encodings import encode
from ._operations import Args, Operation
from ._outcome import PortFailure
from ._port import Port
from ._vectors import PortCase

SHRINKING_SECONDS = 5.0
_MOST_REQUESTS = 2000
# Lists whose entries belong together, place by place.
_ALIGNED = (("p", "q"), ("left", "right"))


def shrink(port: Port, operation: Operation, failure: PortFailure) -> PortFailure:
    """Return a failure of the same kind on a valid request that no single edit makes smaller."""
    if failure.case.reject or failure.kind == "timeout" or not port.has_answered:
        return failure
    deadline = time.monotonic() + SHRINKING_SECONDS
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
