"""Mistakes in discretisation and shattering."""

import itertools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, partial
from typing import Any

from dpspec.conformance._operations.dimension import Nodes, Rows
from dpspec.definitions._numbers import Exact

from ..literal.dimension import certificate, shatters
from .mistake import TINY_GAP, Mistake


def _discretise(
    eta: Exact,
    values: Sequence[Exact],
    *,
    number: Callable[[Exact], Any] = Fraction,
    count: Callable[[Any], int] = math.ceil,
    label: Callable[[Any, int, Any], int] = lambda y, k, eta: min(k, 1 + (y + 1) * k // 2),
    inset: int = 1,
) -> dict[str, Any]:
    k = max(1, count(2 / number(eta)))
    labels = [int(label(number(y), k, number(eta))) for y in values]
    return {"K": k, "labels": labels, "midpoints": [Fraction(2 * j - inset, k) - 1 for j in labels]}


def _sfat(
    rows: Rows,
    alpha: Exact,
    *,
    number: Callable[[Exact], Any] = lambda value: value,
    asks_again: bool = True,
    neighbours_only: bool = False,
    greedy: bool = False,
) -> int:
    gap = number(alpha)

    @cache
    def depth(part: tuple[Any, ...], asked: frozenset[int]) -> int:
        splits = []
        for x in sorted(set(range(len(part[0]))) - asked):
            for low, following in itertools.pairwise(sorted({h[x] for h in part})):
                above = tuple(h for h in part if h[x] - low >= gap)
                if above and (following - low >= gap or not neighbours_only):
                    splits.append((tuple(h for h in part if h[x] <= low), above, x))
        splits.sort(key=lambda split: -min(len(split[0]), len(split[1])))
        best = 0
        for below, above, x in splits[: 1 if greedy else None]:
            if min(len(below), len(above)) >= 2**best:
                left = asked if asks_again else asked | {x}
                best = max(best, 1 + min(depth(below, left), depth(above, left)))
        return best

    return depth(tuple(tuple(map(number, row)) for row in rows), frozenset()) if rows else -1


def _on_integers(rows: Rows, alpha: Exact, **fault: Any) -> int:
    """Scale the class to integers first, which changes no answer and is several times faster."""
    unit = math.lcm(alpha.denominator, *(value.denominator for row in rows for value in row))
    return _sfat(rows, alpha, number=lambda value: int(value * unit), **fault)


def _shatters_in_floats(rows: Rows, alpha: Exact, nodes: Nodes) -> bool:
    rounded: Any = float
    table = [tuple(map(rounded, row)) for row in rows]
    return shatters(table, rounded(alpha), [(x, rounded(s)) for x, s in nodes])


def _mirrored(rows: Rows, alpha: Exact, nodes: Nodes) -> bool:
    return shatters([tuple(-v for v in h) for h in rows], alpha, [(x, -s) for x, s in nodes])


def _read_depth_first(rows: Rows, alpha: Exact, nodes: Nodes) -> bool:
    placed = dict(zip(_depth_first(len(nodes)), nodes, strict=True))
    return shatters(rows, alpha, [placed[index] for index in range(len(nodes))])


def _depth_first(size: int, index: int = 0) -> list[int]:
    if index >= size:
        return []
    return [index, *_depth_first(size, 2 * index + 1), *_depth_first(size, 2 * index + 2)]


def _altered(change: Callable[[Any, Any, Exact], tuple[Any, Any]]) -> Callable[..., Any]:
    def answer(rows: Rows, alpha: Exact) -> Any:
        if (right := certificate(rows, alpha)) is None:
            return None
        tree, leaves = change(right["tree"], right["leaves"], alpha)
        return {"tree": tree, "leaves": leaves}

    return answer


_FLOATS = "floats", "Computes in floats, which round values that lie on or near a boundary."
_STRICT = "strict-margin", "Asks for a margin above alpha/2; exactly alpha/2 is enough."
_WIDE = "margin-alpha", "Asks for the margin alpha on each side, not alpha/2."
_NARROW = "margin-quarter-alpha", "Halves the scale twice."

MISTAKES = {
    "discretise": [
        Mistake(*_FLOATS, partial(_discretise, number=float)),
        Mistake("k-rounded-down", "Rounds 2/eta down.", partial(_discretise, count=math.floor)),
        Mistake(
            "k-one-too-many",
            "Takes floor(2/eta) + 1, which differs from the ceiling when 2/eta is whole.",
            partial(_discretise, count=lambda ratio: math.floor(ratio) + 1),
        ),
        Mistake(
            "one-overflows",
            "Gives y = 1 the label K + 1.",
            partial(_discretise, label=lambda y, k, eta: 1 + (y + 1) * k // 2),
        ),
        Mistake(
            "boundary-goes-down",
            "Puts a value on a boundary in the interval below it.",
            partial(_discretise, label=lambda y, k, eta: max(1, math.ceil((y + 1) * k / 2))),
        ),
        Mistake(
            "width-eta",
            "Uses intervals of width eta, not 2/K.",
            partial(_discretise, label=lambda y, k, eta: min(k, 1 + (y + 1) // eta)),
        ),
        Mistake(
            "left-end", "Maps a label to its interval's left end.", partial(_discretise, inset=2)
        ),
    ],
    "shatters": [
        Mistake(*_FLOATS, _shatters_in_floats),
        Mistake(*_STRICT, lambda rows, alpha, nodes: shatters(rows, alpha + TINY_GAP, nodes)),
        Mistake(*_NARROW, lambda rows, alpha, nodes: shatters(rows, Fraction(alpha, 2), nodes)),
        Mistake("edges-swapped", "Sends edge +1 to the first child.", _mirrored),
        Mistake(
            "depth-first", "Reads the nodes depth first, not level by level.", _read_depth_first
        ),
        Mistake(
            "last-level-unchecked",
            "Stops one level above the leaves.",
            lambda rows, alpha, nodes: shatters(rows, alpha, nodes[: len(nodes) // 2]),
        ),
        Mistake(
            "empty-class-shatters",
            "Lets the empty class shatter the tree of depth 0.",
            lambda rows, alpha, nodes: not nodes or shatters(rows, alpha, nodes),
            [{"class": [], "alpha": 1, "tree": []}],
        ),
    ],
    "sfat": [
        Mistake(*_FLOATS, partial(_sfat, number=float)),
        Mistake(*_STRICT, lambda rows, alpha: _on_integers(rows, alpha + TINY_GAP)),
        Mistake(*_WIDE, lambda rows, alpha: _on_integers(rows, 2 * alpha)),
        Mistake(*_NARROW, lambda rows, alpha: _on_integers(rows, Fraction(alpha, 2))),
        Mistake(
            "empty-class-zero",
            "Gives the empty class 0, not -1.",
            lambda rows, alpha: max(0, _on_integers(rows, alpha)),
            [{"class": [], "alpha": 1}, {"class": [], "alpha": "1/4"}],
        ),
        Mistake(
            "point-asked-once",
            "Never asks about a point twice on one path.",
            partial(_on_integers, asks_again=False),
        ),
        Mistake(
            "witness-between-neighbours",
            "Tries only gaps between consecutive values, so never skips a value inside the margin.",
            partial(_on_integers, neighbours_only=True),
        ),
        Mistake("greedy", "Follows only the most even split.", partial(_on_integers, greedy=True)),
        Mistake(
            "counts-rows",
            "Returns the upper bound floor(log2 |H|).",
            lambda rows, alpha: len(rows).bit_length() - 1,
        ),
        Mistake(
            "values-clamped",
            "Takes values to lie in [-1, 1].",
            lambda rows, alpha: _on_integers(
                [tuple(max(-1, min(1, value)) for value in row) for row in rows], alpha
            ),
        ),
    ],
    "certificate": [
        Mistake(
            "not-deepest",
            "Returns a shattered tree that is not a deepest one.",
            _altered(lambda tree, leaves, alpha: (tree[: len(tree) // 2], leaves[::2])),
        ),
        Mistake(
            "witness-on-a-value",
            "Puts the witness on the lower side's largest value, not alpha/2 above it.",
            _altered(
                lambda tree, leaves, alpha: ([(x, s - Fraction(alpha, 2)) for x, s in tree], leaves)
            ),
        ),
        Mistake(
            "leaves-reversed",
            "Lists the leaves with edge +1 first.",
            _altered(lambda tree, leaves, alpha: (tree, leaves[::-1])),
        ),
        Mistake(
            "depth-first",
            "Lists the nodes depth first, not level by level.",
            _altered(lambda tree, leaves, _: ([tree[i] for i in _depth_first(len(tree))], leaves)),
        ),
        Mistake(
            "null-at-depth-zero",
            "Returns null for a nonempty class of dimension 0.",
            lambda rows, alpha: certificate(rows, alpha) if _on_integers(rows, alpha) else None,
        ),
        Mistake(
            "tree-for-empty-class",
            "Returns a tree for the empty class.",
            lambda rows, alpha: certificate(rows, alpha) or {"tree": [], "leaves": []},
            [{"class": [], "alpha": 1}],
        ),
    ],
}
