"""Ranking many pairs by a handful of draws each, before any event is looked for.

Bisection adds pairs: the steps along a long chain of neighbours where the outputs change abruptly.
"""

import itertools
from collections import Counter
from collections.abc import Iterator

import attrs
import numpy as np

from dpspec._values.names import is_label_column
from dpspec.audit._core.feature import Floats
from dpspec.audit._sampling.budget import Allowance
from dpspec.audit._sampling.store import SampleStore
from dpspec.audit._sampling.table import OutputTable, aligned
from dpspec.domains._base import Chain, Pair

from .trials import BISECTED_RANK, MIN_DRAWS_FOR_GAPS, PairTrial, PairTrials

_MAX_DRAWS_FOR_GAPS = 256
# The inputs that bisection draws on in all, roughly, and the pairs for which it tries one chain.
_BISECTED_INPUTS, _PAIRS_PER_CHAIN = 600, 24
# Bisection draws on one input at a time, which must be worth a trip to the workers.
_MIN_DRAWS_PER_WORKER = 12
_MAX_DESCENTS = 3
# Small samples of one distribution are often this far apart.
_CHANCE_GAP = 3.0
# Gaps are in standard deviations. If the share of outputs that have a part or a label changes by
# s, the gap is 3 s + 1000 s^12, which is huge only if nearly all of them change.
_PLAIN_CHANGE, _KIND, _CERTAINTY_POWER = 3, 1000.0, 12
# The gap between a part that varies on one input and is constant on the other.
_LOST_SPREAD = 2.0
_LARGE = 1e300


def measure_gaps(trials: PairTrials, group: list[PairTrial], n: int, allowance: Allowance) -> None:
    for trial, first, second in trials.larger_samples(group, n, allowance, lambda t: t.gap_n):
        trial.gap, trial.gap_n = gap(first, second), len(first)


def screen(trials: PairTrials, allowance: Allowance) -> None:
    """Measure the gap of as many pairs as the allowance covers, in the domain's order."""
    n = trials.affordable(allowance) // (2 * trials.limit)
    n = min(max(n, MIN_DRAWS_FOR_GAPS), _MAX_DRAWS_FOR_GAPS)
    ranked = (trials.proposed(count + 1)[count:] for count in range(trials.limit))
    waiting = (t for found in ranked for t in found if 2 * t.gap_n <= n and t.n < n)
    for group in trials.groups(waiting, n, allowance):
        measure_gaps(trials, group, n, allowance)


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
                measure_gaps(trials, [trials.add(pair, BISECTED_RANK)], n, allowance)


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
            for (start, one), (stop, other) in itertools.pairwise(zip(points, keys, strict=True))
            if one in samples and other in samples and one != other
        ]

    powers = (1 << k for k in range(chain.steps.bit_length()))
    open_segments = segments(sorted({0, chain.steps, chain.steps * 3 // 4, *powers}))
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


def _quartiles(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each row's share of present values, their median and their spread."""
    ordered = np.sort(np.clip(values, -_LARGE, _LARGE), axis=1)
    last = np.maximum(np.count_nonzero(ordered == ordered, axis=1) - 1, 0)
    rows = np.arange(len(ordered))
    low, high = ordered[rows, last // 4], ordered[rows, last - last // 4]
    middle = ordered[rows, last // 2] / 2 + ordered[rows, (last + 1) // 2] / 2
    return (last + (middle == middle)) / values.shape[1], middle, high - low


def _label_change(first: Floats, second: Floats) -> float:
    """Return the greatest difference between the shares of one label in the two samples."""
    one, other = (Counter(side[side == side].tolist()) for side in (first, second))
    return max((abs(one[c] / len(first) - other[c] / len(second)) for c in one | other), default=0)


def gap(first: OutputTable, second: OutputTable) -> float:
    """Return the greatest change of kind, level or scale in any part, roughly in deviations.

    Counts cannot tell a shift of three deviations from one of a million, since either separates
    four draws from four others. This measure can, so it ranks pairs before counts mean anything.
    """
    first, second = aligned([first, second])
    with np.errstate(all="ignore"):
        share, middle, spread = _quartiles(first.values)
        other_share, other_middle, other_spread = _quartiles(second.values)
        shift = np.abs(middle - other_middle)
        floor = 1e-12 * (np.abs(middle) + np.abs(other_middle)) + 1e-300
        # Four draws of a fair coin often have no spread, so a shift against none counts for less.
        steady = np.maximum(spread, other_spread) == 0
        level = np.where(steady & (shift > floor), _PLAIN_CHANGE * np.log2(2 + shift), 0.0)
        level = np.where(steady, level, 2 * shift / (spread + other_spread + floor))
        least = np.minimum(spread, other_spread)
        scale = np.where(least > 0, np.abs(np.log(spread / other_spread)), _LOST_SPREAD * ~steady)
        gaps = np.nan_to_num(level + scale, nan=0.0, posinf=_LARGE)
    kinds = np.abs(share - other_share)
    for row, name in enumerate(first.names):
        if is_label_column(name):
            gaps[row] = 0.0
            kinds[row] = _label_change(first.values[row], second.values[row])
    return float(np.max(gaps + _PLAIN_CHANGE * kinds + _KIND * kinds**_CERTAINTY_POWER))
