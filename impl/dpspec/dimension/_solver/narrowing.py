"""Narrowing the bounds on sfat from both sides, so that stopping at any time leaves good ones."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from .._matrix import Array
from .budget import Budget, TurnOver
from .cover import cover_cost, improve_cover
from .products import factors, graft
from .search import Memo, SfatSearch
from .subclass import Bounds, Census, Subclass, Tree, floor_log2, from_levels

_FIRST_TURN = 4000
_GREEDY_SAMPLE = 2000


def narrow(
    whole: Subclass, partners: Array, budget: Budget, *, goal: int | None = None
) -> Iterator[Bounds]:
    """Yield ever closer bounds until they meet, or until they settle whether sfat >= `goal`."""
    bounds = Bounds(0, floor_log2(len(whole.members)))
    steps = _steps(whole, partners, budget, bounds, goal, budget.memo_bytes)
    yield bounds
    while not _settled(bounds, goal):
        next(steps)
        yield bounds


def _settled(bounds: Bounds, goal: int | None) -> bool:
    return bounds.lower == bounds.upper if goal is None else not bounds.lower < goal <= bounds.upper


def _steps(
    whole: Subclass, partners: Array, budget: Budget, bounds: Bounds, goal: int | None, room: float
) -> Iterator[None]:
    """Improve `bounds` in place, pausing after each step. It is not resumed once they meet."""
    for tree in greedy_trees(whole, partners, budget):
        bounds.lower, bounds.tree = bounds.lower + 1, tree
        yield
    covers = _has_close_values(whole, partners)
    search = SfatSearch(partners, budget, Memo(room), covers=covers)
    attempt, may_be_product = 0, True
    for turn in (_FIRST_TURN * 2**power for power in itertools.count()):
        if may_be_product and turn > max(_FIRST_TURN, 4 * whole.cost):
            may_be_product = False
            if len(parts := factors(whole, budget)) > 1:
                yield from _steps_on_product(parts, partners, budget, bounds, room)
        if covers and 2 * turn > cover_cost(whole):
            whole = improve_cover(whole, partners, attempt, budget)
            attempt += 1
            bounds.upper = min(bounds.upper, floor_log2(whole.cell_count))
            yield
        while _decide(search, whole, goal or bounds.lower + 1, bounds, budget, turn):
            yield
        while (
            goal is None
            and bounds.upper > bounds.lower + 1
            and _decide(search, whole, bounds.upper, bounds, budget, turn / 3)
        ):
            yield
        yield


def _decide(
    search: SfatSearch, whole: Subclass, depth: int, bounds: Bounds, budget: Budget, turn: float
) -> bool:
    """Return whether this much work was enough to put `depth` on one side of the bounds."""
    budget.turn_ends = budget.work + turn
    try:
        tree = search.tree(whole, depth)
    except TurnOver:
        return False
    finally:
        budget.turn_ends = math.inf
    if tree:
        bounds.lower, bounds.tree = depth, tree
    else:
        bounds.upper = depth - 1
    return True


def _steps_on_product(
    parts: list[Subclass], partners: Array, budget: Budget, bounds: Bounds, room: float
) -> Iterator[None]:
    each = [Bounds(0, floor_log2(len(part.members))) for part in parts]
    steps = [
        _steps(part, partners, budget, known, None, room / len(parts))
        for part, known in zip(parts, each, strict=True)
    ]
    while True:
        for known, step in zip(each, steps, strict=True):
            if known.lower < known.upper:
                next(step)
        bounds.upper = min(bounds.upper, sum(known.upper for known in each))
        if (lower := sum(known.lower for known in each)) > bounds.lower:
            tree: Tree = None
            for known in each:
                tree = graft(known.tree, known.lower, tree)
            bounds.lower, bounds.tree = lower, tree
        yield


def _has_close_values(whole: Subclass, partners: Array) -> bool:
    """Return whether some point takes two values closer than α. If not, no cover can help."""
    return bool(np.any(partners[whole.ranks] > whole.ranks + 1))


def greedy_trees(whole: Subclass, partners: Array, budget: Budget) -> Iterator[Tree]:
    """Yield shattered trees of depth 1, 2, ..., from the most balanced cuts, while leaves split."""
    leaves = [whole.ranks]
    levels: list[list[int]] = []
    while all(ranks.shape[1] > 1 for ranks in leaves):
        cuts, children = [], []
        while leaves:
            ranks = leaves.pop()
            budget.spend(40 + ranks.size / 100)
            # A sample shows a large leaf's balance well enough.
            sample = ranks[:, :: 1 + ranks.shape[1] // _GREEDY_SAMPLE]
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
