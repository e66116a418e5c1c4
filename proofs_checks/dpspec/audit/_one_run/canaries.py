"""The canaries' scores and coins, a check that the coins could be fair, and guesses of the coins.

A way to guess says "included" for the highest scores, "left out" for the lowest, or both.
"""

import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from dpspec.audit._core.feature import Floats, Mask
from dpspec.definitions._errors import InputError, brief

# Fair coins are as uneven as this, or more, with these chances: too seldom to believe, and seldom.
_REFUSAL_P_VALUE, _WARNING_P_VALUE = 1e-9, 0.01
# Among so many fair coins, exactly half are heads less than one time in ten.
_MIN_FOR_EXACT_HALF = 64
# Scores run the wrong way if included canaries rank lower by so many standard errors.
_REVERSED_DEVIATIONS = 4
# Fewer guesses than this bound nothing at the usual confidence.
_MIN_GUESSES = 8


@attrs.frozen(eq=False)
class Canaries:
    """The rising `scores`, and whether each one's canary was `included`.

    Among equal scores the included come first, which is the worst order for every way to guess.
    So neither luck nor the order of the input can pass for a leak.
    """

    scores: Floats
    included: Mask

    @classmethod
    def read(cls, scores: object, included: object) -> "Canaries":
        values, coins = _numbers(scores, "scores"), _coins(included)
        _check_matched(scores, included, len(values), len(coins))
        order = np.lexsort((~coins, values))
        canaries = cls(values[order], coins[order])
        if canaries._chance_of_imbalance() < _REFUSAL_P_VALUE:
            raise InputError(
                f"{coins.sum():,} of {len(coins):,} canaries were included, which fair coins do "
                "not give, and guessing the commoner side would pass for a leak. Include each "
                "canary by a coin of its own, as with rng.random(n) < 0.5, and pass them all."
            )
        return canaries

    def _chance_of_imbalance(self) -> float:
        from scipy.special import bdtr

        count, heads = len(self.included), int(self.included.sum())
        return float(2 * bdtr(min(heads, count - heads), count, 0.5))

    def bias_odds(self) -> float:
        """Return the odds of the commoner side if the coins may well be biased, and else 1."""
        if self._chance_of_imbalance() >= _WARNING_P_VALUE:
            return 1.0
        count, heads = len(self.included), int(self.included.sum())
        return max(heads, count - heads) / max(min(heads, count - heads), 1)

    def notes(self) -> Iterator[str]:
        count, heads = len(self.included), int(self.included.sum())
        if self.bias_odds() > 1:
            yield (
                f"{heads:,} of {count:,} canaries were included, which is unusual for fair coins. "
                "The bounds were lowered by what a biased coin would explain."
            )
        if 2 * heads == count >= _MIN_FOR_EXACT_HALF:
            yield (
                "Exactly half of the canaries were included. If that was by design, the coins "
                "were not independent, and the bounds are not guaranteed."
            )
        theirs = self.scores[self.included]
        ranks = (self.scores.searchsorted(theirs) + self.scores.searchsorted(theirs, "right")) / 2
        rank_excess = ranks.sum() - heads * count / 2
        if rank_excess < -_REVERSED_DEVIATIONS * math.sqrt(
            heads * (count - heads) * (count + 1) / 12
        ):
            yield (
                "Included canaries scored lower than the others. A higher score must mean "
                "'included': if these are losses, negate them."
            )


def _numbers(given: Any, name: str) -> Floats:
    remedy = "Pass a list or an array with one number for each canary."
    try:
        array = np.asarray(_plain(given))
        if array.dtype.kind not in "biufO" or (
            array.dtype.kind == "O" and any(isinstance(x, str) for x in array.flat)
        ):
            raise TypeError
        array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        raise InputError(f"{name}={brief(given)} does not hold just numbers. {remedy}") from None
    if array.ndim == 0 or array.size == 0 or array.size != max(array.shape):
        raise InputError(f"{name} has the shape {array.shape}. {remedy}")
    missing = np.isnan(array.ravel()) | np.ravel(
        np.ma.getmask(given) if np.ma.isMA(given) else False
    )
    if missing.any():
        raise InputError(
            f"{name} has {missing.sum():,} missing or NaN, first at position {missing.argmax()}. "
            "Every canary needs a coin and a score; give a middling score to make no guess."
        )
    return array.ravel()


def _plain(given: Any) -> Any:
    """Return the values of a tensor, on any device and with any gradient, or of an iterator."""
    if hasattr(given, "detach"):
        return given.detach().cpu().double().numpy()
    if isinstance(given, list | tuple | Iterator):
        return [_plain(each) if hasattr(each, "detach") else each for each in given]
    return given


def _coins(included: object) -> Mask:
    values = _numbers(included, "included")
    kinds = np.unique(values).tolist()
    if not (set(kinds) <= {0, 1} or set(kinds) <= {-1, 1}):
        raise InputError(
            f"included holds {brief(kinds)}. Pass the scores first, and then for each canary True "
            "or False, 1 or 0, or 1 or -1."
        )
    return np.asarray(values == 1)


def _check_matched(scores: Any, included: Any, score_count: int, coin_count: int) -> None:
    if score_count != coin_count:
        raise InputError(
            f"There are {score_count:,} scores and {coin_count:,} coins. Score every canary, "
            "included or not, and pass both in the same order."
        )
    indexed = all(hasattr(each, "iloc") for each in (scores, included))
    if indexed and not scores.index.equals(included.index):
        raise InputError(
            "scores and included have different indexes, so their rows may not match. Align "
            "them, or pass .to_numpy() of each to match them by position."
        )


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
