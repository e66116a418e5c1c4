"""The fat-shattering dimension: one cut for each level, the same on every path."""

from collections.abc import Iterator

import numpy as np

from .._matrix import Array
from .budget import Budget
from .subclass import Bounds, Subclass, floor_log2, from_levels, undominated_cuts


def narrow_fat(whole: Subclass, partners: Array, budget: Budget) -> Iterator[Bounds]:
    """Yield ever closer bounds on the fat-shattering dimension until they meet."""
    points, size = whole.ranks.shape
    bounds = Bounds(0, min(points, floor_log2(size)))
    yield bounds
    while bounds.lower < bounds.upper:
        search = _FatSearch(partners, budget)
        cuts = search.cuts(whole.ranks, np.zeros(size, np.int64), bounds.lower + 1)
        if cuts is None:
            bounds.upper = bounds.lower
        else:
            bounds.lower = len(cuts)
            bounds.tree = from_levels([[cut] * 2**level for level, cut in enumerate(cuts)])
        yield bounds


class _FatSearch:
    """The cuts chosen so far sort the members into groups, one for each pattern of signs."""

    def __init__(self, partners: Array, budget: Budget) -> None:
        self._partners = partners
        self._budget = budget

    def cuts(self, ranks: Array, groups: Array, count: int) -> list[int] | None:
        """Return `count` cuts, at different points, that every group shatters, if there are any."""
        self._budget.spend(60 + ranks.size / 50)
        lowest, highest_partner, balance = self._room(ranks, groups, 1 << (count - 1))
        # The order of the cuts is free, so each must be able to come next.
        points = (self._partners[lowest] <= highest_partner).nonzero()[0]
        if len(points) < count:
            return None
        if count == 1:
            return [int(lowest[points[0]])]
        points = points[(-balance[points]).argsort(kind="stable")]
        for place, point in enumerate(points[: len(points) - count + 1]):
            row, later = ranks[point], ranks[points[place + 1 :]]
            cuts = undominated_cuts(row, self._partners)
            cuts = cuts[(cuts >= lowest[point]) & (self._partners[cuts] <= highest_partner[point])]
            if count == 2 and len(cuts) > 2:
                cuts = cuts[self._leave_a_last_cut(row, later, groups, cuts)]
            from_the_middle = np.abs(np.arange(len(cuts)) - len(cuts) // 2).argsort(kind="stable")
            for cut in cuts[from_the_middle].tolist():
                above = row >= self._partners[cut]
                kept = above | (row <= cut)
                if rest := self.cuts(later[:, kept], (2 * groups + above)[kept], count - 1):
                    return [cut, *rest]
        return None

    def _room(self, ranks: Array, groups: Array, need: int) -> tuple[Array, Array, Array]:
        """Return, by point, the least cut and the greatest partner with `need` of each group on
        their side, and a guess at how evenly the point splits the groups."""
        sizes = np.bincount(groups)
        ends = sizes.cumsum()
        stride = len(self._partners)
        in_order = np.sort(ranks + groups * stride) - np.sort(groups) * stride
        lowest = in_order[:, ends - sizes + need - 1].max(axis=1)
        highest_partner = in_order[:, ends - need].min(axis=1)
        below = (ranks <= lowest[:, None]).sum(axis=1)
        above = (ranks >= highest_partner[:, None]).sum(axis=1)
        return lowest, highest_partner, np.minimum(below, above)

    def _leave_a_last_cut(self, row: Array, later: Array, groups: Array, cuts: Array) -> Array:
        """Return whether, after each of `cuts`, one cut at a later point splits every group.

        Along a group in the order of `row`, running extremes give every side's range at once.
        """
        self._budget.spend(100 + later.size / 20)
        stride = len(self._partners)
        keys = row + groups * stride
        order = keys.argsort()
        keys, shift, later = keys[order], groups[order] * stride, later[:, order]
        group_starts = np.unique(shift)[:, None]
        last_below = keys.searchsorted(group_starts + cuts, side="right") - 1
        first_above = keys.searchsorted(group_starts + self._partners[cuts])
        # The shifts make the running extremes start afresh in each group.
        up, down = later + shift, later - shift
        greatest_below = (np.maximum.accumulate(up, axis=1) - shift)[:, last_below]
        least_below = (np.minimum.accumulate(down, axis=1) + shift)[:, last_below]
        greatest_above = (_from_the_end(np.maximum, down) + shift)[:, first_above]
        least_above = (_from_the_end(np.minimum, up) - shift)[:, first_above]
        lowest = np.maximum(least_below, least_above).max(axis=1)
        highest_partner = np.minimum(greatest_below, greatest_above).min(axis=1)
        return np.asarray((self._partners[lowest] <= highest_partner).any(axis=0))


def _from_the_end(extreme: np.ufunc, table: Array) -> Array:
    return extreme.accumulate(table[:, ::-1], axis=1)[:, ::-1]
