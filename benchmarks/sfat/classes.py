"""Further classes to time, beyond the baseline's five. All are taken at α = 2."""

import itertools
from collections.abc import Callable

import numpy as np

from dpspec.dimension._families import grids
from dpspec.dimension._matrix import ClassLike

from .baseline import lines, noise, walks


def halfspaces(dimension: int) -> list[list[int]]:
    """Return the halfspaces on a cube of dimension at most 4, for which small weights suffice."""
    corners = np.array(list(itertools.product((-1, 1), repeat=dimension)))
    weights = np.array(list(itertools.product(range(-3, 4), repeat=dimension)))
    sums = weights @ corners.T
    signs = [np.where(sums > bias, 1, -1) for bias in range(-13, 13)]
    return list(np.unique(np.concatenate(signs), axis=0).tolist())


def _shuffled_lines() -> ClassLike:
    return np.random.default_rng(0).permutation(np.array(lines(17, 65, 64)), axis=1)


LARGER: dict[str, Callable[[], ClassLike]] = {
    "lines(17, 65, 64)": lambda: lines(17, 65, 64),
    "the same, points shuffled": _shuffled_lines,
    "lines(17, 73, 72)": lambda: lines(17, 73, 72),
    "lines(17, 53, 52)": lambda: lines(17, 53, 52),
    "walks(9, 8)": lambda: walks(9, 8),
    "intervals on 96 points": lambda: grids.intervals(96),
    "halfspaces on the 4-cube": lambda: halfspaces(4),
    "3,000 random rows of 20 labels in 0..4": lambda: noise(3000, 20, range(5)),
    "thresholds on 5,000 points": lambda: np.array(grids.thresholds(5000), np.int8),
}
