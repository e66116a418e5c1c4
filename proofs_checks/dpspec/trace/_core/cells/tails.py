"""The path on which a pair's cell is likely to cost most: each sum far out, against its shift."""

from collections import defaultdict

import numpy as np

from dpspec.trace._core.following.noise import Array
from dpspec.trace._core.following.paths import TAILS
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.following.sums import numbers_in, sum_of
from dpspec.trace._core.measurement import Measurement

from .sums import FAMILIES, MAX_ENTRIES


def far_centres(measurement: Measurement, side: int, *, may_stop: bool) -> dict[Site, list[Array]]:
    """Return `Path.centres` that lie on the side of the shifts (1), or on the other (-1).

    Beside sums that moved, one that did not is put far out on either side, or left as it is.
    With `may_stop` the last may go to the other side, which ends a loop as late as can be.
    """
    first, second = measurement.runs
    shifts: dict[Site, list[Array]] = defaultdict(list)
    for old, new in zip(first.steps, second.steps, strict=False):
        one, other = sum_of(old), sum_of(new)
        is_alike = one and other and old.site is new.site and one.value.shape == other.value.shape
        if one and other and is_alike and one.family in FAMILIES:
            shifts[old.site].append(np.sign(numbers_in(other.value) - numbers_in(one.value)))
    random, reach = np.random.default_rng(measurement.path.seed), reaches(first)
    centres = {}
    for site, turns in shifts.items():
        if (signs := np.concatenate(turns)).any():
            others = random.choice([np.nan, -1, 1], len(signs), p=random.dirichlet(np.ones(3) / 2))
            ways = np.where(signs, side * signs, others) * random.uniform(1, 2, len(signs))
            ways[-1] *= random.choice([-1, 1]) if may_stop else 1
            centres[site] = np.split(ways * reach[site], np.cumsum(list(map(len, turns)))[:-1])
    return centres


def reaches(run: Run) -> dict[Site, float]:
    """For each site whose sums may be compared, return a distance from 0 that is in their tails."""
    far: dict[Site, float] = defaultdict(float)
    for step in run.steps:
        if (law := sum_of(step)) and law.family in FAMILIES and 0 < law.value.size <= MAX_ENTRIES:
            reach = np.abs(numbers_in(law.value)).max() + TAILS[law.family] * law.scale.max()
            far[step.site] = max(far[step.site], reach)
    return far
