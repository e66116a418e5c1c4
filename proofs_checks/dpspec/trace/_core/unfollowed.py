"""Telling a leak that was seen from a difference that randomness we did not follow may cover.

The neighbour is replayed with the same steps, and with the unused draws drawn again. If every part
that differs between the two outputs is then blurred, that randomness may be its noise. Neither
answer is a pass.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import combinations
from operator import or_
from typing import Any

import attrs
import numpy as np

from dpspec._values.names import SUMMARIES

from .calls import Caller, TracedCall
from .following.records import Draw
from .following.run import Run
from .following.script import Script
from .following.sites import Site
from .measurement import Leak, Measurement

# The parts of an output: each is an array of numbers, or a label.
_Parts = dict[Hashable, Any]

# Noise that is rounded or clamped often gives the same output twice.
_REDRAWS = 12
_MOST_SITES = 5
_FAR, _FARTHER = 30.0, 1e3
# Noise has stopped mattering if it moves a number by less than this share of what the data does.
_STILL = 1e-4
_SAME_SHIFT = 1e-6


def unfollowed_draws(caller: Caller, measurement: Measurement, leak: Leak) -> list[Site]:
    """Return the sites whose draws may cover the leak, or none if it is a real one."""
    first, second = measurement.first, measurement.second
    if leak.site is not None or first.failure or second.failure:
        return []
    unused = [draw for draw in second.run.draws.values() if _is_unused(second.run, draw)]
    probe = _Probe(caller, first, second)
    inputs = set(filter(probe.feeds_a_step, _sites(unused)))
    unused = [draw for draw in unused if draw.site not in inputs]
    noise = _sites(draw for draw in unused if _may_be_noise(second.run, draw))
    if noise and probe.blurs(noise) and not probe.is_cut_off(noise):
        sites = noise
    elif (sites := _sites(unused)) == noise or not probe.is_added(sites):
        return []
    return [site for site in sites[:_MOST_SITES] if probe.depends_on(site)] or sites


def _sites(draws: Iterable[Draw]) -> list[Site]:
    return list(dict.fromkeys(draw.site for draw in draws))


def _is_unused(run: Run, draw: Draw) -> bool:
    if draw.is_within_step or not run.facts.is_secret(draw.site):
        return False
    is_vector = draw.values is not None and draw.values.ndim > 0
    is_transformed = draw.site in run.facts.transformed
    is_forced = any(site is draw.site for site, _ in run.script.own_coins)
    if is_forced or (is_vector and draw.thresholds and not is_transformed):
        return False  # It is a sample of the records.
    if draw.first_id is None:
        return not any(draw.site in step.sources for step in run.steps)
    return not run.numbering.is_spent(_ids(run, draw))


def _ids(run: Run, draw: Draw) -> np.ndarray[Any, Any]:
    drawn = run.heads.get(draw.key, draw.values)
    return (draw.first_id or 0) + np.arange(0 if drawn is None else drawn.size)


def _may_be_noise(run: Run, draw: Draw) -> bool:
    """Coins, shuffles and picks choose among the records more often than they make noise."""
    if draw.first_id is None:
        return bool(draw.parameters) and not any(each.is_population for each in draw.parameters)
    is_transformed = draw.site in run.facts.transformed
    return draw.values is not None and (draw.is_noise or is_transformed or not draw.thresholds)


def _parts(call: TracedCall) -> _Parts:
    shows = call.output.shows
    parts: _Parts = dict(zip(shows.places, shows.arrays, strict=True))
    for name, part in shows.parts.items():
        if name not in SUMMARIES:
            parts[name] = part if isinstance(part, str) else np.array([part])
    return parts | {("holds", name): part for name, part in call.output.holds.items()}


def _differs(one: Any, other: Any) -> Any:
    """Return where two parts differ: entry by entry, or else as a whole."""
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        return (one != other) & ~(np.isnan(one) & np.isnan(other))
    return np.bool_(type(one) is not type(other) or one != other)


class _Probe:
    def __init__(self, caller: Caller, first: TracedCall, second: TracedCall) -> None:
        self._caller, self._first, self._second = caller, first, second
        one, self._own = _parts(first), _parts(second)
        everywhere = {
            name: _differs(one.get(name), self._own.get(name)) for name in one | self._own
        }
        self._differing = {name: where for name, where in everywhere.items() if where.any()}

    def _replay(self, call: TracedCall, sites: Sequence[Site], turn: int, **more: Any) -> _Parts:
        script: Script = call.run.script
        redrawn = dict.fromkeys(sites, script.seed + 1 + turn)
        script = attrs.evolve(script, redrawn=redrawn, unforced=frozenset(sites), **more)
        return _parts(self._caller.call(call.data, script, call))

    def feeds_a_step(self, site: Site) -> bool:
        """Whether its draws go into a value that gets noise, as initial weights do."""
        call, script = self._second, self._second.run.script
        if not call.run.steps:
            return False
        redrawn = attrs.evolve(script, redrawn={site: script.seed + 1}, unforced=frozenset([site]))
        measured = self._caller.call(call.data, redrawn, call).run.measured
        return any(each is not None and each.cost is not None for each in measured)

    def depends_on(self, site: Site) -> bool:
        """Whether its draws change any of the parts that differ."""
        return any(
            (where & _differs(self._own.get(name), again.get(name))).any()
            for again in (self._replay(self._second, [site], turn) for turn in range(_REDRAWS))
            for name, where in self._differing.items()
        )

    def blurs(self, sites: Sequence[Site]) -> bool:
        """Whether the draws spread out each part that differs, or let each dataset give both.

        A draw that only decides whether the data is released does neither.
        """
        given = _parts(self._first), self._own
        ones, others = (
            [self._replay(call, sites, turn) for turn in range(_REDRAWS)]
            for call in (self._first, self._second)
        )

        def ever_gives(outputs: list[_Parts], name: Hashable, wanted: _Parts) -> Any:
            return reduce(or_, (~_differs(each.get(name), wanted.get(name)) for each in outputs))

        for name, where in self._differing.items():
            is_covered = ever_gives(ones, name, given[1]) & ever_gives(others, name, given[0])
            for one, other in combinations((each.get(name) for each in others), 2):
                own = self._own.get(name)
                is_third = _differs(own, one) & _differs(own, other) & _differs(one, other)
                is_covered = is_covered | is_third
            if (where & ~is_covered).any():
                return False
        return True

    def _numbers(self, *outputs: _Parts) -> Iterator[list[Any]]:
        for name, where in self._differing.items():
            arrays = [output.get(name) for output in outputs]
            if all(isinstance(each, np.ndarray) for each in arrays) and where.ndim:
                yield [each[where] for each in arrays]  # type: ignore[index]

    def is_cut_off(self, sites: Sequence[Site]) -> bool:
        """Whether the data still shows where the noise can go no further, as clipped noise does."""
        facts = self._caller.facts

        def pushed(call: TracedCall, stretch: float, turn: int) -> _Parts:
            altered = np.zeros(call.run.numbering.next_id, bool)
            for draw in call.run.draws.values():
                if draw.site in sites and draw.first_id and draw.site not in facts.transformed:
                    altered[_ids(call.run, draw)] = True
            return self._replay(call, sites, turn, altered=altered, stretch=stretch)

        def is_still(side: int) -> bool:
            one, other = (pushed(each, side * _FARTHER, 0) for each in (self._first, self._second))
            with np.errstate(invalid="ignore"):
                return any(
                    (abs(b - nearer) < _STILL * abs(b - a)).any()
                    for a, b, nearer in self._numbers(
                        one, other, pushed(self._second, side * _FAR, 0)
                    )
                )

        draws = [draw for draw in self._second.run.draws.values() if draw.site in sites]
        is_pushed = all(draw.first_id and draw.site not in facts.transformed for draw in draws)
        # At one end, a formula of uniforms that has lost its mark may well be flat.
        ends = any if all(draw.is_noise for draw in draws) else all
        return is_pushed and ends(map(is_still, (1, -1)))

    def is_added(self, sites: Sequence[Site]) -> bool:
        """Whether the draws move the numbers that differ, and by as much on both datasets."""
        shifts = [b - a for a, b in self._numbers(_parts(self._first), self._own)]
        if not shifts or not self.blurs(sites):
            return False
        for turn in range(_REDRAWS):
            both = (self._replay(each, sites, turn) for each in (self._first, self._second))
            again = [b - a for a, b in self._numbers(*both)]
            if len(again) != len(shifts) or not all(
                np.allclose(new, old, _SAME_SHIFT, 0)
                for new, old in zip(again, shifts, strict=True)
            ):
                return False
        return True
