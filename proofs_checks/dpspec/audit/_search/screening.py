"""Ranking many pairs by a handful of draws each, before any event is looked for.

Bisection adds pairs: the steps along a long chain of neighbours where the outputs change abruptly.
"""

import itertools
from collections.abc import Iterator
from itertools import pairwise

import attrs

from dpspec.audit._sampling.budget import Allowance
from dpspec.audit._sampling.store import SampleStore
from dpspec.domains._base import Chain, Pair

from .events.gap import gap
from .trials import BISECTED_RANK, MIN_DRAWS_FOR_GAPS, PairTrials

_MAX_DRAWS_FOR_GAPS = 256
# The inputs that bisection draws on in all, roughly, and the pairs for which it tries one chain.
_BISECTED_INPUTS, _PAIRS_PER_CHAIN = 600, 24
# Bisection draws on one input at a time, which must be worth a trip to the workers.
_MIN_DRAWS_PER_WORKER = 12
_MAX_DESCENTS = 3
# Small samples of one distribution are often this far apart.
_CHANCE_GAP = 3.0


def screen(trials: PairTrials, allowance: Allowance) -> None:
    """Measure the gap of as many pairs as the allowance covers, in the domain's order."""
    n = trials.affordable(allowance) // (2 * trials.limit)
    n = min(max(n, MIN_DRAWS_FOR_GAPS), _MAX_DRAWS_FOR_GAPS)
    ranked = (trials.proposed(count + 1)[count:] for count in range(trials.limit))
    waiting = (t for found in ranked for t in found if 2 * t.gap_n <= n and t.n < n)
    for group in trials.groups(waiting, n, allowance):
        trials.assess(group, n, allowance, gap_only=True)


def bisect(trials: PairTrials, allowance: Allowance) -> None:
    """Add the steepest steps along the domain's chains to the trials."""
    workers = trials.sampler.parallelism
    fewest = MIN_DRAWS_FOR_GAPS if workers == 1 else _MIN_DRAWS_PER_WORKER * workers
    n = min(max(trials.affordable(allowance) // _BISECTED_INPUTS, fewest), _MAX_DRAWS_FOR_GAPS)
    chains = trials.domain.chains(trials.random)
    for chain in itertools.islice(chains, trials.limit // _PAIRS_PER_CHAIN):
        if allowance.is_spent:
            return
        for pair in steep_steps(chain, trials.store, n, allowance):
            if trials.domain.are_neighbours(*pair):
                trials.assess([trials.add(pair, BISECTED_RANK)], n, allowance, gap_only=True)


@attrs.frozen
class _Segment:
    start: int
    stop: int
    gap: float

    @property
    def slope(self) -> float:
        return (self.gap - _CHANCE_GAP) / (self.stop - self.start)


def steep_steps(chain: Chain, store: SampleStore, n: int, allowance: Allowance) -> Iterator[Pair]:
    """Yield the steps at which the outputs change most, from n draws on a few of the inputs."""

    def segments(points: list[int]) -> list[_Segment]:
        keys = [chain.at(point) for point in points]
        samples = store.samples(list(dict.fromkeys(keys)), n, allowance)
        return [
            _Segment(start, stop, gap(samples[one], samples[other]))
            for (start, one), (stop, other) in pairwise(zip(points, keys, strict=True))
            if one in samples and other in samples and one != other
        ]

    first_points = {
        0,
        chain.steps,
        chain.steps * 3 // 4,
        *(1 << k for k in range(chain.steps.bit_length())),
    }
    open_segments = segments(sorted(first_points))
    for descent in range(_MAX_DESCENTS):
        # The widest gap may hold one great jump, and the steepest slope a lesser one.
        open_segments.sort(key=lambda s: s.slope if descent else s.gap)
        if not open_segments or open_segments[-1].gap < _CHANCE_GAP:
            return
        best = open_segments.pop()
        while best.stop - best.start > 1:
            halves = segments([best.start, (best.start + best.stop) // 2, best.stop])
            if not halves or allowance.is_spent:
                return
            *others, best = sorted(halves, key=lambda half: half.gap)
            open_segments += others
        yield chain.at(best.start), chain.at(best.stop)
