"""Splitting a class that is a product, over whose factors sfat adds up."""

import math

import numpy as np

from dpspec._blas import one_thread

from .._matrix import Array
from .budget import Budget
from .subclass import Subclass, Tree

_MOST_POINTS = 1024


def factors(whole: Subclass, budget: Budget) -> list[Subclass]:
    """Return classes on disjoint domains whose product is `whole`. It may be the only one.

    Points in different factors are independent under the uniform law on the members, so
    correlation suggests the groups. A count then proves it: a class always lies in the product of
    its projections, and equals it if the two are of one size.
    """
    points, size = whole.ranks.shape
    if not 1 < points <= _MOST_POINTS:
        return [whole]
    found: list[Subclass] = []
    rest, rest_size = np.ones(points, bool), size
    for group in _correlated_groups(whole.ranks)[:-1]:
        budget.spend(4 * whole.cost)
        factor = Subclass.distinct(whole.ranks[group])
        if rest_size % len(factor.members) == 0:
            others = Subclass.distinct(whole.ranks[rest & ~group])
            if len(factor.members) * len(others.members) == rest_size:
                found.append(factor)
                rest, rest_size = rest & ~group, len(others.members)
    return [*found, Subclass.distinct(whole.ranks[rest])] if found else [whole]


def _correlated_groups(ranks: Array) -> list[Array]:
    # Scrambling the ranks turns most kinds of dependence into correlation.
    scrambled = np.sin(np.arange(ranks.max() + 1) * math.e * 1000)[ranks]
    scrambled -= scrambled.mean(axis=1, keepdims=True)
    with one_thread():
        correlated = np.abs(scrambled @ scrambled.T) > 1e-12 * ranks.shape[1]
    linked = correlated | np.eye(len(ranks), dtype=bool)
    groups, left = [], np.ones(len(ranks), bool)
    while left.any():
        group = linked[left.argmax()]
        while not np.array_equal(grown := linked[group].any(axis=0), group):
            group = grown
        groups.append(group)
        left &= ~group
    return groups


def graft(top: Tree, depth: int, bottom: Tree) -> Tree:
    """Return the first `depth` levels of `top`, with `bottom` at each of its leaves."""
    if depth == 0 or top is None:
        return bottom
    cut, below, above = top
    return cut, graft(below, depth - 1, bottom), graft(above, depth - 1, bottom)
