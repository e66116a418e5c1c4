"""The credit for sampling when a record is replaced, and when it is also left out on one side.

Each dataset is run with the record's coins held one way, and then the other. If a group of steps
differs between the datasets for only one way, that way draws the record. There are then three laws:
R without the record, and P and Q with its two versions.

Under replacement, the group is (1 - q) R + q P against (1 - q) R + q Q.

With a public size, one side's record is left out of every Poisson sample, so the group is R against
(1 - q) R + q Q. Either side may be that one. Steps that see the record in any other way are charged
for the replacement, so a loop that only seems to sample gains nothing.
"""

from collections.abc import Sequence

import attrs

from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.following.steps import Mismatch
from dpspec.trace._core.measurement import StepCost

from . import grouping
from .grouping import SampledSteps, between

Replays = tuple[Run, Run]
"""Runs on the first dataset and on the second, with the same coins."""


@attrs.frozen(eq=False)
class _Drawn:
    """The `steps` that depend on a group's coins, and the runs with the record in and out."""

    steps: list[int]
    present: Replays
    absent: Replays
    rate: float
    is_poisson: bool


@attrs.frozen(eq=False)
class Credit:
    """What four runs show. In the `unconfirmed` sites, some coin made no difference to the pair."""

    runs: Replays
    groups: list[_Drawn]
    unconfirmed: frozenset[Site]

    def steps(self, left_out: int | None) -> list[StepCost]:
        """`left_out` is the side whose record is in no Poisson sample, if there is one."""
        one, other = (1, 0) if left_out else (0, 1)
        count = len(self.runs[0].steps)
        steps = [_step(self.runs[one], self.runs[other], index) for index in range(count)]
        for number, group in enumerate(self.groups):
            start, end, apart = group.absent[one], group.present[other], None
            if left_out is None or not group.is_poisson:
                first, second = (
                    tuple(filter(None, (between(start, run, at).cost for at in group.steps)))
                    for run in (group.present[one], end)
                )
                start, apart = group.present[one], (first, second)
            for index in group.steps:
                measured = between(start, end, index)
                steps[index] = StepCost(end.steps[index], measured, number, group.rate, apart)
        return steps


def _step(first: Run, second: Run, index: int) -> StepCost:
    return StepCost(second.steps[index], between(first, second, index))


def credit(groups: Sequence[SampledSteps], one: Replays, other: Replays) -> Credit | None:
    """Return what the runs with opposite coins show, or None if the groups are wrong."""
    indices = range(len(one[0].steps))
    affected = {
        index
        for index in indices
        if not all(grouping.is_same(a, b, index) for a, b in zip(one, other, strict=True))
    }
    if affected - {index for group in groups for index in group.steps}:
        return None
    sides: dict[Site, bool] = {}
    unconfirmed, found = set(), []
    for group in groups:
        steps, site = [at for at in group.steps if at in affected], group.samples[0].site
        moving = [
            runs for runs in (one, other) if not all(grouping.is_same(*runs, at) for at in steps)
        ]
        coins = grouping.held(group, one[0], other[0])
        is_shared = coins == grouping.held(group, one[1], other[1]) and all(
            _has_one_population(group, *runs) for runs in (one, other)
        )
        if len(moving) > 1 or coins is None or not is_shared:
            return None
        is_low = coins[0] == (moving == [one])
        if moving and sides.setdefault(site, is_low) != is_low:
            return None
        if not moving:
            unconfirmed |= {sample.site for sample in group.samples}
        found.append((group, steps, coins[0]))
    drawn = []
    for group, steps, is_low in found:
        # If the two versions of the record do the same here, other steps tell which way draws it.
        if steps and (side := sides.get(group.samples[0].site)) is not None:
            present, absent = (one, other) if side == is_low else (other, one)
            coins = grouping.held(group, present[0], absent[0])
            assert coins is not None
            is_poisson = all(sample.picks is None for sample in group.samples)
            drawn.append(_Drawn(steps, present, absent, coins[1], is_poisson))
    result = Credit(one, drawn, frozenset(unconfirmed))
    try:
        result.steps(None)
    except Mismatch:
        return None
    return result


def _has_one_population(group: SampledSteps, first: Run, second: Run) -> bool:
    keys = (sample.key for sample in group.samples)
    return all(first.draws[key].signature == second.draws[key].signature for key in keys)
