"""The steps of the reported pair, each with its part of the loss."""

import bisect
import math
from collections.abc import Hashable, Sequence

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec.trace._core.accounting.accountant import shares
from dpspec.trace._core.measurement import Measurement, Spending
from dpspec.trace._report.parts import Step

from .places import UserLines, stack

_MOST_LISTED = 30


def steps_of(
    measurement: Measurement, claim: PrivacyClaim, spent: float, lines: UserLines
) -> tuple[Step, ...]:
    losses: dict[Spending, float] = {}
    for share, (_, steps) in zip(shares(measurement.costs, claim), measurement.parts, strict=True):
        inner = shares([step.measured.cost for step in steps if step.measured.cost], claim)
        for step, part in zip(steps, inner, strict=True):
            losses[step] = spent * share * part if share * part else 0.0
    # The noise on each layer of one batch's gradient is one step.
    batches: dict[Hashable, list[Spending]] = {}
    updates = [update.steps for update in measurement.second.run.reported.updates]
    for at, step in enumerate(measurement.steps):
        update = bisect.bisect_right(updates, at)
        is_single = step.group is None and update == len(updates)
        key = step if is_single else (step.group, update, step.step.site)
        batches.setdefault(key, []).append(step)
    listed = [
        _step(steps, sum(losses.get(s, 0.0) for s in steps), lines) for steps in batches.values()
    ]
    if len(listed) <= _MOST_LISTED:
        return tuple(listed)
    alike: dict[Hashable, list[Step]] = {}
    for entry in listed:
        alike.setdefault((entry.stack, entry.noise, entry.rate), []).append(entry)
    return tuple(map(_summarised, alike.values()))


def _step(steps: Sequence[Spending], loss: float, lines: UserLines) -> Step:
    first, measured = steps[0], [step.measured for step in steps]
    family, shifts = first.measured.family, [each.shift for each in measured]
    own = lines.of(first.step.site)
    return Step(
        file=own.file,
        line=own.line,
        noise=family,
        scale=min((each.scale for each in measured if each.scale is not None), default=None),
        shift=math.hypot(*shifts) if family.endswith("gaussian") else sum(shifts),
        loss=loss,
        size=sum(each.size for each in measured),
        rate=None if first.group is None else round(first.rate, 12),
        stack=stack(first.step.site),
    )


def _summarised(steps: Sequence[Step]) -> Step:
    farthest = max(steps, key=lambda step: step.shift / (step.scale or 1))
    return attrs.evolve(farthest, loss=sum(step.loss for step in steps), count=len(steps))
