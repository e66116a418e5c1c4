"""The path on which a pair's cell is likely to cost most: each sum far out, against its shift."""

from collections import defaultdict

import numpy as np

from dpspec.trace._core.following.noise import Array
from dpspec.trace._core.following.paths import TAILS
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.following.sums import numbers_in, sum_of
from dpspec.trace._core.measurement import Measurement

from .sums import FAMILIES


def far_centres(measurement: Measurement, side: int) -> dict[Site, list[Array]]:
    """Return `Steering.centres` that lie on the side of the shifts (1), or on the other (-1)."""
    first, second = measurement.runs
    shifts: dict[Site, list[Array]] = defaultdict(list)
    reaches: dict[Site, float] = defaultdict(float)
    for old, new in zip(first.steps, second.steps, strict=False):
        one, other = sum_of(old), sum_of(new)
        if one and other and one.family in FAMILIES and one.value.shape == other.value.shape:
            values = numbers_in(one.value)
            shifts[old.site].append(np.sign(numbers_in(other.value) - values))
            reach = np.abs(values).max(initial=0) + TAILS[one.family] * one.scale.max(initial=0)
            reaches[old.site] = max(reaches[old.site], reach)
    return {
        site: [np.where(each, side * each * reaches[site], np.nan) for each in signs]
        for site, signs in shifts.items()
    }
