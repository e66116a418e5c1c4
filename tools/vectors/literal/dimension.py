"""Discretisation and shattering, literally."""

import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from dpspec.conformance._operations.dimension import Nodes, Rows
from dpspec.definitions import FiniteClass, Node, sfat
from dpspec.definitions._dimensions import candidate_nodes
from dpspec.definitions._numbers import Exact
from dpspec.definitions._shattering import takes_edge


def discretise(eta: Exact, values: Sequence[Exact]) -> dict[str, Any]:
    """Cut [-1, 1] into the fewest equal intervals of width <= eta, and count the cuts below y."""
    count = next(k for k in itertools.count(1) if Fraction(2, k) <= eta)
    cuts = [Fraction(2 * k, count) - 1 for k in range(count + 1)]
    labels = [sum(cut <= y for cut in cuts[:-1]) for y in values]
    midpoints = [(cuts[k - 1] + cuts[k]) / 2 for k in labels]
    return {"K": count, "labels": labels, "midpoints": midpoints}


def shatters(rows: Rows, alpha: Exact, nodes: Nodes, index: int = 0) -> bool:
    """The rows on each side of node `index` shatter the subtree on that side."""
    if index >= len(nodes):
        return bool(rows)
    x, s = nodes[index]
    return all(
        shatters([h for h in rows if 2 * edge * (h[x] - s) >= alpha], alpha, nodes, child)
        for edge, child in ((-1, 2 * index + 1), (1, 2 * index + 2))
    )


def dimension(rows: Rows, alpha: Exact) -> int:
    """Return sfat by its definition."""
    return sfat(FiniteClass.of(rows), alpha)


def certificate(rows: Rows, alpha: Exact) -> dict[str, Any] | None:
    """Grow the tree a level at a time, taking at each node the first split that is deep enough."""
    if not rows:
        return None
    tree, parts = [], [rows]
    for depth in reversed(range(dimension(rows, alpha))):
        splits = [_first_split(part, Fraction(alpha), depth) for part in parts]
        tree += [(node.point, node.witness) for node, _ in splits]
        parts = [side for _, sides in splits for side in sides]
    return {"tree": tree, "leaves": [part[0] for part in parts]}


def _first_split(rows: Rows, alpha: Fraction, depth: int) -> tuple[Node, list[Rows]]:
    def sides(node: Node) -> list[Rows]:
        return [[h for h in rows if takes_edge(h, node, edge, alpha)] for edge in (-1, 1)]

    return next(
        (node, sides(node))
        for node in candidate_nodes(FiniteClass.of(rows), alpha)
        if all(dimension(side, alpha) >= depth for side in sides(node))
    )
