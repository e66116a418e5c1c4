"""Paths that differ in a shuffle or a sample need not meet the claim together.

Draws that belong to no step do not depend on the data, and are shared by the two runs. So the
mechanism is a mixture, over their outcomes, of mechanisms that have them fixed. It meets a claim if
each of those does. Only noisy values can choose a branch to the data's cost.

This matters where a sample picks which keys a person counts for: a new key costs δ in one way, and
a known key in another, but no path pays for both.
"""

import attrs

from .accounting.accountant import Envelope
from .following.paths import Path
from .following.sites import Site
from .measurement import Measurement
from .pairs import Measurer


def route_of(measurement: Measurement) -> tuple[Site, ...]:
    return tuple(dict.fromkeys(each.step.site for each in measurement.steps))


def holds_for_its_draws(measurer: Measurer, measurement: Measurement, paths: list[Path]) -> bool:
    """Whether it meets the claim together with these paths, if they are given its other draws."""
    runs, accountant = measurement.runs, measurer.accountant
    sites = {draw.site for run in runs for draw in run.draws.values() if not draw.is_noise}
    sites -= {site for run in runs for step in run.steps for site in step.sources}
    if not sites:
        return False
    shared = dict.fromkeys(sites, measurement.path)
    envelope: Envelope = accountant.add_path(measurement.costs, route_of(measurement), None)
    for path in paths:
        other = measurer.measure(*measurement.pair, attrs.evolve(path, borrowed=shared))
        if other.leaks:
            return False
        envelope = accountant.add_path(other.costs, route_of(other), envelope)
    return accountant.holds(envelope)
