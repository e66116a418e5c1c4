"""A first tree, grown level by level from the most balanced cuts."""

from collections.abc import Iterator

import numpy as np

from .._matrix import Array
from .budget import Budget
from .subclass import Census, Subclass, Tree

_SAMPLE = 2000


def greedy_trees(whole: Subclass, partners: Array, budget: Budget) -> Iterator[Tree]:
    """Yield shattered trees of depth 1, 2, ..., until some leaf cannot be split."""
    leaves = [whole.ranks]
    levels: list[list[int]] = []
    while all(ranks.shape[1] > 1 for ranks in leaves):
        cuts, children = [], []
        while leaves:
            ranks = leaves.pop()
            budget.spend(40 + ranks.size / 100)
            # A sample shows a large leaf's balance well enough.
            sample = ranks[:, :: 1 + ranks.shape[1] // _SAMPLE]
            census = Census(Subclass(whole.members[:0], sample), partners)
            point = int(census.balance.argmax())
            if not census.balance[point]:
                return
            cut, row = census.balanced_cut(point), ranks[point]
            if 2 * np.count_nonzero(census.balance) < len(ranks) and sample.shape == ranks.shape:
                ranks = ranks[census.balance > 0]
            cuts.append(cut)
            children += [
                ranks.compress(side, axis=1) for side in (row <= cut, row >= partners[cut])
            ]
        leaves = children[::-1]
        levels.append(cuts)
        yield from_levels(levels)


def from_levels(levels: list[list[int]]) -> Tree:
    """Return the complete tree with these cuts on its levels, from the root down."""
    trees: list[Tree] = [None] * (1 << len(levels))
    for cuts in reversed(levels):
        trees = list(zip(cuts, trees[::2], trees[1::2], strict=True))
    return trees[0]
