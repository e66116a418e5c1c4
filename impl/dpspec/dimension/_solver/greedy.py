"""A first tree, grown level by level from the most balanced cuts."""

from collections.abc import Iterator

from .._matrix import Array
from .budget import Budget
from .subclass import Census, Subclass, Tree


def greedy_trees(whole: Subclass, partners: Array, budget: Budget) -> Iterator[Tree]:
    """Yield shattered trees of depth 1, 2, ..., until some leaf cannot be split."""
    leaves = [whole.ranks]
    levels: list[list[int]] = []
    while all(ranks.shape[1] > 1 for ranks in leaves):
        cuts, children = [], []
        while leaves:
            leaf = Subclass(whole.members[:0], leaves.pop())
            budget.spend(leaf.cost)
            census = Census(leaf, partners)
            point = int(census.balance.argmax())
            if not census.balance[point]:
                return
            cut, row = census.balanced_cut(point), leaf.ranks[point]
            ranks = leaf.ranks if census.balance.all() else leaf.ranks[census.balance > 0]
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
