"""The ways to guess: "included" for the highest scores, "left out" for the lowest, or both."""

import math

import attrs
import numpy as np

from dpspec.audit._core.columns import Floats, Mask

# Fewer guesses than this bound nothing at the usual confidence.
_MIN_GUESSES = 8


@attrs.frozen
class Guesses:
    """Guesses on the `highest` and `lowest` scores, of which so many were `correct`."""

    highest: int
    lowest: int
    correct: int

    @property
    def count(self) -> int:
        return self.highest + self.lowest


def guessed(included: Mask, highest: int, lowest: int, odds: float) -> Guesses:
    """Count the correct guesses, less those that coins with these `odds` would explain."""
    count = highest + lowest
    correct = int(included[len(included) - highest :].sum() + lowest - included[:lowest].sum())
    if odds > 1:
        correct = math.floor(count * correct / (correct + odds * (count - correct)))
    return Guesses(highest, lowest, correct)


def ways_to_guess(canaries: int) -> list[tuple[int, int]]:
    """Return how many of the highest and lowest to guess on. It does not depend on the run."""
    halvings = max(int(math.log2(max(canaries, 1) / _MIN_GUESSES)), 0)
    sides = np.unique(canaries >> np.arange(1, halvings + 2)).tolist()
    ways = [(side, side) for side in sides if side]
    ways += [way for side in sides if side >= _MIN_GUESSES for way in ((side, 0), (0, side))]
    return ways or [(canaries, 0)]


def ways_between_ties(scores: Floats) -> list[tuple[int, int]]:
    """Return the ways to guess, with each cut moved to the nearest gap in the rising scores."""
    count = len(scores)
    gaps = np.concatenate([[0], np.flatnonzero(scores[1:] != scores[:-1]) + 1, [count]])

    def nearest(cut: int) -> int:
        return int(gaps[np.abs(gaps - cut).argmin()])

    ways = {(count - nearest(count - high), nearest(low)) for high, low in ways_to_guess(count)}
    return sorted(ways - {(0, 0)}) or [(count, 0)]
