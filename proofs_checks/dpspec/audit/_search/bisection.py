"""Finding the step at which a mechanism changes abruptly, along a long chain of neighbours."""

from collections.abc import Iterator
from itertools import pairwise

import attrs

from dpspec.audit._domains.base import Chain, Pair
from dpspec.audit._sampling.budget import Allowance
from dpspec.audit._sampling.sampler import Sampler

from .events.gap import gap

_DESCENTS = 3
# Small samples of one distribution are often this far apart.
_NOISE = 3.0


@attrs.frozen
class _Stretch:
    start: int
    stop: int
    gap: float

    @property
    def slope(self) -> float:
        return (self.gap - _NOISE) / (self.stop - self.start)


def steep_steps(chain: Chain, sampler: Sampler, n: int, allowance: Allowance) -> Iterator[Pair]:
    """Yield the steps at which the outputs change most, from n draws on a few of the inputs."""

    def stretches(points: list[int]) -> list[_Stretch]:
        keys = [chain.at(point) for point in points]
        samples = sampler.samples(list(dict.fromkeys(keys)), n, allowance)
        return [
            _Stretch(start, stop, gap(samples[one], samples[other]))
            for (start, one), (stop, other) in pairwise(zip(points, keys, strict=True))
            if one in samples and other in samples and one != other
        ]

    ladder = {
        0,
        chain.steps,
        chain.steps * 3 // 4,
        *(1 << k for k in range(chain.steps.bit_length())),
    }
    open_stretches = stretches(sorted(ladder))
    for descent in range(_DESCENTS):
        # The widest gap may hold one great jump, and the steepest slope a lesser one.
        open_stretches.sort(key=lambda s: s.slope if descent else s.gap)
        if not open_stretches or open_stretches[-1].gap < _NOISE:
            return
        best = open_stretches.pop()
        while best.stop - best.start > 1:
            halves = stretches([best.start, (best.start + best.stop) // 2, best.stop])
            if not halves or allowance.is_spent:
                return
            *others, best = sorted(halves, key=lambda half: half.gap)
            open_stretches += others
        yield chain.at(best.start), chain.at(best.stop)
