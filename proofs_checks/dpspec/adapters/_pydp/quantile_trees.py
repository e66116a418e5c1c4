"""PyDP's quantile trees. The quantiles are computed from noisy counts, one for each node.

So a call costs no more than noise on all the counts, which are read from the tree's summary. That
needs the same range, shape and quantiles on both sides.
"""

import math
from functools import partial
from random import Random
from typing import Any

import attrs
import numpy as np

from dpspec.trace._core.following.paths import Placement
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.steps import Measured, Mismatch, NoisySum
from dpspec.trace._core.kinds import Family

from .steps import NativeCalls, take_step
from .summaries import fields, summary_of

# The numbers of the summary's fields, and of those of one node.
_NODES, _LOWER, _UPPER = 1, 5, 6
_INDEX, _COUNT = 1, 2
_POINTS = 2**52


@attrs.frozen(eq=False)
class _NoisyTree:
    """`counts` has the nodes that are not empty. `terms` are all else that the result needs."""

    family: Family
    scale: float
    counts: dict[int, int]
    bounds: tuple[float, float]
    ranks: list[float]
    terms: str

    def against(self, recorded: "_NoisyTree", result: Any) -> Measured:
        if self.terms != recorded.terms:
            raise Mismatch("scale-differs", f"{recorded.terms} against {self.terms}")
        nodes = sorted(self.counts.keys() | recorded.counts.keys())
        return self._on(nodes).against(recorded._on(nodes), result)

    def _on(self, nodes: list[int]) -> NoisySum:
        counts = np.array([self.counts.get(node, 0) for node in nodes], dtype=float)
        return NoisySum(self.family, counts, np.asarray(self.scale))

    def placed(self, result: Any, placement: Placement, random: Random) -> Any:
        lower, upper = self.bounds
        wanted = upper if placement.side > 0 else lower
        if placement.target is not None:
            wanted = min(max(placement.target + placement.side * random.random(), lower), upper)
        moved = [float(wanted)] * len(result)
        if placement.is_scattered:
            moved = [random.choice((lower, float(wanted), upper)) for _ in result]
        return _in_order(moved, self.ranks)


def _in_order(points: list[float], ranks: list[float]) -> list[float]:
    """The noisy counts can give any points that rise with the ranks, however far apart."""
    by_rank = dict(zip(sorted(r for r in ranks if 0 <= r <= 1), sorted(points), strict=False))
    return [by_rank.get(rank, math.nan) for rank in ranks]


def _compute_quantiles(
    native: Any,
    run: Run,
    real: Any,
    tree: Any,
    epsilon: float,
    delta: float,
    max_partitions_contributed: int,
    max_contributions_per_partition: int,
    quantiles: Any,
    noise_type: str = "laplace",
) -> Any:
    limits = max_partitions_contributed, max_contributions_per_partition
    real(tree, epsilon, delta, *limits, quantiles, noise_type)
    held, ranks = summary_of(tree), list(map(float, quantiles))
    nodes, per_node = int(limits[0]) * tree.height, int(limits[1])
    family: Family = "laplace" if noise_type == "laplace" else "gaussian"
    scale = nodes * per_node / float(epsilon)
    if family == "gaussian":
        scale = native._mechanisms.GaussianMechanism(epsilon, delta, nodes**0.5 * per_node).std
    counts = {sum(node[_INDEX]): sum(node[_COUNT]) for node in map(fields, held[_NODES])}
    [lower], [upper] = held[_LOWER], held[_UPPER]
    terms = (
        f"quantiles {ranks} of [{lower!r}, {upper!r}], from a tree of height {tree.height} with "
        f"{tree.branching_factor} branches"
    )

    def rising(uniform: float) -> list[float]:
        # A generator made from this number would be taken for one with a fixed seed.
        points = [hash((uniform, at)) % _POINTS / _POINTS for at in range(len(ranks))]
        return _in_order([lower * (1 - point) + upper * point for point in points], ranks)

    given = _NoisyTree(family, scale, counts, (lower, upper), ranks, terms)
    return take_step(run, "compute_quantiles", given, rising)


def follow(calls: NativeCalls, native: Any) -> None:
    tree = native._algorithms.QuantileTree
    calls.follow(tree, "compute_quantiles", partial(_compute_quantiles, native))
