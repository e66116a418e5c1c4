"""Walking through all the outcomes of a uniform that is compared as a binary search compares it.

A path shows only the interval that its draw ends in, and a search that halves a table hides a rare
interval in a large one until its last comparison. So the intervals are taken in turn, from 0 to 1.
A scan from one end needs none of this, as its last outcome shows every cut.
"""

from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np

from .calls import Caller, CouldNotTrace, TracedCall
from .following.comparisons import SUM_ROUNDING, Comparison
from .following.noise import Array
from .following.records import Draw
from .following.script import DrawKey
from .following.sites import Site
from .measurement import Measurement

_MOST_INTERVALS = 1024

Forced = dict[DrawKey, tuple[Array, Array]]


class Bisections:
    def __init__(self, caller: Caller, rank: Callable[[TracedCall, TracedCall], Any]) -> None:
        self._caller, self._rank = caller, rank
        self._sites: set[Site] = set()
        """Their draws have been compared again when earlier answers bound them on both sides."""

    def costliest(self, found: Measurement) -> Iterator[Forced]:
        """Yield the value that ranks highest for one draw of each site, on one rare path."""
        run, firsts = found.first.run, dict[Site, tuple[Draw, int]]()
        for step in run.steps if run.facts.coin_sites and not found.leaks else ():
            if isinstance(given := step.given, Comparison) and given.law == "uniform":
                [draw] = run.numbering.draws_of(step.ids[0][:1])
                firsts.setdefault(draw.site, (draw, int(step.ids[0][0]) - (draw.first_id or 0)))
                inner = np.hstack([given.low[:, None], given.cuts, given.high[:, None]])
                if ((inner > 0) & (inner < 1)).all(axis=1).any():
                    self._sites.add(draw.site)
        if run.script.draws == "low" and not run.script.placements:
            for site in (site for site in firsts if site in self._sites):
                walk = _walk(self._caller, found, *firsts[site])
                yield dict(max(walk, key=lambda calls: self._rank(*calls))[0].run.script.forced)


def _walk(
    caller: Caller, found: Measurement, draw: Draw, place: int
) -> Iterator[tuple[TracedCall, TracedCall]]:
    script, point = found.first.run.script, SUM_ROUNDING**2
    for _ in range(_MOST_INTERVALS):
        forced = attrs.evolve(script, forced={draw.key: (np.array([place]), np.array([point]))})
        recorded = caller.call(found.first.data, forced)
        yield recorded, caller.call(found.second.data, forced, recorded)
        if (own := recorded.run.draws.get(draw.key)) is None or own.values is None:
            return
        high = recorded.run.compared.state(np.array([(own.first_id or 0) + place]))["high"].item()
        point = max(point, high) * (1 + max(SUM_ROUNDING, float(np.finfo(own.values.dtype).eps)))
        if point >= 1:
            return
    at = "".join(f"{at.file}:{at.line}: " for at in draw.site.positions[:1])
    raise CouldNotTrace(
        f"{at}This draw is compared in a search with more than {_MOST_INTERVALS:,} outcomes, which "
        "are too many to try. Use bisect.bisect, np.searchsorted or a weighted choice."
    )
