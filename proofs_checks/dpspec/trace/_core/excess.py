"""Telling a real excess from one that may come of matching two runs' shuffles badly.

Neither is a pass. The first is "overspent", and the second "could-not-trace".
"""

from random import Random

import attrs

from .measurement import Measurement
from .pairs import Measurer

# A shuffle that matters with chance p passes both tests with chance p^4 (1 - p)^16 < 5e-5.
_RESHUFFLES, _FRESH_PATHS = 16, 3


def is_sure_excess(measurer: Measurer, excess: Measurement) -> bool:
    """Whether the steps are over the claim, and would be under any matching of the draws."""
    accountant, random = measurer.accountant, Random(excess.script.seed)
    if excess.uncredited is not None or not accountant.spend(excess.costs).exceeds:
        return False
    if not excess.misaligned:
        return True
    paths = (attrs.evolve(excess.path, seed=random.getrandbits(64)) for _ in range(_FRESH_PATHS))
    fresh = (measurer.measure(*excess.pair, path) for path in paths)
    return _is_unmoved_by_shuffles(measurer, excess, random) and not any(
        not each.leaks and accountant.fits(each.costs) for each in fresh
    )


def _is_unmoved_by_shuffles(measurer: Measurer, excess: Measurement, random: Random) -> bool:
    """Whether the recorded run's values are the same under any draws, and so under any matching."""
    recorded = excess.first
    for _ in range(_RESHUFFLES):
        redrawn = dict.fromkeys(excess.misaligned, random.getrandbits(64))
        script = attrs.evolve(recorded.run.script, redrawn=redrawn)
        if not measurer.caller.call(recorded.data, script, recorded).repeats(recorded):
            return False
    return True
