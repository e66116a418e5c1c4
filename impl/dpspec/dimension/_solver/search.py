"""The exact search: does a subclass shatter a tree of a given depth?"""

import itertools

import numpy as np

from dpspec._blas import one_thread

from .._matrix import Array
from .budget import Budget
from .cover import cover_cost, improve_cover
from .subclass import Bounds, Census, Subclass, Tree, floor_log2, undominated_cuts

_BYTES_PER_ENTRY = 300

_BELOW, _ABOVE = -1, 1
_REMEMBERED_SIDES = 64
_LEAST_DEPTH_TO_COVER = 4
# A cover is made once the search below a subclass has cost this many times as much as one would.
_PATIENCE = 2
# How many multiplications take as long as the search of one small subclass.
_PRODUCTS_PER_VISIT = 1_000_000
_MOST_ENTRIES = 1 << 22


class Memo:
    """Bounds by subclass. When it is full, it forgets those that were not used lately."""

    def __init__(self, most_bytes: float) -> None:
        self._most_bytes = most_bytes
        self._recent: dict[bytes, Bounds] = {}
        self._older: dict[bytes, Bounds] = {}
        self._recent_bytes = 0

    def __getitem__(self, subclass: Subclass) -> Bounds:
        members = subclass.members if subclass.cells is None else np.sort(subclass.members)
        key = members.tobytes()
        if (bounds := self._recent.get(key)) is None:
            bounds = self._older.get(key) or Bounds(0, floor_log2(len(members)))
            self._recent_bytes += len(key) + _BYTES_PER_ENTRY
            if 2 * self._recent_bytes > self._most_bytes:
                self._older, self._recent, self._recent_bytes = self._recent, {}, 0
            self._recent[key] = bounds
        return bounds


class SfatSearch:
    """Decides depths for the subclasses of one class at one scale."""

    def __init__(self, partners: Array, budget: Budget, memo: Memo, *, covers: bool) -> None:
        self._partners = partners
        self._budget = budget
        self._memo = memo
        self._covers = covers

    def tree(self, subclass: Subclass, depth: int) -> Tree:
        """Return a shattered tree at least `depth` >= 1 deep, or None if there is none."""
        if depth == 1:
            lows = subclass.ranks.min(axis=1)
            splits = self._partners[lows] <= subclass.ranks.max(axis=1)
            point = splits.argmax()
            return (int(lows[point]), None, None) if splits[point] else None
        known = self._memo[subclass]
        if known.lower < depth <= known.upper:
            if tree := self._find(subclass, depth):
                known.lower, known.tree = depth, tree
            else:
                known.upper = depth - 1
        return known.tree if depth <= known.lower else None

    def _find(self, subclass: Subclass, depth: int) -> Tree:
        self._budget.spend(subclass.cost)
        census = Census(subclass, self._partners)
        half = 1 << (depth - 1)
        point = int(census.balance.argmax())
        if census.balance[point] < half:
            return None
        if 2 * np.count_nonzero(census.balance) <= len(census.balance):
            subclass = subclass._replace(ranks=subclass.ranks[census.balance > 0])
            return self._find(subclass, depth)

        # The most balanced point usually works, so the dearer rules wait until it has failed.
        untried: Array = census.balance >= half
        failed: list[int] = []
        covered_at, attempt = self._budget.work, 0
        for tried in itertools.count():
            if tree := self._find_at(subclass, census, point, depth, failed):
                return tree
            untried[point] = False
            if tried == 0 and np.count_nonzero(untried) > 1:
                untried &= promising_points(census, depth, self._partners, self._budget)
            if untried.any() and self._cover_is_due(subclass, depth, covered_at, attempt):
                subclass = improve_cover(subclass, self._partners, attempt, self._budget)
                census = Census(subclass, self._partners)
                untried &= census.balance >= half
                covered_at, attempt, failed = self._budget.work, attempt + 1, []
            point = int((census.balance * untried).argmax())
            if not untried[point]:
                break
        return None

    def _cover_is_due(self, subclass: Subclass, depth: int, since: float, attempt: int) -> bool:
        if not self._covers or depth < _LEAST_DEPTH_TO_COVER:
            return False
        return self._budget.work - since > cover_cost(subclass) * (_PATIENCE << attempt)

    def _find_at(
        self, subclass: Subclass, census: Census, point: int, depth: int, failed: list[int]
    ) -> Tree:
        """Return a tree with its root at `point`.

        Raising a cut only adds members below it and removes members above it. So a side that fails
        rules out every cut further its way, and the cuts are bisected from the most balanced one.
        """
        row, partners, half = subclass.ranks[point], self._partners, 1 << (depth - 1)
        cut = census.balanced_cut(point)
        lowest, highest_partner = census.lows[point, half - 1], census.highs[point, half - 1]
        rest: Array | None = None
        for power in itertools.count():
            sides = {_BELOW: row <= cut, _ABOVE: row >= partners[cut]}
            trees = self._subtrees(subclass, sides, depth - 1, failed)
            if all(trees.values()):
                return cut, trees[_BELOW], trees[_ABOVE]
            if rest is None:
                if not self._covers and partners[lowest] == highest_partner:
                    break
                rest = undominated_cuts(row, partners)
                rest = rest[(rest >= lowest) & (partners[rest] <= highest_partner)]
            go_up = _BELOW in trees and not trees[_BELOW]
            rest = rest[rest > cut] if go_up else rest[partners[rest] < partners[cut]]
            if not len(rest):
                break
            step = min(2**power - 1, len(rest) // 2)
            cut = int(rest[step if go_up else -1 - step])
        return None

    def _subtrees(
        self, subclass: Subclass, sides: dict[int, Array], depth: int, failed: list[int]
    ) -> dict[int, Tree]:
        """Search the smaller side, and the other only if that one has a tree.

        `failed` holds the bit sets of sides that had none. Nor has any subset of one, which
        disposes of duplicate and dominated points.
        """
        trees: dict[int, Tree] = {}
        for edge in sorted(sides, key=lambda edge: np.count_nonzero(sides[edge])):
            bits = int.from_bytes(np.packbits(sides[edge]).tobytes())
            if any(bits & other == bits for other in failed):
                return {edge: None}
            trees[edge] = self.tree(subclass.side(sides[edge]), depth)
            if not trees[edge]:
                if len(failed) < _REMEMBERED_SIDES:
                    failed.append(bits)
                break
        return trees


def promising_points(census: Census, depth: int, partners: Array, budget: Budget) -> Array:
    """Return whether each point may be the root of a tree of this depth, which is at least 2.

    Two levels are counted at once, for every pair of cuts, by one product of matrices.
    Each side of the root must have a cut that leaves 2^(depth - 2) cells on either side. A cell is
    counted wherever one of its members might go, so a point that is ruled out is truly no root.
    """
    quarter = 1 << (depth - 2)
    promising: Array = census.balance >= 2 * quarter
    points, cuts = census.cuts(quarter, partners)
    cells = census.least.shape[1]
    products = 4 * len(cuts) ** 2 * cells
    too_large = len(cuts) * max(cells, 2 * len(cuts)) > _MOST_ENTRIES
    if too_large or products > _PRODUCTS_PER_VISIT * np.count_nonzero(promising):
        return promising
    budget.spend(40 + len(cuts) * (cells + len(cuts)) / 200)
    below = census.least[points] <= cuts[:, None]
    above = census.greatest[points] >= partners[cuts][:, None]
    # There are fewer than 2^24 cells here, so the counts are exact in single precision.
    sides = np.concatenate([below, above]).astype(np.float32)
    with one_thread():
        roomy = sides @ sides.T >= quarter
    splits = np.asarray((roomy[:, : len(cuts)] & roomy[:, len(cuts) :]).any(axis=1))
    is_root = np.zeros_like(promising)
    is_root[points[splits[: len(cuts)] & splits[len(cuts) :]]] = True
    return np.asarray(promising & is_root)
