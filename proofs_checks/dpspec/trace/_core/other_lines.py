"""Matching two runs that add the same noise at different lines, as after an early exit.

A step's line is no part of the coupling. It needs only that the two runs' steps, taken in order,
have the same law, scale and shape, and lead to the same output; all that is still checked. Both
runs' noise must be secret and used in nothing else, even if the value did not move. Noise that is
never added to anything is noise on the value 0.
"""

from collections.abc import Callable

from .measurement import Measurement


def reread(found: Measurement, measure: Callable[[], Measurement]) -> Measurement:
    """Return what `measure` gives if the sums from where the runs part stand for each other.

    If that leaks too, other than by a weak seed, return what was `found`.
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
    if not (again := measure()).leaks or again.leaks[0].kind == "noise-repeats":
        return again
    facts.interchangeable -= new
    facts.value_sites -= bare
    return found
