"""Bounds on ln P(cell) / Q(cell), where the sums are independent and the faces form a forest.

A tree's probability is a nest of one-dimensional integrals. Each integrand is log-concave
(Prékopa, 1973). So between two points its logarithm lies above the chord, and exceeds it by at
most a quarter of the width times the fall in its slope. Sums that lie more than `_REACH` scales
beyond every centre and bound are left out.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from dpspec.trace._core.accounting.costs import Floats
from dpspec.trace._core.accounting.distributions import Distribution
from dpspec.trace._core.accounting.pairs import log_sum

Bounds = tuple[float, float]

_REACH = 50
# The distance between points near a centre, in scales. The error falls with its square.
SPACINGS = (0.06, 0.015, 0.004, 0.001)
_MAX_LATTICE_POINTS = 500_000


@attrs.frozen(cache_hash=True)
class Node:
    """One sum, with its law on each dataset, that lies between `low` and `high`.

    It is below its parent on `side` -1, and above on side 1. Its numbers are shifted to make that
    comparison one with no offset.
    """

    laws: tuple[Distribution, Distribution]
    low: float
    high: float
    side: int = 0
    children: tuple["Node", ...] = ()

    def nodes(self) -> Iterator["Node"]:
        yield self
        for child in dict.fromkeys(self.children):
            yield from child.nodes()

    def limits(self, dataset: int) -> Bounds:
        least, most = self.laws[dataset].support
        return max(self.low, least), min(self.high, most)


@np.errstate(all="ignore")
def loss_bounds(trees: Sequence[Node], spacing: float) -> Bounds:
    """Return bounds on |ln P(cell) / Q(cell)|. A cell that neither dataset can reach has none."""
    (p_low, p_high), (q_low, q_high) = (
        np.sum([_log_chance(tree, dataset, spacing) for tree in trees], axis=0)
        for dataset in (0, 1)
    )
    if p_high == q_high == -math.inf:
        return 0.0, 0.0
    forward, backward = (sum(shift_cost(tree, dataset) for tree in trees) for dataset in (0, 1))
    most = max(np.fmin(p_high - q_low, forward), np.fmin(q_high - p_low, backward), 0.0)
    least = np.nanmax([p_low - q_high, q_low - p_high, 0.0])
    return float(min(least, most)), float(most)


def shift_cost(tree: Node, dataset: int) -> float:
    """Return the least cost of a shift that keeps the cell inside itself, as textbook proofs do.

    It bounds the log-ratio of this dataset to the other, and is exact where a claim is tight.
    """
    moves = [n.laws[1 - dataset].centre - n.laws[dataset].centre for n in tree.nodes()]
    shifts = np.unique([0.0, *moves])

    def cost(node: Node) -> Floats:
        law = node.laws[dataset]
        extra = (shifts - (node.laws[1 - dataset].centre - law.centre)) * law.sign / law.scale
        is_barred = (shifts > 0) * (node.high < math.inf) | (shifts < 0) * (node.low > -math.inf)
        is_barred |= (extra < 0) * (not law.family.endswith("laplace"))
        total = np.where(is_barred, math.inf, np.abs(extra))
        for child, count in Counter(node.children).items():
            order = slice(None, None, -child.side)
            total += count * np.minimum.accumulate(cost(child)[order])[order]
        return total

    return float(cost(tree).min())


def _log_chance(tree: Node, dataset: int, spacing: float) -> Bounds:
    law, (low, high) = tree.laws[dataset], tree.limits(dataset)
    nodes = list(tree.nodes())
    scales = [node.laws[dataset].scale for node in nodes]
    anchors = np.unique([(n.laws[dataset].centre, *n.limits(dataset)) for n in nodes])
    anchors, reach = anchors[np.isfinite(anchors)], _REACH * max(scales)
    # A face is placed to one step of the grid, so a sum between the steps may be on either side.
    if law.grid and not law.is_on_grid(anchors):
        return -math.inf, 0.0
    if not tree.children:
        return (exact := float(law.log_between(low, high))), exact
    if law.grid:
        margin = math.ceil(reach / law.grid) * law.grid
        if anchors[-1] - anchors[0] + 2 * margin > _MAX_LATTICE_POINTS * law.grid:
            return -math.inf, 0.0
        points = np.arange(anchors[0] - margin, anchors[-1] + margin, law.grid)
        return (exact := log_sum(_masses(tree, dataset, points))), exact
    points = _points(anchors, min(scales), reach, spacing)
    lower, upper = _integrals(_integrand(tree, dataset, points), points)
    return log_sum(lower), log_sum(upper)


def _masses(node: Node, dataset: int, points: Floats) -> Floats:
    """Return the log-chance of each point of a lattice, with all that hangs from the node."""
    slack = node.laws[dataset].grid / 2  # A point on a bound may be rounded to beyond it.
    is_allowed = (node.low - slack <= points) & (points <= node.high + slack)
    logs = np.where(is_allowed, node.laws[dataset].log_density(points), -math.inf)
    for child, count in Counter(node.children).items():
        logs += count * _running_total(_masses(child, dataset, points), child.side)
    return logs


def _running_total(logs: Floats, side: int) -> Floats:
    """Add up the terms below each one on side -1, and those above on side 1."""
    return np.logaddexp.accumulate(logs[::-side])[::-side]


def _points(anchors: Floats, scale: float, reach: float, spacing: float) -> Floats:
    """Return points that include the anchors, and spread out with the distance from them."""
    halves = np.concatenate([[reach], np.diff(anchors) / 2, [reach]])
    distances = scale * np.sinh(np.arange(0, math.asinh(halves.max() / scale) + spacing, spacing))
    counts = np.searchsorted(distances, halves)
    below = (at - distances[:count] for at, count in zip(anchors, counts, strict=False))
    above = (at + distances[:count] for at, count in zip(anchors, counts[1:], strict=True))
    return np.unique(np.concatenate([*below, *above]))


class _Lines(NamedTuple):
    """Lines below and above a logarithm on each segment, as rows of their left and right ends."""

    lower: Floats
    upper: Floats


def _ends(values: Floats) -> Floats:
    return np.array([values[:-1], values[1:]])


def _enclosed(lower: Floats, upper: Floats, bends: Floats | float, points: Floats) -> _Lines:
    """Enclose a concave function that is monotone on each segment, from bounds at the points."""
    ends = _ends(upper)
    raised, level = ends + np.maximum(bends, 0.0) * np.diff(points) / 4, ends.max(axis=0)
    is_closer = (raised.sum(axis=0) <= 2 * level) & (ends.min(axis=0) > -math.inf)
    return _Lines(_ends(lower), np.where(is_closer, raised, level))


def _integrand(node: Node, dataset: int, points: Floats) -> _Lines:
    """Enclose the node's density times the chance that all its children lie on their sides."""
    law, (low, high) = node.laws[dataset], node.limits(dataset)
    logs = law.log_density(points)
    lower, upper = _enclosed(logs, logs, law.bends(points), points)
    for child, count in Counter(node.children).items():
        chance = _chance_beside(child, dataset, points)
        lower, upper = lower + count * chance.lower, upper + count * chance.upper
    is_outside = (points[:-1] < low) | (points[1:] > high)
    return _Lines(np.where(is_outside, -math.inf, lower), np.where(is_outside, -math.inf, upper))


def _chance_beside(node: Node, dataset: int, points: Floats) -> _Lines:
    """Enclose the chance that a node, with its subtree, lies on its side of each point."""
    lines, side = _integrand(node, dataset, points), node.side
    if node.children or node.low > -math.inf or node.high < math.inf:
        lower, upper = (
            np.insert(_running_total(each, side), 0 if side < 0 else len(each), -math.inf)
            for each in _integrals(lines, points)
        )
    else:
        lower = upper = node.laws[dataset].log_tail(points, side)
    # The slope of ln ∫ f is f / ∫ f, which is steepest at the end where the integral is least.
    least, most = (0, 1) if side < 0 else (1, 0)
    steepest = np.exp(lines.upper[least] - _ends(lower)[least])
    flattest = np.exp(lines.lower[most] - _ends(upper)[most])
    return _enclosed(lower, upper, steepest - flattest, points)


def _integrals(lines: _Lines, points: Floats) -> list[Floats]:
    """Return the logarithm of each segment's integral, from below and from above."""
    integrals = []
    for left, right in lines:
        fall = np.nan_to_num(np.abs(left - right), nan=0.0, posinf=math.inf)
        mean = np.where(fall > 0, -np.expm1(-fall) / fall, 1.0)
        integrals.append(np.maximum(left, right) + np.log(mean * np.diff(points)))
    return integrals
