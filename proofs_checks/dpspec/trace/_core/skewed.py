"""Deciding whether a sum with Gumbel or exponential noise is a step.

It is not one if a second draw is taken from it, which makes Laplace noise. Nor is it if it goes
into a later step's value, as jitter on the records does. Such noise is played back.
"""

import attrs

from .calls import Caller, TracedCall
from .following.sums import each_entry, holding, numbers_in, sum_of

# In scales. It is too little to change the outcome of a comparison.
_NUDGE = 1e-7


def decide_skewed_sums(caller: Caller, recorded: TracedCall) -> None:
    run, is_step = recorded.run, caller.facts.skewed_sums
    for site, noise in run.skewed_sums.items():
        if site in is_step or run.numbering.is_spent(noise.ids[0]):
            continue
        is_step[site] = True
        script = attrs.evolve(run.script.as_drawn(), draws="none")
        stepped = caller.call(recorded.data, script)
        nudged = {
            at: holding(step.result, numbers_in(step.result) + _NUDGE * each_entry(law.scale, law))
            for at, step in enumerate(stepped.run.steps)
            if step.site is site and (law := sum_of(step))
        }
        again = caller.call(recorded.data, attrs.evolve(script, results=nudged), stepped)
        is_step[site] = not any(each and each.cost for each in again.run.measured)
