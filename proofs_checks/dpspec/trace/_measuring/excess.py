"""Telling a real excess from one that comes of matching two runs' shuffles badly.

Any matching gives an upper bound, so a pass needs none of this.
"""

from random import Random

import attrs

from .measurement import Measurement
from .pairs import Measurer

# A shuffle that matters with chance p passes both tests with chance p^4 (1 - p)^16 < 5e-5.
_RESHUFFLES, _FRESH_PATHS = 16, 3
_MOST_OFFSETS = 40


def reconsidered(measurer: Measurer, excess: Measurement, random: Random) -> Measurement:
    """Return a measurement that is over the claim for sure, or within it, or still in doubt."""
    if not excess.misaligned:
        return excess
    if excess.uncredited is None and _is_unmoved_by_shuffles(measurer, excess, random):
        fresh = (_fresh(measurer, excess, random, None) for _ in range(_FRESH_PATHS))
        if not any(_fits(measurer, each) for each in fresh):
            return attrs.evolve(excess, misaligned=frozenset())
    lengths = [
        len(draw.values) - max(draw.extra, 0)
        for draw in excess.second.run.draws.values()
        if draw.extra and draw.values is not None
    ]
    for offset in range(min(max(lengths, default=-1) + 1, _MOST_OFFSETS)):
        matched = measurer.measure(*excess.pair, excess.script.seed, offset, excess.script.tail)
        # A matching that was picked after seeing one path has to hold on others.
        fresh = (_fresh(measurer, excess, random, offset) for _ in range(_FRESH_PATHS))
        if _fits(measurer, matched) and all(_fits(measurer, each) for each in fresh):
            return matched
    return excess


def _fresh(
    measurer: Measurer, excess: Measurement, random: Random, offset: int | None
) -> Measurement:
    return measurer.measure(*excess.pair, random.getrandbits(64), offset, excess.script.tail)


def _fits(measurer: Measurer, measurement: Measurement) -> bool:
    return not measurement.leaks and measurer.accountant.fits(measurement.costs)


def _is_unmoved_by_shuffles(measurer: Measurer, excess: Measurement, random: Random) -> bool:
    """Whether the recorded run's values are the same under any draws, and so under any matching."""
    recorded = excess.first
    for _ in range(_RESHUFFLES):
        redrawn = dict.fromkeys(excess.misaligned, random.getrandbits(64))
        script = attrs.evolve(recorded.run.script, redrawn=redrawn)
        if not measurer.caller.call(recorded.data, script, recorded).repeats(recorded):
            return False
    return True
