"""Deciding which draws are steps because they are compared, or because they fill an interval.

Such a draw is at first played back, so that equal coins and Poisson samples cost nothing, and a
coin whose answer later gets noise is charged through that noise. It is read as a step once playing
it back has failed. Either reading is sound, and one that is taken up is kept for every path.
"""

from collections import Counter
from collections.abc import Callable

import attrs
import numpy as np

from dpspec.trace._core.accounting.accountant import Accountant
from dpspec.trace._core.calls import Caller
from dpspec.trace._core.following.comparisons import Comparison
from dpspec.trace._core.following.intervals import is_single_choice
from dpspec.trace._core.following.records import Draw
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.following.sums import each_entry, holding, numbers_in, sum_of
from dpspec.trace._core.measurement import Measurement

# A reading that has failed this often at a site is not tried there again.
_MOST_FAILURES = 4
# The test of a cell tries a threshold on both datasets already, so this is done less often.
_ONE_CHECK_IN = 5
# In scales. It stands for a threshold that is infinite.
_FAR = 1e6
_OF_THE_DRAW = ("noise-reused", "noise-repeats")


class CoinReadings:
    def __init__(self, caller: Caller, accountant: Accountant) -> None:
        self._caller, self._facts, self._accountant = caller, caller.facts, accountant
        self._failures = Counter[tuple[Site, bool]]()
        self._moved: set[Site] = set()
        self._made_steps: set[Site] = set()

    def reread(self, found: Measurement, measure: Callable[[], Measurement]) -> Measurement:
        """Return `found`, or else what `measure` gives under a reading that suits the code."""
        found = self._as_intervals(self._as_coins(found, measure), measure)
        return found if found.leaks else self._with_thresholds_as_sums(found, measure)

    def _with_thresholds_as_sums(
        self, found: Measurement, measure: Callable[[], Measurement]
    ) -> Measurement:
        """Read noise that is compared with noisy sums as a sum with 0, as cells need it to be."""
        run, values = found.first.run, self._facts.value_sites
        bare = {draw.site for draw in run.draws.values() if draw.is_compared and draw.is_noise}
        bare -= values | self._made_steps
        costs = found.far_costs or found.costs
        if not bare or not any(map(sum_of, run.steps)) or self._accountant.fits(costs):
            return found
        self._made_steps |= bare
        values |= bare
        if not (again := measure()).leaks:
            return again
        values -= bare
        return found

    def _may_try(self, site: Site, found: Measurement) -> bool:
        return self._failures[site, bool(found.leaks)] < _MOST_FAILURES

    def _as_coins(self, found: Measurement, measure: Callable[[], Measurement]) -> Measurement:
        run, coins = found.first.run, self._facts.coin_sites
        self._moved.update(*(each.step.sources for each in found.steps if each.measured.shift))
        summed = {site for step in run.steps if step.ids and sum_of(step) for site in step.sources}
        has_cells = any(each.measured.is_compared for each in found.steps)
        if found.leaks:
            wanted = summed | {draw.site for draw in run.draws.values() if draw.is_compared}
        elif found.has_other_keys or (has_cells and found.path.seed % _ONE_CHECK_IN):
            return found
        else:
            # A sum that never moves may be a threshold, whose answers differ only on rare paths.
            wanted = summed - self._moved
        taken, wanted = set(), {site for site in wanted - coins if self._may_try(site, found)}
        for site in dict.fromkeys(site for site, _ in run.draws) if wanted else ():
            if site in wanted and self._is_needed(site, found):
                coins.add(site)
                taken.add(site)
        if not taken:
            return found
        again = measure()
        still_leaks = found.leaks and again.leaks and again.leaks[0].kind not in _OF_THE_DRAW
        if still_leaks and taken & summed:
            self._failures.update((site, True) for site in taken)
            coins -= taken
            return found
        return again

    def _is_needed(self, site: Site, found: Measurement) -> bool:
        """Whether the draws of a site are compared with something that differs, to some effect."""
        script = found.first.run.script if found.leaks else found.first.run.script.as_drawn()
        self._facts.coin_sites.add(site)
        try:
            recorded = self._caller.call(found.first.data, script)
            steps = recorded.run.steps
            own = [
                at
                for at, step in enumerate(steps)
                if site in step.sources and isinstance(step.given, Comparison)
            ]
            if not own:
                self._failures[site, bool(found.leaks)] += 1 if found.leaks else _MOST_FAILURES
                return False
            replay = self._caller.call(found.second.data, recorded.run.script, recorded).run
        finally:
            self._facts.coin_sites.discard(site)
        moved = [at for at in own if at < len(replay.measured) and _has_cost(replay, at)]
        if not found.leaks:
            return bool(moved) and self._leaks_between(found, recorded.run, replay, moved[0])
        is_unmatched = any(
            site in fault.step.sources
            for fault in replay.faults[:1]
            if fault.kind != "noise-repeats"
        )
        is_needed = not is_unmatched and (bool(moved) or found.leaks[0].site is site)
        self._failures[site, True] += is_unmatched
        return is_needed

    def _leaks_between(self, found: Measurement, one: Run, other: Run, at: int) -> bool:
        """Whether the runs differ when a noisy sum is put between its two thresholds."""
        first, second = one.steps[at].given, other.steps[at].given
        assert isinstance(first, Comparison) and isinstance(second, Comparison)
        row, column = np.unravel_index(np.argmax(first.cuts != second.cuts), first.cuts.shape)
        ends = np.clip([first.cuts[row, column], second.cuts[row, column]], -_FAR, _FAR)
        script = found.first.run.script.as_drawn()
        for index, step in enumerate(self._caller.call(found.first.data, script).run.steps):
            given = sum_of(step)
            if given and step.ids and (is_it := step.ids[0] == one.steps[at].ids[0][row]).any():
                way = each_entry(given.scale, given) * each_entry(given.sign, given) * ends.mean()
                numbers = np.where(
                    is_it.ravel(), given.value.ravel() + way, numbers_in(step.result)
                )
                between = attrs.evolve(script, results={index: holding(step.result, numbers)})
                recorded = self._caller.call(found.first.data, between)
                replayed = self._caller.call(found.second.data, between, recorded)
                return bool(replayed.run.faults or replayed.differs_from(recorded))
        return False

    def _as_intervals(self, found: Measurement, measure: Callable[[], Measurement]) -> Measurement:
        run, intervals = found.first.run, self._facts.interval_sites
        costly = {each.step.site for each in found.steps if each.measured.cost}
        choices = [
            (at, step.site)
            for at, step in enumerate(run.steps)
            if (found.leaks or step.site in costly) and is_single_choice(step)
        ]
        last = (
            max((d.steps_before for d in run.draws.values() if _is_lone_uniform(d)), default=0)
            if choices
            else 0
        )
        sites = {site for at, site in choices if at < last and self._may_try(site, found)}
        for site in sites:
            intervals.add(site)
            if self._caller.call(found.first.data, run.script).run.open_choices:
                self._failures[site, bool(found.leaks)] += 1
                intervals.discard(site)
        if not (sites := sites & intervals):
            return found
        again = measure()
        if not again.leaks or found.leaks:
            return again
        self._failures.update((site, False) for site in sites)
        intervals -= sites
        return found


def _is_lone_uniform(draw: Draw) -> bool:
    is_lone = draw.values is not None and draw.values.size == 1 and draw.first_id is not None
    return is_lone and not draw.is_noise and not draw.is_within_step


def _has_cost(run: Run, at: int) -> bool:
    measured = run.measured[at]
    return measured is not None and measured.cost is not None
