"""Finding the step at which a mechanism changes abruptly, along a long chain of neighbours."""

from collections.abc import Iterator
from itertools import pairwise

import attrs

from dpspec.audit._sampling.budget import Allowance
from dpspec.audit._sampling.store import Store
from dpspec.domains._base import Chain, Pair

from .events.gap import gap

_MAX_DESCENTS = 3
# Small samples of one distribution are often this far apart.
_NOISE = 3.0


@attrs.frozen
class _Segment:
    start: int
    stop: int
    gap: float

    @property
    def slope(self) -> float:
        return (self.gap - _NOISE) / (self.stop - self.start)


def steep_steps(chain: Chain, store: Store, n: int, allowance: Allowance) -> Iterator[Pair]:
    """Yield the steps at which the outputs change most, from n draws on a few of the inputs."""

    def segments(points: list[int]) -> list[_Segment]:
        keys = [chain.at(point) for point in points]
        samples = store.samples(list(dict.fromkeys(keys)), n, allowance)
        return [
            _Segment(start, stop, gap(samples[one], samples[other]))
            for (start, one), (stop, other) in pairwise(zip(points, keys, strict=True))
            if one in samples and other in samples and one != other
        ]

    ladder = {
        0,
        chain.steps,
        chain.steps * 3 // 4,
        *(1 << k for k in range(chain.steps.bit_length())),
    }
    open_segments = segments(sorted(ladder))
    for descent in range(_MAX_DESCENTS):
        # The widest gap may hold one great jump, and the steepest slope a lesser one.
        open_segments.sort(key=lambda s: s.slope if descent else s.gap)
        if not open_segments or open_segments[-1].gap < _NOISE:
            return
        best = open_segments.pop()
        while best.stop - best.start > 1:
            halves = segments([best.start, (best.start + best.stop) // 2, best.stop])
            if not halves or allowance.is_spent:
                return
            *others, best = sorted(halves, key=lambda half: half.gap)
            open_segments += others
        yield chain.at(best.start), chain.at(best.stop)
