"""Privacy amplification by Poisson sampling: finding which steps use each sample.

The neighbour is run twice, with the added record's uniform draw forced low and then high. A group
of steps is amplified if none of its values moves in one of the two runs, since the record was then
left out of the sample.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from .following.run import Draw, Run
from .following.sites import Site
from .following.steps import Measured, Mismatch
from .measurement import StepCost


@attrs.frozen(eq=False)
class SampledSteps:
    """Samples, and the steps that are supposed to depend on them alone."""

    samples: Sequence[Draw]
    steps: range


def rate_of(draw: Draw) -> float | None:
    """Return the one threshold that a vector of uniforms was compared with, if that is all."""
    if draw.values is None or draw.values.ndim != 1 or draw.is_within_step:
        return None
    if not draw.thresholds or any(ids.shape != draw.values.shape for ids, _ in draw.thresholds):
        return None
    cutoffs = np.concatenate([np.ravel(cutoffs) for _, cutoffs in draw.thresholds])
    if not cutoffs.size:
        return math.nan  # An empty array of rates.
    return float(cutoffs[0]) if (cutoffs == cutoffs[0]).all() else None


def samples_of(run: Run) -> list[Draw]:
    """Sampling hides a record only if its coins are secret."""
    coins = (draw for draw in run.draws.values() if draw.thresholds)
    return [draw for draw in coins if rate_of(draw) is not None and run.facts.is_secret(draw.site)]


def groupings(run: Run) -> Iterator[list[SampledSteps]]:
    """Yield guesses at the groups. Samples drawn in advance may have a step each, or share one."""
    runs = [list(g) for _, g in itertools.groupby(samples_of(run), lambda d: d.steps_before)]
    ends = [*(samples[0].steps_before for samples in runs[1:]), len(run.steps)]
    whole = [
        SampledSteps(s, range(s[0].steps_before, end)) for s, end in zip(runs, ends, strict=False)
    ]
    split = [part for group in whole for part in _split(group)]
    if len(split) > len(whole):
        yield split
    if whole:
        yield whole


def _split(group: SampledSteps) -> list[SampledSteps]:
    each, left = divmod(len(group.steps), len(group.samples))
    if left or not each:
        return [group]
    return [
        SampledSteps([sample], group.steps[at * each : (at + 1) * each])
        for at, sample in enumerate(group.samples)
    ]


def credited(groups: Sequence[SampledSteps], one: Run, other: Run) -> list[StepCost] | None:
    """Return the steps of two runs with opposite coins, or None if the groups are wrong."""
    spendings = unsampled(one)
    sides: dict[Site, bool] = {}
    ignores_coin = [_is_same(one, other, index) for index in range(len(spendings))]
    grouped = {index for group in groups for index in group.steps}
    if not all(ignores_coin[index] for index in range(len(ignores_coin)) if index not in grouped):
        return None
    for number, group in enumerate(groups):
        affected = [index for index in group.steps if not ignores_coin[index]]
        moving = [run for run in (one, other) if any(_measured(run, i).cost for i in affected)]
        if len(moving) > 1:
            return None
        present = moving[0] if moving else one
        samples = [present.draws[sample.key] for sample in group.samples]
        if any(sample.extra != 1 for sample in samples):
            if affected:
                return None
            continue
        is_low = present.script.low[samples[0].key]
        if moving and sides.setdefault(samples[0].site, is_low) != is_low:
            return None
        lows = [low for low in map(rate_of, samples) if low is not None]
        if len(lows) < len(samples):
            return None  # The added record has a rate of its own.
        rate = 1 - math.prod(1 - low if is_low or not moving else low for low in lows)
        for index in group.steps:
            if index in affected or spendings[index].measured.cost is None:
                measured = _measured(present, index)
                spendings[index] = StepCost(present.steps[index], measured, number, rate)
    return spendings


def unsampled(run: Run) -> list[StepCost]:
    steps = zip(run.steps, run.measured, strict=False)
    return [StepCost(step, measured) for step, measured in steps if measured is not None]


def _measured(run: Run, index: int) -> Measured:
    measured = run.measured[index]
    assert measured is not None  # or the run would have a fault
    return measured


def _is_same(one: Run, other: Run, index: int) -> bool:
    first, second = _measured(one, index), _measured(other, index)
    if first.cost is None or second.cost is None:
        return first.cost is second.cost
    try:
        step = one.steps[index]
        return other.steps[index].given.against(step.given, step.result).cost is None
    except Mismatch:
        return False
