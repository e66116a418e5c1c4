"""Matching two runs that add the same noise at different lines, as after an early exit.

A step's line is no part of the coupling. It needs only that the two runs' steps, taken in order,
have the same law, scale and shape, and lead to the same output; all that is still checked. Noise
that is never added to anything is noise on the value 0.
"""

from collections.abc import Callable, Iterator

from .following.steps import TakenStep
from .measurement import Measurement


def unshared_sums(measurement: Measurement) -> list[TakenStep]:
    """Return one of the first run's sums from each site at which the second run has none."""
    first, second = measurement.runs
    own = first.facts.interchangeable - {step.site for step in second.steps}
    return list({step.site: step for step in first.steps if step.ids and step.site in own}.values())


def readings(measurement: Measurement) -> Iterator[Callable[[], None]]:
    """Let the sums from where the runs part stand for each other, and yield an undo."""
    fault, facts = measurement.leaks[0].fault, measurement.first.run.facts
    if fault is None or fault.kind != "step-added":
        return
    sums = [
        {step.site for step in run.steps[fault.index :] if step.ids} for run in measurement.runs
    ]
    shorter = min(measurement.runs, key=lambda run: len(run.steps))
    is_even = len({len(run.steps) for run in measurement.runs}) == 1
    bare = set() if is_even else shorter.bare_noise - facts.value_sites
    new = (sums[0] | sums[1] | bare) - facts.interchangeable
    if not (all(sums) if is_even else bare) or not (new or bare):
        return

    def undo() -> None:
        facts.interchangeable -= new
        facts.value_sites -= bare

    facts.interchangeable |= new
    facts.value_sites |= bare
    yield undo
