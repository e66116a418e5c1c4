"""Matching two runs that add the same noise at different lines, as after an early exit.

A step's line is no part of the coupling. It needs only that the two runs' steps, taken in order,
have the same law, scale and shape, and lead to the same output; all that is still checked. Noise
that is never added to anything is noise on the value 0.
"""

from collections.abc import Callable

from .following.steps import TakenStep
from .measurement import Measurement


def unshared_sums(measurement: Measurement) -> list[TakenStep]:
    """Return one of the first run's sums from each site at which the second run has none."""
    first, second = measurement.runs
    own = first.facts.interchangeable - {step.site for step in second.steps}
    return list({step.site: step for step in first.steps if step.ids and step.site in own}.values())


def reread(found: Measurement, measure: Callable[[], Measurement]) -> Measurement:
    """Return what `measure` gives if the sums from where the runs part stand for each other.

    If that leaks too, return what was `found`.
    """
    fault, facts = found.leaks[0].fault if found.leaks else None, found.first.run.facts
    if fault is None or fault.kind != "step-added":
        return found
    sums = [{step.site for step in run.steps[fault.index :] if step.ids} for run in found.runs]
    shorter, longer = sorted(found.runs, key=lambda run: len(run.steps))
    is_even = len(shorter.steps) == len(longer.steps)
    bare = set() if is_even else shorter.bare_noise - facts.value_sites
    new = (sums[0] | sums[1] | bare) - facts.interchangeable
    if not (all(sums) and new if is_even else bare):
        return found
    facts.interchangeable |= new
    facts.value_sites |= bare
    if not (again := measure()).leaks:
        return again
    facts.interchangeable -= new
    facts.value_sites -= bare
    return found
