"""Subclasses as the search holds them, and what counting alone says about their cuts.

A *cut* is a rank `low`. It sends the members with a rank of at most `low` at that point below, and
those with at least partners[low] above. Any node (x, s) does no better than some cut.

A *cell* is a set of members that no cut separates. Two leaves of a shattered tree are separated at
some node, so a tree of depth d needs 2^d cells of any cover.
"""

from typing import NamedTuple, TypeAlias

import attrs
import numpy as np

from .._matrix import Array

Tree: TypeAlias = "tuple[int, Tree, Tree] | None"
"""A leaf, or a cut with the trees below and above it. Its depth is that of its shallowest leaf."""


@attrs.define
class Bounds:
    """lower <= sfat <= upper for some class, with a tree of depth `lower`."""

    lower: int
    upper: int
    tree: Tree = None


class Subclass(NamedTuple):
    """Some members, with their ranks at the points that still matter: ranks[point, member].

    With a cover, `cells` numbers each member's cell, and a cell's members stand together.
    """

    members: Array
    ranks: Array
    cells: Array | None = None

    @classmethod
    def distinct(cls, ranks: Array) -> "Subclass":
        """Return the subclass with these columns, in lexicographic order and without repeats."""
        if not len(ranks):
            return cls(np.zeros(1, np.int32), ranks[:, :1])
        rows = np.ascontiguousarray(ranks.T, dtype=">u4").view(f"S{4 * len(ranks)}").ravel()
        order = rows.argsort()
        rows = rows[order]
        kept = np.concatenate([order[:1], order[1:][rows[1:] != rows[:-1]]])
        return cls(np.arange(len(kept), dtype=np.int32), ranks.take(kept, axis=1))

    def side(self, chosen: Array) -> "Subclass":
        """Return the members where `chosen` is true."""
        places = chosen.nonzero()[0]
        cells = None if self.cells is None else self.cells[places]
        return Subclass(self.members[places], self.ranks.take(places, axis=1), cells)

    def extents(self) -> tuple[Array, Array]:
        """Return each cell's least and greatest rank at each point; a lone member is a cell."""
        if self.cells is None:
            return self.ranks, self.ranks
        starts = np.concatenate([[True], self.cells[1:] != self.cells[:-1]]).nonzero()[0]
        return (
            np.minimum.reduceat(self.ranks, starts, axis=1),
            np.maximum.reduceat(self.ranks, starts, axis=1),
        )

    @property
    def cell_count(self) -> int:
        """The number of cells."""
        if self.cells is None:
            return len(self.members)
        return 1 + int(np.count_nonzero(self.cells[1:] != self.cells[:-1]))

    @property
    def cost(self) -> float:
        """The work of taking a census."""
        return 40 + self.ranks.size / 100


class Census:
    """How many cells the cuts of a subclass leave on each side.

    At point x, lows[x, j] is the least cut with j + 1 cells below it, and highs[x, j] is the
    greatest partner with j + 1 cells above it. balance[x] is the most that the smaller side gets.
    """

    def __init__(self, subclass: Subclass, partners: Array) -> None:
        self.least, self.greatest = subclass.extents()
        self.lows = np.sort(self.least)
        self.highs = (self.lows if subclass.cells is None else np.sort(self.greatest))[:, ::-1]
        half = self.lows.shape[1] // 2
        fits = partners.take(self.lows[:, :half]) <= self.highs[:, :half]
        self.balance: Array = fits.sum(axis=1)

    def balanced_cut(self, point: int) -> int:
        """Return the cut at `point` that gives its smaller side the most cells."""
        return int(self.lows[point, self.balance[point] - 1])

    def cuts(self, need: int, partners: Array) -> tuple[Array, Array]:
        """Return the points and the undominated cuts that have `need` cells on each side.

        Of two cuts with one partner, the higher has the same cells above it and more below.
        """
        lows = self.lows[:, need - 1 :]
        reach = partners.take(lows)
        useful = reach <= self.highs[:, need - 1, None]
        useful[:, :-1] &= reach[:, :-1] != reach[:, 1:]
        return useful.nonzero()[0], lows[useful]


def undominated_cuts(row: Array, partners: Array) -> Array:
    """Return, of the cuts at one point that send the same members above, only the highest."""
    values = np.sort(row)
    first_above = values.searchsorted(partners[values])
    return np.asarray(values[:-1][first_above[:-1] != first_above[1:]])


def without_idle_points(ranks: Array, partners: Array) -> Array:
    """Return the rows of `ranks` at which some cut separates two members."""
    return np.asarray(ranks[partners[ranks.min(axis=1)] <= ranks.max(axis=1)])


def floor_log2(count: int) -> int:
    """Return the greatest depth of a complete binary tree with at most `count` leaves."""
    return count.bit_length() - 1


def from_levels(levels: list[list[int]]) -> Tree:
    """Return the complete tree with these cuts on its levels, from the root down."""
    trees: list[Tree] = [None] * (1 << len(levels))
    for cuts in reversed(levels):
        trees = list(zip(cuts, trees[::2], trees[1::2], strict=True))
    return trees[0]
