"""Measuring a pair: record a run on one dataset, replay it on the other, and compare them."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import attrs
import numpy as np

from . import other_lines, reuse
from .accounting.accountant import Accountant
from .bisections import Bisections
from .calls import Caller, TracedCall
from .cells.charging import Cells
from .cells.tails import far_centres
from .coins.forced import between_thresholds, forced_coins
from .coins.readings import CoinReadings
from .coins.responses import Responses
from .following.noise import SAME_SCALE
from .following.paths import Path
from .following.run import Run
from .following.script import DrawKey, RowDifference, Script
from .following.signs import is_made_alike
from .following.sites import Site
from .following.steering import Steering
from .following.steps import TakenStep
from .keys.matching import Matcher
from .keys.thresholds import Thresholds
from .measurement import Leak, Measurement
from .repeatability import Repeatability
from .sampling import grouping
from .sampling.replays import SampledReplays
from .skewed import decide_skewed_sums

# Locating each block of added rows takes two more calls.
_MOST_BLOCKS = 8
_ONE_UNLIFTED_IN, _MAX_STEERINGS = 4, 2


class Measurer:
    def __init__(self, caller: Caller, accountant: Accountant, public_size: bool = False) -> None:
        self.caller, self.accountant = caller, accountant
        self.repeatability = Repeatability(caller)
        self.cells, self.thresholds = Cells(caller, accountant), Thresholds(caller, accountant)
        self.samples = SampledReplays(caller, accountant, self._with_keys, public_size)
        self._matcher = Matcher(caller, accountant)
        self.reused_noise: dict[Site, Site] = {}
        """For noise that is also used elsewhere: where it was drawn, and where it was added."""
        self._facts = caller.facts
        self._facts.is_claim_pure = accountant.is_pure
        self._coins = CoinReadings(caller, accountant)
        self._responses = Responses(caller, accountant, self.repeatability, self._reused_noise)
        self._bisections = Bisections(caller, lambda *calls: self._rank(_compared(*calls)))
        self._checked_for_reuse: set[Site] = set()
        self._tried_as_values: set[Site] = set()

    def measure(self, first: list[Any], second: list[Any], path: Path) -> Measurement:
        """Return the measurement on one path. The shorter dataset is the one that is recorded."""
        first, second = sorted((first, second), key=len)
        script = Script.on(path, RowDifference(first, second))

        def stable(matched: Script) -> Measurement:
            return self._until_stable(lambda: self._attempt(first, second, self._steered(matched)))

        def attempt(matched: Script) -> Measurement:
            found = stable(matched)
            if not self._facts.loses_noise and any(run.has_lost_noise() for run in found.runs):
                self._facts.loses_noise = True
                found = stable(matched)
            # First, or else a sum at another line would be taken for a key from the data.
            return (
                found if matched.matching else other_lines.reread(found, partial(stable, matched))
            )

        if (listed := self._responses.measure(script)) is not None:
            return listed

        def current(found: Measurement | None = None) -> Measurement:
            """A way of matching or reading that failed may have taught something."""
            while found is None or found.first.run.facts_known != self._facts.count:
                found = self._matcher.best(attempt, script, first, second)
            return found

        measurement = current()
        for undo in self._other_readings(measurement):
            if not (again := current()).leaks:
                measurement = again
                break
            undo()
        measurement = current(self._coins.reread(current(measurement), current))
        listed = self._responses.improved(measurement, script=script)
        return current(listed) if listed.first is measurement.first else listed

    def measure_far_apart(self, first: list[Any], second: list[Any], path: Path) -> Measurement:
        """Return the steps between any two inputs, with no credit for sampling.

        It tells the search where to look. No verdict depends on it.
        """

        def attempt(script: Script) -> Measurement:
            call = self.caller.watched if path.is_rare else self.caller.call
            recorded = self.caller.call(first, attrs.evolve(script, steering=self._steering(path)))
            return _compared(recorded, call(second, recorded.run.script, recorded))

        script = Script.on(path, RowDifference())
        return self._until_stable(lambda: self._matcher.usual(attempt, script, first, second))

    def _steering(self, path: Path) -> Steering | None:
        """On small data no key passes its threshold, so most ordinary paths lift them over it."""
        lifts = not path.placements and path.seed % _ONE_UNLIFTED_IN
        thresholds = dict(self.thresholds.found) if lifts else {}
        parts_ties = self._facts.needs_cells and path.is_rare
        is_steered = thresholds or parts_ties or path.centres
        return Steering(thresholds, path.centres, parts_ties) if is_steered else None

    def _steered(self, script: Script) -> Script:
        """Where cells are charged, send most ordinary paths into the tails of this pair."""
        script = attrs.evolve(script, steering=self._steering(script))
        side, known = script.seed % 3 - 1, 0
        if not self.cells.wants_tails or script.is_rare or not side:
            return script
        # Steering may lead to steps that the path did not take before.
        for turn in range(_MAX_STEERINGS):
            recorded = self.caller.call(script.change.first, script)
            if len(recorded.run.steps) <= known:
                break
            known = len(recorded.run.steps)
            replayed = self.caller.call(script.change.second, script, recorded)
            centres = far_centres(_compared(recorded, replayed), side, may_stop=turn > 0)
            script = attrs.evolve(script, centres=centres)
            script = attrs.evolve(script, steering=self._steering(script))
        return script

    def _until_stable(self, attempt: Callable[[], Measurement]) -> Measurement:
        """Repeat an attempt until it adds nothing to what is known about the code's sites."""
        while True:
            known = self._facts.count
            result = attempt()
            if self._facts.count == known:
                return result

    def _other_readings(self, measurement: Measurement) -> Iterator[Callable[[], Any]]:
        """Switch to other sound interpretations of code that seems to leak, yielding an undo."""
        if not measurement.leaks:
            return
        facts, runs = self._facts, measurement.runs
        casts = {key: names for run in runs for key, names in run.casts.items()}
        if self.repeatability.may_shadow_casts and casts.keys() - facts.casting.keys():
            facts.casting |= casts
            yield lambda: None
        fault = measurement.leaks[0].fault
        origin = fault and fault.step.origin
        if origin and origin not in facts.value_sites | self._tried_as_values:
            self._tried_as_values.add(origin)
            facts.value_sites.add(origin)
            yield lambda: facts.value_sites.discard(origin)

    def _attempt(self, first: list[Any], second: list[Any], script: Script) -> Measurement:
        """The result is valid only if the attempt learned nothing new about the sites."""
        known = self._facts.count
        recorded = self.caller.watched(first, script)
        decide_skewed_sums(self.caller, recorded)
        if self._facts.count == known:
            self.repeatability.check_if_new(recorded)
        if self._facts.count != known:
            return Measurement(script, recorded, recorded, [])
        measurement = self.samples.measure(recorded, second)
        if not script.located and (places := _located(self.caller, measurement.second)):
            return self._attempt(first, second, attrs.evolve(script, located=places))
        decide_skewed_sums(self.caller, measurement.second)
        self.repeatability.check_if_new(measurement.second)
        if measurement.leaks or self._facts.count != known:
            return measurement
        forced = between_thresholds(recorded.run, measurement.second.run)
        if forced and not script.forced:
            return self._attempt(first, second, attrs.evolve(script, forced=forced))
        measurement = self.cells.charged(measurement)
        if self._facts.count != known:
            return measurement
        measurement = attrs.evolve(
            measurement,
            leaks=self._reused_noise(measurement) or self._unprotected_picks(measurement),
        )
        intervals = self._bisections.costliest(measurement)
        for forced in () if script.forced else chain(forced_coins(measurement), intervals):
            if not measurement.leaks:
                other = self._attempt(first, second, attrs.evolve(script, forced=forced))
                measurement = self._higher(measurement, other)
        return measurement

    def _with_keys(self, recorded: TracedCall, replayed: TracedCall) -> Measurement:
        return self.thresholds.charged(_compared(recorded, replayed))

    def _higher(self, *measurements: Measurement) -> Measurement:
        return max(measurements, key=self._rank)

    def _rank(self, measurement: Measurement) -> tuple[bool, float]:
        return bool(measurement.leaks), self.accountant.loss(measurement.costs)

    def _unprotected_picks(self, measurement: Measurement) -> list[Leak]:
        """Check that a draw from a data-dependent population affects only values given noise."""
        first, second = measurement.first, measurement.second
        for leak in _parameter_leaks(first.run, second.run, of_populations=True):
            assert leak.site is not None
            redrawn = {leak.site: second.run.script.seed + 1}
            script = attrs.evolve(second.run.script, redrawn=redrawn, unforced=frozenset(redrawn))
            again = self.caller.call(second.data, script, second)
            if again.differs_from(second) or not again.run.kept_in_step:
                return [leak]
        return []

    def output_depends_on_noise(self, recorded: TracedCall) -> bool:
        """Whether the output changes when the steps alone are drawn again."""
        script, steps = recorded.run.script, recorded.run.steps
        redrawn = {site: script.seed + 1 for step in steps for site in step.sources}
        script = attrs.evolve(script.as_drawn(), redrawn=redrawn, lanes=None)
        again = self.caller.call(recorded.data, script)
        return again.differs_from(recorded) is not None

    def _reused_noise(self, measurement: Measurement) -> list[Leak]:
        """Check that the noise which covered a shift is used only in its sum.

        If not, it protects nothing. From then on it is replayed like any other draw, so the value
        under it shows up as a leak.
        """
        replayed, known = measurement.second, self._facts.count
        moved, recorded = reuse.steps_to_probe(measurement)
        sites = {step.site for step, _ in (*moved, *recorded)}
        is_new = not sites <= self._checked_for_reuse
        for probe in reuse.probes(replayed.run, moved, is_thorough=is_new) if moved else ():
            if not self._only_sum_matters(replayed, moved, probe):
                if self._facts.count != known:
                    return []  # The other draws led to a new line, and the pair is measured again.
                self.repeatability.check_repeats(replayed)
                # What a comparison or a threshold hides may be too rare to show as a leak later.
                for hiding in measurement.relied_on:
                    if hiding[0].ids and not self._only_sum_matters(replayed, [hiding], probe):
                        return [Leak("noise-reused", hiding[0].site)]
                return self._blame_reuse(self._reusing(replayed, moved, probe))
        first = measurement.first
        for probe in reuse.probes(first.run, recorded, is_thorough=is_new) if recorded else ():
            if not self._only_sum_matters(first, recorded, probe):
                site = self._reusing(first, recorded, probe).site
                return [Leak("noise-reused", site)] if self._facts.count == known else []
        self._checked_for_reuse |= sites
        return []

    def _reusing(self, call: TracedCall, moved: reuse.Entries, probe: reuse.Probe) -> TakenStep:
        for origin in dict.fromkeys(step.origin for step, _ in moved):
            alike = [each for each in moved if each[0].origin is origin]
            if not self._only_sum_matters(call, alike, probe):
                return alike[0][0]
        return moved[0][0]

    def _blame_reuse(self, culprit: TakenStep) -> list[Leak]:
        if culprit.origin is None or culprit.origin in self._facts.value_sites:
            return [Leak("noise-reused", culprit.site)]
        self.reused_noise[culprit.origin] = culprit.site
        self._facts.value_sites.add(culprit.origin)
        return []

    def _only_sum_matters(
        self, replayed: TracedCall, moved: reuse.Entries, probe: reuse.Probe
    ) -> bool:
        if reuse.is_branched_on(replayed.run, moved):
            return False
        again = self.caller.call(replayed.data, probe.script(replayed.run, moved), replayed)
        if not again.repeats(replayed) or not is_made_alike(replayed.run, again.run):
            return False
        # Code that rejects a draw goes on with another.
        return all(
            len(old.ids) == len(new.ids) and all(map(np.array_equal, old.ids, new.ids))
            for old, new in zip(replayed.run.steps, again.run.steps, strict=True)
        )


def _compared(recorded: TracedCall, replayed: TracedCall) -> Measurement:
    steps, leaks = grouping.unsampled(replayed.run), _leaks(recorded, replayed)
    return Measurement(recorded.run.script, recorded, replayed, steps, leaks)


def _leaks(recorded: TracedCall, replayed: TracedCall) -> list[Leak]:
    output = replayed.differs_from(recorded)
    if output and (recorded.failure or replayed.failure):
        return [Leak("output-differs", output=output)]
    at_steps = (Leak(each.kind, each.step.site, each.detail, each) for each in replayed.run.faults)
    leaks = [*_rate_leaks(recorded.run, replayed.run), *at_steps]
    if output and replayed.run.kept_in_step:
        leaks.append(Leak("output-differs", output=output))
    return leaks or list(_parameter_leaks(recorded.run, replayed.run, of_populations=False))


def _parameter_leaks(recorded: Run, replayed: Run, *, of_populations: bool) -> Iterator[Leak]:
    """Compare the parameters of draws, since two distributions often give the same value.

    A population that is picked from before a step may depend on the data, as in a bootstrap.
    """
    named = set()
    for key, old in recorded.draws.items():
        new = replayed.draws.get(key)
        if new is None or old.is_within_step:
            continue
        precedes_noise = old.steps_before < len(recorded.steps)
        for one, other in zip(old.parameters, new.parameters, strict=False):
            is_wanted = (one.is_population and precedes_noise) == of_populations
            if is_wanted and old.site not in named and (detail := one.difference(other)):
                named.add(old.site)
                yield Leak("scale-differs", old.site, detail)


def _rate_leaks(recorded: Run, replayed: Run) -> Iterator[Leak]:
    by_record = replayed.script.by_record
    coins = (d for d in recorded.draws.values() if d.site in by_record) if by_record else ()
    for old in [*grouping.samples_of(recorded), *coins]:
        new = replayed.draws.get(old.key)
        if new is None or new.values is None or old.values is None:
            continue
        has_grown = (old.values.size, new.values.size) == replayed.script.change.lengths
        is_of_data = old.site in by_record or (has_grown and new.extra)
        rates = grouping.rate_of(old) or 0.0, grouping.rate_of(new)
        if is_of_data and rates[1] and abs(rates[0] - rates[1]) > SAME_SCALE:
            yield Leak("rate-differs", old.site, f"{rates[0]:.6g} against {rates[1]:.6g}")
            return


def _located(caller: Caller, replayed: TracedCall) -> dict[DrawKey, list[int]]:
    """Return where the added rows' entries lie, in draws that are made for only some of the rows.

    The rows before a place account for as many entries as the draw has on those rows alone.
    Any matching of two runs' draws gives an upper bound on the loss, if it is fixed before the loss
    is seen. So it is read off the lengths of the draws alone.
    """
    run, change = replayed.run, replayed.run.script.change
    draws = [
        draw
        for draw in run.draws.values()
        if draw.extra > 0 and draw.values is not None and not draw.is_within_step
        if (len(draw.values) - draw.extra, len(draw.values)) != change.lengths
    ]
    if not draws:
        return {}
    rows = change.rows[1]
    if not rows or rows[0] == len(change.second) - len(rows):
        return {}
    script = attrs.evolve(run.script, change=RowDifference())

    def lengths(count: int) -> list[int]:
        made = caller.call(replayed.data[:count], script, replayed).run.draws if count else {}
        values = (made[draw.key].values if draw.key in made else None for draw in draws)
        return [0 if each is None or not each.ndim else len(each) for each in values]

    blocks = np.split(np.array(rows), np.flatnonzero(np.diff(rows) != 1) + 1)
    starts = [lengths(int(block[0])) for block in blocks[:_MOST_BLOCKS]]
    stops = [lengths(int(block[-1]) + 1) for block in blocks[: _MOST_BLOCKS * (len(blocks) > 1)]]
    places = {}
    for at, draw in enumerate(draws):
        spans = [n for a, b in zip(starts, stops, strict=False) for n in range(a[at], b[at])]
        if len(set(spans)) != draw.extra:
            spans = list(range(starts[0][at], starts[0][at] + draw.extra))
        if draw.values is not None and max(spans) < len(draw.values):
            places[draw.key] = sorted(set(spans))
    return places
