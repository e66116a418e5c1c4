"""Covers by cells narrower than α, found by greedy colouring."""

import numpy as np

from .._matrix import Array
from .budget import Budget
from .subclass import Subclass

# Colouring takes a bit for each pair of members, so larger subclasses are covered in blocks.
_BLOCK = 4096


def cover_cost(subclass: Subclass) -> float:
    """Return the work of `improve_cover`."""
    points, size = len(subclass.ranks), len(subclass.members)
    return 100 + 30 * points + size * (1 + min(size, _BLOCK) * (points + 10) / 40_000)


def improve_cover(subclass: Subclass, partners: Array, attempt: int, budget: Budget) -> Subclass:
    """Return the subclass with a cover that has no more cells than its own.

    Members are coloured greedily, cell after cell of the old cover, which cannot need more
    colours than that cover had. Each attempt takes the old cells in another order.
    """
    order = _order(subclass, attempt)
    ranks = subclass.ranks.take(order, axis=1)
    cells = np.empty(len(order), np.int32)
    for start in range(0, len(order), _BLOCK):
        block = ranks[:, start : start + _BLOCK]
        budget.spend(cover_cost(subclass) * block.size / ranks.size)
        cells[start : start + _BLOCK] = start + np.array(
            _colour(_closeness(block, partners, budget))
        )
    together = cells.argsort(kind="stable")
    covered = Subclass(
        subclass.members[order[together]], ranks.take(together, axis=1), cells[together]
    )
    # An old cell may straddle two blocks, so the new cover can be the worse one.
    better = covered.cell_count <= subclass.cell_count and covered.cell_count < len(order)
    return covered if better else subclass


def _order(subclass: Subclass, attempt: int) -> Array:
    if subclass.cells is None:
        return np.arange(len(subclass.members))
    if attempt % 2:
        return np.arange(len(subclass.members))[::-1]
    # Sweep along one point, so that each cell is followed by cells that it might absorb.
    least, _ = subclass.extents()
    _, cells = np.unique(subclass.cells, return_inverse=True)
    point = attempt // 2 * 7919 % len(least)
    return np.asarray(least[point][cells].argsort(kind="stable"))


def _closeness(ranks: Array, partners: Array, budget: Budget) -> list[int]:
    """Return for each member the bit set of those that no cut separates from it."""
    size = ranks.shape[1]
    width = (size + 63) // 64 * 8
    members = np.arange(size)
    byte, bit = members >> 3, (128 >> (members & 7)).astype(np.uint8)
    close = np.full((size, width // 8), ~np.uint64(0))
    for row in ranks:
        budget.spend(0)
        values, places = np.unique(row, return_inverse=True)
        # first[j] holds the members with one of the j least values, so a range is a difference.
        having = np.zeros((len(values) + 1, width), np.uint8)
        np.bitwise_or.at(having, (places + 1, byte), bit)
        first = np.bitwise_or.accumulate(having.view(np.uint64))
        reach = partners[values]
        near = first[values.searchsorted(reach)] ^ first[reach.searchsorted(values, side="right")]
        close &= near[places]
    data = close.tobytes()
    padding = 8 * width - size
    return [int.from_bytes(data[at : at + width]) >> padding for at in range(0, len(data), width)]


def _colour(close: list[int]) -> list[int]:
    """Return a cell number for each member. Member 0 is the highest bit."""
    size = len(close)
    cells, cell, left = [0] * size, 0, (1 << size) - 1
    while left:
        fitting = left
        while fitting:
            length = fitting.bit_length()
            cells[size - length] = cell
            left ^= 1 << (length - 1)
            fitting &= close[size - length] & left
        cell += 1
    return cells
