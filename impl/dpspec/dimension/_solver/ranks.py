"""Values replaced by their ranks, so that the search compares only small integers."""

import math
from collections.abc import Iterator
from fractions import Fraction

import attrs
import numpy as np

from dpspec.definitions._numbers import Exact, exact

from .._matrix import MACHINE_LIMIT, Array, Matrix
from .budget import Budget

_ENTRIES_PER_BLOCK = 1 << 16
# A rank takes 4 bytes and its key 8; the search holds a few copies of the ranks at a time.
_BYTES_PER_ENTRY = 40
_SHARE_OF_TIME = 0.4


@attrs.frozen(eq=False)
class _Block:
    """The distinct values at some neighbouring points, as increasing keys.

    Keys at one point differ as the numerators do, by at most `span`. Each point is shifted more
    than span + 1 past the one before, so that one array operation serves them all.
    """

    keys: Array
    span: Exact


@attrs.frozen(eq=False)
class Ranks:
    """The distinct pairs (point, value), numbered in increasing order.

    table[x, i] is the rank of row i's value at point x. When the budget is too small for every
    point, the table holds only the first few.
    """

    matrix: Matrix
    table: Array
    _blocks: list[_Block]

    @classmethod
    def of(cls, matrix: Matrix, budget: Budget) -> "Ranks":
        """Rank the values of a nonempty matrix, leaving most of the budget to the search."""
        affordable = int(
            min(
                matrix.points, (budget.bytes - budget.memo_bytes) / (_BYTES_PER_ENTRY * len(matrix))
            )
        )
        reserve = budget.seconds_left * (1 - _SHARE_OF_TIME)
        tables: list[Array] = [np.empty((0, len(matrix)), np.int32)]
        blocks, count = [], 0
        for shifted, span in _shifted_blocks(matrix.numerators[:, :affordable]):
            if budget.seconds_left < reserve:
                break
            keys, places = _distinct(shifted.ravel())
            blocks.append(_Block(keys, span))
            tables.append((places + count).astype(np.int32).reshape(shifted.shape))
            count += len(keys)
        return cls(matrix, np.concatenate(tables), blocks)

    @property
    def complete(self) -> bool:
        """Whether every point is in the table."""
        return len(self.table) == self.matrix.points

    def partners(self, alpha: Fraction) -> Array:
        """Return, for each rank, the least rank at its point whose value is α or more higher.

        Where there is none, the answer is above every rank at that point.
        """
        partners, count = [np.empty(0, np.int32)], 0
        for block in self._blocks:
            found = self._partners(block, alpha)
            partners.append((found + count).astype(np.int32))
            count += len(found)
        return np.concatenate(partners)

    def difference_below(self, alpha: Fraction) -> Fraction:
        """Return the greatest difference under α of two values at one point. It may be 0."""
        found = (
            block.keys[self._partners(block, alpha) - 1] - block.keys for block in self._blocks
        )
        greatest = max((gaps.max(keepdims=True).item() for gaps in found), default=0)
        return Fraction(greatest, self.matrix.denominator)

    def _partners(self, block: _Block, alpha: Fraction) -> Array:
        """Return, for each key of a block, the position of the first that is separated from it."""
        keys, gap = block.keys, min(alpha * self.matrix.denominator, Fraction(block.span + 1))
        # A difference of integers reaches the gap exactly when it reaches the gap's ceiling.
        least = exact(gap) if keys.dtype == object else math.ceil(gap)
        on_or_within = keys.searchsorted(keys + least, side="right") - 1
        return np.asarray(on_or_within + ~separated(keys, keys[on_or_within], least))

    def points_of(self, ranks: Array) -> Array:
        """Return the point that each rank belongs to."""
        return np.asarray(self.table.min(axis=1).searchsorted(ranks, side="right") - 1)


def _shifted_blocks(numerators: Array) -> Iterator[tuple[Array, Exact]]:
    rows, points = numerators.shape
    exotic = numerators.dtype == object
    # Python's own numbers are slow, so they go in small blocks, between looks at the clock.
    width = max(1, _ENTRIES_PER_BLOCK // (rows * (16 if exotic else 1)))
    for start in range(0, points, width):
        block = numerators[:, start : start + width].T.astype(object if exotic else np.int64, "C")
        block -= block.min(axis=1, keepdims=True)
        span = block.max() if exotic else int(block.max())
        stride = 2 * span + 2
        fitting = len(block) if exotic else max(1, MACHINE_LIMIT // stride)
        for first in range(0, len(block), fitting):
            part = block[first : first + fitting]
            yield part + np.arange(len(part)).astype(part.dtype)[:, None] * stride, span


def _distinct(keys: Array) -> tuple[Array, Array]:
    """Return the distinct keys in order, and the place of each key among them."""
    if keys.dtype == object or keys.max() > 4 * len(keys) + 1024:
        return np.unique(keys, return_inverse=True)
    present = np.bincount(keys) > 0
    return present.nonzero()[0], (present.cumsum() - 1)[keys]


def separated(low: Array, high: Array, gap: Exact) -> Array:
    """Return whether some witness lies at least gap/2 above `low` and gap/2 below `high`.

    This is the only place where the solver compares values with α.
    """
    return np.asarray(high - low >= gap, dtype=bool)
