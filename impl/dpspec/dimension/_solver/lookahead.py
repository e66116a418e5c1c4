"""Counting two levels at once, for every pair of cuts, by one product of matrices."""

import numpy as np

from dpspec._blas import one_thread

from .._matrix import Array
from .budget import Budget
from .subclass import Census

# How many multiplications take as long as the search of one small subclass.
_PRODUCTS_PER_VISIT = 1_000_000
_MOST_ENTRIES = 1 << 22


def promising_points(census: Census, depth: int, partners: Array, budget: Budget) -> Array:
    """Return whether each point may be the root of a tree of this depth, which is at least 2.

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
