"""Fitting monotone or Lipschitz curves of one feature, one for each combination of categories."""

import functools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

import attrs
import numpy as np

from dpspec.definitions._errors import InputError, brief
from dpspec.definitions._numbers import positive
from dpspec.mechanisms import Coins

from .._columns import Numeric, as_written, size
from .._sample import Integers
from .cuts import cuts_of
from .mechanism import sample_chains
from .rule import MOST_CURVE_BINS, curve_bins
from .weights import Weights

MAX_STEPS = 1 << 16
MAX_LEVELS = 1024
MAX_WORK = 1 << 29
_USUAL_LEVELS = 64


@attrs.frozen(kw_only=True)
class CurveSettings:
    """The class. `max_slope` is in the target's units for one unit of the feature."""

    monotone: Literal["increasing", "decreasing"] | None = None
    max_slope: Fraction | None = None

    def __attrs_post_init__(self) -> None:
        if self.max_slope is not None:
            positive(self.max_slope, "max_slope")


class CurveGrid(NamedTuple):
    """The feature's cuts, the target with a bin for each level, and each cut's changes of level."""

    cuts: tuple[float, ...]
    target: Numeric
    jumps: list[range]


@attrs.frozen
class CurveClass:
    """The curves that the settings allow, one for each of the `groups`."""

    settings: CurveSettings
    feature: Numeric
    target: Numeric
    groups: int

    def __attrs_post_init__(self) -> None:
        if self.settings == CurveSettings():
            raise InputError(
                'The method "curve" needs a class. In `curve`, set `monotone` to "increasing" or '
                '"decreasing", or give a `max_slope`, or both.'
            )
        levels = size(self.target) if self.target.bins else _USUAL_LEVELS
        if self._steps > MAX_STEPS or levels > self._most_levels:
            raise InputError(
                f"The curves have {brief(self._steps)} bins in all, and {levels} levels. The "
                f"limits are {MAX_STEPS:,} bins, {MAX_LEVELS} levels, and {MAX_WORK:,} for bins "
                "times levels squared. Use fewer categories or bins."
            )
        self.grid(Fraction(0))

    @property
    def _steps(self) -> int:
        return self.groups * (size(self.feature) if self.feature.bins else MOST_CURVE_BINS)

    @property
    def _most_levels(self) -> int:
        return min(MAX_LEVELS, math.isqrt(MAX_WORK // self._steps))

    def grid(self, budget: Fraction) -> CurveGrid:
        """Return the finest grid that this n ε pays for, and on which a curve can move."""
        fixed = self.feature.bins is not None
        finest = size(self.feature) if fixed else curve_bins(budget / self.groups)
        for bins in [finest] if fixed else range(finest, 1, -1):
            grid = self._grid(cuts_of(self.feature, bins))
            if any(len(allowed) > 1 for allowed in grid.jumps):
                return grid
        raise InputError(
            f"max_slope allows less than one level of {self.target.name!r} from one bin to the "
            "next, so every curve would be flat. Raise it, or give the feature fewer bins or the "
            "target more."
        )

    def _grid(self, cuts: tuple[float, ...]) -> CurveGrid:
        ends = [self.feature.min, *map(as_written, cuts), self.feature.max]
        rises = [self._rise((end - start) / 2) for start, end in zip(ends, ends[2:], strict=False)]
        # The fewest levels, from the usual number up, of which the steepest rise is a whole number.
        fitting = math.ceil(math.ceil(max(rises) * _USUAL_LEVELS) / max(rises))
        target = attrs.evolve(self.target, bins=self.target.bins or min(fitting, self._most_levels))
        down, up = (self.settings.monotone != barred for barred in ("increasing", "decreasing"))
        limits = [math.floor(rise * size(target)) for rise in rises]
        return CurveGrid(cuts, target, [range(-most * down, most * up + 1) for most in limits])

    def _rise(self, run: Fraction) -> Fraction:
        """Return the share of the target's range by which a curve may change over this distance."""
        if self.settings.max_slope is None:
            return Fraction(1)
        return min(Fraction(1), self.settings.max_slope * run / (self.target.max - self.target.min))


def sample_curves(
    counts: Integers, jumps: Sequence[range], epsilon: Fraction, coins: Coins
) -> list[list[int]]:
    """Return each group's level in each bin, from the records' counts[group, bin, level].

    Every allowed choice has the weight b^-E, for its summed absolute error E in levels. So this is
    `ExponentialLearner` on the class, without the list.
    """
    levels = np.arange(counts.shape[-1])
    changes = levels - levels[:, None]

    @functools.lru_cache(maxsize=8)
    def links(allowed: range) -> Weights:
        return Weights.of((allowed.start <= changes) & (changes < allowed.stop))

    return sample_chains(
        counts @ np.abs(changes),
        lambda at: links(jumps[at]),
        prior=Weights.of(1),
        sensitivity=len(levels) - 1,
        epsilon=epsilon,
        coins=coins,
    )
