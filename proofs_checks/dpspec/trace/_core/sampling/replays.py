"""Replaying a run with the differing record inside its samples and outside them.

`sampling` and `replaced_samples` say what the replays show. If they show no sample, the pair is
charged as if there were none, and its coins are forced both ways like any others.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from random import Random
from typing import Any

import attrs

from dpspec.trace._core.accounting import costs
from dpspec.trace._core.accounting.accountant import Accountant
from dpspec.trace._core.accounting.product import is_amplified
from dpspec.trace._core.calls import Caller, TracedCall
from dpspec.trace._core.following.drawing import UNIFORM_ENDS
from dpspec.trace._core.following.records import Draw
from dpspec.trace._core.following.script import DrawKey, RowDifference, Script
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.measurement import Measurement

from . import grouping, replacement
from .grouping import SampledSteps

# A held coin keeps this share of its side away from the rate, so that it stays there as a float32.
_MARGIN = 1e-3

Coins = dict[DrawKey, float]


class SampledReplays:
    def __init__(
        self,
        caller: Caller,
        accountant: Accountant,
        compared: Callable[[TracedCall, TracedCall], Measurement],
        public_size: bool,
    ) -> None:
        self._caller, self._accountant, self._compared = caller, accountant, compared
        self.public_size = public_size
        self.has_seen_coins = False
        """With a public size: whether any run may have drawn a Poisson sample."""
        self._grows_with_data: dict[Site, bool] = {}

    def measure(self, recorded: TracedCall, data: list[Any]) -> Measurement:
        if self.public_size and not self.has_seen_coins:
            self.has_seen_coins = any(draw.thresholds for draw in recorded.run.draws.values())
        if len(data) > len(recorded.data):
            return self._added(recorded, data)
        return self._replaced(recorded, data)

    def _replay(self, recorded: TracedCall, data: list[Any], **changes: Any) -> Measurement:
        script = attrs.evolve(recorded.run.script, **changes)
        return self._compared(recorded, self._caller.watched(data, script, recorded))

    def _higher(self, *measurements: Measurement) -> Measurement:
        return max(measurements, key=lambda m: (bool(m.leaks), self._accountant.loss(m.costs)))

    def _added(self, recorded: TracedCall, data: list[Any]) -> Measurement:
        run, rows = recorded.run, len(recorded.data)
        samples, by_record, plain = grouping.samples_of(run), frozenset[Site](), None
        if grouping.coins_by_record(run, rows) or not (rows or samples):
            plain = self._replay(recorded, data)
            longer = grouping.coins_by_record(plain.second.run, len(data))
            by_record = frozenset(s for s in longer if run.occurrences[s] == longer[s] * rows)
        if by_record:
            plain = self._replay(recorded, data, by_record=by_record)
            replayed, vectors = plain.second.run, {sample.key: sample for sample in samples}
            samples = [
                vectors.get(key, draw)
                for key, draw in replayed.draws.items()
                if key in vectors or (key[1] < 0 and grouping.is_sample(replayed, draw))
            ]
        if not samples:
            return _with_doubts(plain or self._replay(recorded, data))

        def both_sides(groups: Sequence[SampledSteps]) -> list[Measurement]:
            held = _opposite_coins(groups, run.script)
            return [self._replay(recorded, data, by_record=by_record, own_coins=c) for c in held]

        # A person's other rows have coins of their own, which may fall any way.
        lost, gained = run.script.change.rows
        has_one_coin = not (by_record and len(gained) > 1) and not (
            lost and any(_length(sample) in (None, rows) for sample in samples)
        )
        for groups in grouping.groupings(samples, len(run.steps)) if has_one_coin else ():
            one, other = both_sides(groups)
            if one.leaks or other.leaks:
                return one if one.leaks else other
            if not _are_in_step(one, other):
                break
            if (steps := grouping.credited(groups, one.second.run, other.second.run)) is not None:
                sites = frozenset(sample.site for sample in samples)
                is_credited = any(step.group is not None for step in steps)
                sampled = sites if is_credited else frozenset()
                shown = attrs.evolve(self._higher(one, other), steps=steps, sampled=sampled)
                if partly := self._partly_drawn(shown, groups):
                    return partly
                unplaced = samples[0].site if lost and not is_credited else None
                return _with_doubts(shown, sites, _shared_step(groups) or unplaced)
        # What the coins let in may cancel, so they are not always held all one way.
        together, apart = [samples], [[sample] for sample in samples]
        groups = [SampledSteps(s, range(0)) for s in (apart if run.script.seed % 2 else together)]
        return _with_doubts(
            self._higher(*both_sides(groups), plain or self._replay(recorded, data))
        )

    def _partly_drawn(
        self, whole: Measurement, groups: Sequence[SampledSteps]
    ) -> Measurement | None:
        """Return a run that costs more because only some of a group's samples draw the record."""
        if (site := _shared_step(groups)) is None:
            return None
        script, loss = whole.second.run.script, self._accountant.loss
        most = loss(_always_drawn(whole).costs) * (1 + _MARGIN)
        apart = [SampledSteps([each], group.steps) for group in groups for each in group.samples]
        for coins in _opposite_coins(apart, script):
            held = attrs.evolve(whole.first.run.script, own_coins=coins)
            first = self._caller.call(whole.first.data, held)
            partly = self._replay(first, whole.second.data, by_record=script.by_record)
            if partly.leaks or loss(partly.costs) > most:
                return _with_doubts(partly, uncredited=site)
        return None

    def _replaced(self, recorded: TracedCall, data: list[Any]) -> Measurement:
        run, rows = recorded.run, len(data)
        by_record = [s for s in grouping.coins_by_record(run, rows) if self._grows(recorded, s)]
        candidates = (
            draw
            for draw in run.draws.values()
            if (draw.thresholds and (_length(draw) == rows or draw.site in by_record))
            or (draw.picks and draw.picks[1] == rows)
            if draw.steps_before < len(run.steps)
        )
        samples = [draw for draw in candidates if grouping.is_sample(run, draw)]
        # Coins for only some of the rows, or for each person, may be a sample too.
        used = (d for d in grouping.samples_of(run) if d.steps_before < len(run.steps))
        fewer = [draw for draw in used if (_length(draw) or 0) < rows]
        uncredited = next((d.site for d in [*samples, *fewer] if d.picks is None), None)
        row = run.script.change.replaced if samples else None
        own = [d for d in samples if d.site not in by_record or d.key[1] % rows == row]
        for groups in grouping.groupings(own, len(run.steps)) if row is not None else ():
            coins = _opposite_coins(groups, run.script)
            seconds = [self._replay(recorded, data, own_coins=each) for each in coins]
            if leaking := next((each for each in seconds if each.leaks), None):
                if self.public_size and self._leaves_out(recorded, data, own):
                    return leaking
                break
            firsts = [self._replay(recorded, recorded.data, own_coins=each) for each in coins]
            if any(each.leaks for each in firsts) or not _are_in_step(*firsts, *seconds):
                break
            runs = [(a.second.run, b.second.run) for a, b in zip(firsts, seconds, strict=True)]
            if (credit := replacement.credit(groups, *runs)) is not None:
                shown = attrs.evolve(self._higher(*seconds), steps=credit.steps(None))
                if partly := self._partly_drawn(shown, groups):
                    return partly
                shown = self._charged(shown, credit)
                sampled = frozenset(sample.site for sample in own) - credit.unconfirmed
                loose = _shared_step(groups) or _not_amplified(shown, groups)
                loose = loose or next((draw.site for draw in fewer), None)
                return _with_doubts(attrs.evolve(shown, sampled=sampled), uncredited=loose)
        return _with_doubts(self._replay(recorded, data), uncredited=uncredited)

    def _charged(self, amplified: Measurement, credit: replacement.Credit) -> Measurement:
        fits, loss = self._accountant.fits, self._accountant.loss
        if self.public_size:
            sides = (attrs.evolve(amplified, steps=credit.steps(side)) for side in (0, 1))
            return max(sides, key=lambda side: (not fits(side.costs), loss(side.costs)))
        if fits(amplified.costs):
            return amplified
        # Both are bounds, and where the first is not exact the second may be lower.
        plain = _always_drawn(amplified)
        is_lower = loss(plain.costs) < loss(amplified.costs)
        return plain if is_lower or fits(plain.costs) else amplified

    def _grows(self, recorded: TracedCall, site: Site) -> bool:
        """Whether a site draws more coins for more rows, and so not as many by chance."""
        if site not in self._grows_with_data:
            script = attrs.evolve(recorded.run.script, change=RowDifference())
            longer = self._caller.call([*recorded.data, recorded.data[-1]], script).run
            self._grows_with_data[site] = longer.occurrences[site] > recorded.run.occurrences[site]
        return self._grows_with_data[site]

    def _leaves_out(self, recorded: TracedCall, data: list[Any], samples: list[Draw]) -> bool:
        """Whether the Poisson samples hide the record from some steps, when they do not draw it.

        Coins that only send it to other steps, as a split of the data does, are no such samples.
        """
        if any(sample.picks for sample in samples):
            return False
        moved = []
        for coins in _opposite_coins([SampledSteps(samples, range(0))], recorded.run.script):
            first = self._caller.call(
                recorded.data, attrs.evolve(recorded.run.script, own_coins=coins)
            )
            measured = self._replay(first, data).second.run.measured
            moved.append({at for at, each in enumerate(measured) if each is None or each.cost})
        return moved[0] < moved[1] or moved[1] < moved[0]


def _always_drawn(measurement: Measurement) -> Measurement:
    return attrs.evolve(measurement, steps=[attrs.evolve(s, rate=1.0) for s in measurement.steps])


def _are_in_step(*measurements: Measurement) -> bool:
    """Samples are tied to steps by their places, which keys from the data may shift."""
    keyed = (each.second.run.keyed for each in measurements)
    return all(each.is_in_step for each in keyed if each)


def _length(draw: Draw) -> int | None:
    return None if draw.values is None or not draw.values.ndim else len(draw.values)


def _opposite_coins(groups: Sequence[SampledSteps], script: Script) -> tuple[Coins, Coins]:
    """Return two ways to hold the coins. A group's are all below their rates in just one."""
    random, one, other = Random(script.seed), Coins(), Coins()
    for group in groups:
        below, above = (one, other) if random.random() < 1 / 2 else (other, one)
        for sample in group.samples:
            rate, share = grouping.rate_of(sample), random.uniform(_MARGIN, 1 - _MARGIN)
            if rate is None or math.isnan(rate) or not group.steps:
                below[sample.key], above[sample.key] = UNIFORM_ENDS["low"], UNIFORM_ENDS["high"]
            else:
                below[sample.key], above[sample.key] = rate * share, rate + (1 - rate) * share
    return one, other


def _shared_step(groups: Sequence[SampledSteps]) -> Site | None:
    """One record that several samples may feed to a step is charged for all at once."""
    return next((group.samples[0].site for group in groups if len(group.samples) > 1), None)


def _not_amplified(measurement: Measurement, groups: Sequence[SampledSteps]) -> Site | None:
    replaced = (cost for cost in measurement.costs if isinstance(cost, costs.Replaced))
    return None if all(map(is_amplified, replaced)) else groups[0].samples[0].site


def _with_doubts(
    measurement: Measurement,
    followed: frozenset[Site] = frozenset(),
    uncredited: Site | None = None,
) -> Measurement:
    """Add the sites of unmatched draws, which may have made the measured loss too high."""
    runs = measurement.runs
    asked: dict[Site, tuple[list[Hashable], list[Hashable]]] = {}
    coins = []
    for side, run in enumerate(runs):
        for draw in run.draws.values():
            if draw.steps_before < len(run.steps) and not draw.is_within_step:
                is_matched = draw.key in runs[1].draws and runs[1].draws[draw.key].is_matched
                shape = None if draw.values is None or is_matched else draw.values.shape
                asked.setdefault(draw.site, ([], []))[side].append((draw.signature, shape))
                coins += [draw.site] if draw.thresholds else []
    misaligned = frozenset(site for site, (a, b) in asked.items() if a != b) - followed
    uncredited = uncredited or next((site for site in coins if site in misaligned), None)
    return attrs.evolve(measurement, misaligned=misaligned, uncredited=uncredited)
