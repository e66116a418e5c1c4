"""Privacy amplification by sampling: finding the samples, and which steps use each.

A sample has one secret coin that says whether the differing record is drawn. Fix all other draws.
If some steps are the same on both datasets when the coin falls one way, then they are a mixture
with a shared part, and the other way's chance is the rate. That is shown by running with the coin
held each way, and never taken from how the code looks. So a wrong guess at a sample or at its steps
costs the credit, and nothing else. The coins of the samples are held at random, so that a step
which also depends on another sample shows it.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from dpspec.trace._core.following.records import Draw
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.following.steps import Measured, Mismatch
from dpspec.trace._core.measurement import StepCost


@attrs.frozen(eq=False)
class SampledSteps:
    """Samples, and the steps that are supposed to depend on them alone."""

    samples: Sequence[Draw]
    steps: range


def rate_of(draw: Draw) -> float | None:
    """Return the one threshold that a draw's uniforms were compared with, if that is all.

    For a sample of a fixed size, it is the share of the population that is drawn.
    """
    if draw.picks is not None:
        return draw.picks[0] / draw.picks[1]
    if draw.values is None or draw.values.ndim > 1 or draw.is_within_step or draw.branches:
        return None
    if not draw.thresholds or any(ids.shape != draw.values.shape for ids, _ in draw.thresholds):
        return None
    cutoffs = np.concatenate([np.ravel(cutoffs) for _, cutoffs in draw.thresholds])
    if not cutoffs.size:
        return math.nan  # An empty array of rates.
    return float(cutoffs[0]) if (cutoffs == cutoffs[0]).all() else None


def is_sample(run: Run, draw: Draw) -> bool:
    """Sampling hides a record only if its coins are secret."""
    return not draw.is_within_step and rate_of(draw) is not None and run.facts.is_secret(draw.site)


def is_lone(draw: Draw) -> bool:
    return draw.values is not None and not draw.values.ndim


def samples_of(run: Run) -> list[Draw]:
    """Return the Poisson samples whose coins are drawn all at once."""
    coins = (draw for draw in run.draws.values() if draw.thresholds and not is_lone(draw))
    return [draw for draw in coins if is_sample(run, draw)]


def coins_by_record(run: Run, records: int) -> dict[Site, int]:
    """Return the sites that may draw one coin for each record in turn, and how many times over."""
    coins: dict[Site, int] = defaultdict(int)
    for draw in run.draws.values():
        if draw.thresholds and is_lone(draw) and not draw.is_within_step:
            coins[draw.site] = run.occurrences[draw.site]
    return {site: n // records for site, n in coins.items() if records and not n % records}


def groupings(samples: Sequence[Draw], steps: int) -> Iterator[list[SampledSteps]]:
    """Yield guesses at the groups. Samples drawn in advance may have a step each, or share one."""
    runs = [list(g) for _, g in itertools.groupby(samples, lambda d: d.steps_before)]
    ends = [*(each[0].steps_before for each in runs[1:]), steps]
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


def held(group: SampledSteps, one: Run, other: Run) -> tuple[bool, float] | None:
    """Return whether the group's coins are low in `one`, and the chance that any falls that way.

    It is None unless they are all held one way there, and the other way in `other`.
    """
    sides, chance = set(), 0.0
    for sample in group.samples:
        draws = [run.draws.get(sample.key) for run in (one, other)]
        rate, same = (None if draw is None else rate_of(draw) for draw in draws)
        is_low, was_low = (run.script.own_coins[sample.key] < (rate or 0) for run in (one, other))
        if rate is None or rate != same or is_low == was_low:
            return None  # Such as when the record has a rate of its own.
        sides.add(is_low)
        chance += (1 - chance) * (rate if is_low else 1 - rate)
    return (is_low, chance) if len(sides) == 1 else None


def credited(groups: Sequence[SampledSteps], one: Run, other: Run) -> list[StepCost] | None:
    """Return the steps of two runs with an added record, or None if the groups are wrong."""
    spendings = unsampled(one)
    sides: dict[Site, bool] = {}
    ignores_coin = [is_same(one, other, index) for index in range(len(spendings))]
    grouped = {index for group in groups for index in group.steps}
    if not all(ignores_coin[index] for index in range(len(ignores_coin)) if index not in grouped):
        return None
    for number, group in enumerate(groups):
        affected = [index for index in group.steps if not ignores_coin[index]]
        moving = [run for run in (one, other) if any(_measured(run, i).cost for i in affected)]
        if len(moving) > 1:
            return None
        first = group.samples[0]
        by_coin = sorted((one, other), key=lambda run: run.script.own_coins[first.key])
        present, absent = reversed(by_coin) if moving == by_coin[1:] else by_coin
        samples = [present.draws.get(sample.key) for sample in group.samples]
        if not all(sample and (sample.extra == 1 or is_lone(sample)) for sample in samples):
            if affected:
                return None
            continue
        if (coins := held(group, present, absent)) is None:
            if not affected and all(sample and rate_of(sample) in (0, 1) for sample in samples):
                continue
            return None
        is_low, rate = coins
        if moving and sides.setdefault(first.site, is_low) != is_low:
            return None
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


def between(one: Run, other: Run, index: int) -> Measured:
    """Measure a step between two replays of one run, or raise Mismatch."""
    step = one.steps[index]
    return other.steps[index].given.against(step.given, step.result)


def is_same(one: Run, other: Run, index: int) -> bool:
    first, second = _measured(one, index), _measured(other, index)
    if first.cost is None or second.cost is None:
        return first.cost is second.cost
    try:
        return between(one, other, index).cost is None
    except Mismatch:
        return False
