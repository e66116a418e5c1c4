"""Paths on which the noisy sums lie just below and just above a dataset's own threshold."""

import bisect
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from dpspec.trace._core.calls import Caller, TracedCall
from dpspec.trace._core.following.paths import Path, Placement
from dpspec.trace._core.following.script import RowDifference, Script
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.following.sums import each_entry, holding, numbers_in, sum_of

# In scales: how far from the threshold of other datasets to look, and how closely.
_REACH, _RESOLUTION = 60, 1e-8


def paths_at_edges(
    caller: Caller, data: list[Any], thresholds: Mapping[Site, float], path: Path
) -> Iterator[Path]:
    """Yield `path` with every sum on either side of where each site's first key starts to show."""
    call = caller.call(data, Script.on(path, RowDifference()))
    sums = [(at, step.site, sum_of(step)) for at, step in enumerate(call.run.steps)]
    firsts = {site: at for at, site, law in reversed(sums) if law and law.value.size}
    for site, at in firsts.items():
        for value in _edge(caller, call, at, thresholds[site]) if site in thresholds else ():
            yield attrs.evolve(path, placements=(Placement(0, value, is_beyond=True),))


def _edge(caller: Caller, call: TracedCall, at: int, guess: float) -> list[float]:
    """Return the last value at which a step's first entry is hidden, and the next."""
    result, law = call.run.steps[at].result, sum_of(call.run.steps[at])
    assert law is not None
    scale, grid = (float(each_entry(part, law)[0]) for part in (law.scale, law.grid))
    if not 0 < scale < float("inf"):
        return []
    spacing = grid or _RESOLUTION * scale
    reach = round(_REACH * scale / spacing)

    def results(place: int) -> dict[int, Any]:
        numbers = numbers_in(result)
        numbers[0] = value(place)
        return {at: holding(result, numbers)}

    def value(place: int) -> float:
        # The guess lies between two of these, where rounding cannot take a sum across it.
        return guess + spacing * (place if grid else place - 1 / 2)

    def shows(place: int) -> bool:
        return not caller.repeats_with(hidden, results(place))

    hidden = caller.call(call.data, attrs.evolve(call.run.script, results=results(-reach)))
    first = 1
    if shows(0) or not shows(1):
        first = bisect.bisect_left(range(-reach, reach), True, key=shows) - reach
    return [value(first - 1), value(first)]
