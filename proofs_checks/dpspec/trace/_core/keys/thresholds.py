"""The box in which the keys that only one run has stay hidden, and the chance of leaving it."""

import itertools
import math
from collections.abc import Iterator
from random import Random
from typing import Any

import attrs
import numpy as np

from dpspec.trace._core.accounting import costs
from dpspec.trace._core.accounting.accountant import Accountant
from dpspec.trace._core.accounting.distributions import Distribution
from dpspec.trace._core.calls import Caller, TracedCall
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.following.steps import Measured, TakenStep, WeightedChoice
from dpspec.trace._core.following.sums import distributions, holding, law_of, numbers_in
from dpspec.trace._core.measurement import Leak, Measurement, NewKey, StepCost, chance_of_any

Range = tuple[float, float]

# A sum with no effect this many scales out, and then that many, is taken to have none at all.
_REACHES = (60, 100_000)
_POINTS_IF_NEW, _POINTS_IF_KNOWN, _MAX_OUTCOMES_TRIED = 8, 1, 4
# In scales. A sum that shows when it is moved by this much needs no search for its threshold.
_NUDGE = 1e-6
_EVERYWHERE = (-math.inf, math.inf)


@attrs.frozen(eq=False)
class _Extra:
    """One entry of the step at `place`, which is held at a `value`."""

    place: int
    entry: int
    step: TakenStep
    law: Distribution
    value: float

    def far(self, side: int, reach: float = _REACHES[-1]) -> float:
        way = reach * self.law.scale + (reach == _REACHES[-1]) * reach
        return self.value + side * (
            math.ceil(way / self.law.grid) * self.law.grid if self.law.grid else way
        )

    def within(self, ends: Range) -> Range:
        return max(ends[0], self.far(-1)), min(ends[1], self.far(1))


class Thresholds:
    def __init__(self, caller: Caller, accountant: Accountant) -> None:
        self._caller, self._accountant = caller, accountant
        self._ranges: dict[Site, Range] = {}
        self._refuted = 0.0
        """The highest chance that was over the claim in a box found for it."""
        self.found: dict[Site, float] = {}
        """Each site's threshold, or the outcome of its choice that shows a key."""

    def charged(self, measurement: Measurement) -> Measurement:
        """Add the chance that a key shows. With no threshold to hide it, it is a leak."""
        calls = [
            c for c in (measurement.first, measurement.second) if c.run.keyed and c.run.keyed.held
        ]
        if measurement.leaks or not calls:
            return measurement
        charged = self._charged(measurement, calls, recalls=True)
        # The box of an earlier pair may be smaller than it need be.
        if charged is None or (
            charged.key_chance > self._refuted and not self._accountant.fits(charged.costs)
        ):
            charged = self._charged(measurement, calls, recalls=False)
            if charged is not None and not self._accountant.fits(charged.costs):
                self._refuted = max(self._refuted, charged.key_chance)
        # Only a threshold tells keys from a branch on the data, unless the claim has a δ for coins.
        if (
            charged is None
            or not (charged.new_keys or self.found)
            or (self._accountant.is_pure and any(key.law is None for key in charged.new_keys))
        ):
            step = calls[-1].run.steps[min(calls[-1].run.keyed.held)]  # type: ignore[union-attr]
            leak = Leak("shape-differs", step.site, "one dataset has keys that the other lacks")
            return attrs.evolve(measurement, leaks=[leak])
        return charged

    def _charged(
        self, measurement: Measurement, calls: list[TracedCall], *, recalls: bool
    ) -> Measurement | None:
        sides = []
        for call in calls:
            box = _Box(self._caller, call, Random(measurement.path.seed))
            keys = box.recalled(self._ranges) if recalls else box.found(self._ranges)
            if keys is None:
                return None
            sides.append(keys)
        keys = max(sides, key=_chance)
        for key in (key for side in sides for key in side if math.isfinite(key.high)):
            self.found[key.step.site] = key.high
        second, relied_on = measurement.second.run, list(measurement.relied_on)
        for place, entries in second.keyed.held.items() if second.keyed else ():
            step = second.steps[place]
            relied_on += [(step, entries.reshape(np.shape(step.result)))] if step.ids else []
        steps = [*measurement.steps, *([_cost_of(keys)] if keys else [])]
        return attrs.evolve(measurement, steps=steps, relied_on=relied_on, new_keys=keys)


def _chance(keys: list[NewKey]) -> float:
    return chance_of_any(key.chance for key in keys)


def _cost_of(keys: list[NewKey]) -> StepCost:
    key, cost = max(keys, key=lambda each: each.chance), costs.Revealing(_chance(keys))
    family: Any = key.law.family if key.law else "choice"
    threshold = key.high if key.law and math.isfinite(key.high) else None
    scale = key.law.scale if key.law else None
    return StepCost(key.step, Measured(family, len(keys), scale, cost=cost, threshold=threshold))


class _Box:
    """The sums and choices that one call holds, and where they may go with no effect."""

    def __init__(self, caller: Caller, call: TracedCall, random: Random) -> None:
        assert call.run.keyed is not None
        self._caller, self._call, self._random = caller, call, random
        self._extras: list[_Extra] = []
        self._choices: dict[int, WeightedChoice] = {}
        self._is_secret = True
        for place, is_held in call.run.keyed.held.items():
            step, entries = call.run.steps[place], np.flatnonzero(is_held)
            self._is_secret &= all(map(caller.facts.is_secret, step.sources))
            if isinstance(law := law_of(step), WeightedChoice):
                self._choices[place] = law
            elif law is not None:
                laws, values = distributions(law, entries), numbers_in(step.result)[entries]
                rows = zip(entries.tolist(), laws, values.tolist(), strict=True)
                self._extras += [_Extra(place, entry, step, *rest) for entry, *rest in rows]  # type: ignore[arg-type]

    def _allows(self, values: dict[_Extra, float], others: dict[int, Any] | None = None) -> bool:
        numbers: dict[int, Any] = {}
        for extra, value in values.items():
            numbers.setdefault(extra.place, numbers_in(extra.step.result))[extra.entry] = value
        steps = self._call.run.steps
        results = {place: holding(steps[place].result, each) for place, each in numbers.items()}
        return self._caller.repeats_with(self._call, results | (others or {}))

    def recalled(self, known: dict[Site, Range]) -> list[NewKey] | None:
        """Return the keys in the box that these sites had before, if it still hides them."""
        ranges = {extra: known.get(extra.step.site, (0.0, -1.0)) for extra in self._extras}
        if not all(low <= extra.value <= high for extra, (low, high) in ranges.items()):
            return None
        return self._keys(ranges, _POINTS_IF_KNOWN)

    def found(self, known: dict[Site, Range]) -> list[NewKey] | None:
        """Where a key must pass two tests, either hides it. So both orders are tried."""
        is_mixed = len({(extra.step.site, extra.law) for extra in self._extras}) > 1
        orders = [self._extras, self._extras[::-1]][: 1 + is_mixed]
        boxes = [
            (ranges, self._keys(ranges, _POINTS_IF_NEW))
            for ranges in (self._grown(order, known) for order in orders)
        ]
        if not (passed := [(ranges, keys) for ranges, keys in boxes if keys is not None]):
            return None
        ranges, keys = min(passed, key=lambda box: _chance(box[1]))
        for site, alike in itertools.groupby(
            sorted(ranges, key=lambda extra: extra.step.site.number), lambda extra: extra.step.site
        ):
            lows, highs = zip(*map(ranges.__getitem__, alike), strict=True)
            known[site] = max(lows), min(highs)
        return keys

    def _grown(self, order: list[_Extra], known: dict[Site, Range]) -> dict[_Extra, Range]:
        """Move each sum as far as it can go, while those before it stay at their own ends."""
        ends: dict[int, dict[_Extra, float]] = {-1: {}, 1: {}}
        for side, reached in ends.items():
            guesses = {each[side > 0] for each in known.values()}
            corner: dict[_Extra, float] = {}
            for extra in order:
                reached[extra] = end = self._end(extra, side, corner, guesses)
                corner[extra] = end if math.isfinite(end) else extra.far(side)
                guesses.add(end)
        return {extra: (ends[-1][extra], ends[1][extra]) for extra in order}

    def _end(
        self, extra: _Extra, side: int, corner: dict[_Extra, float], guesses: set[float]
    ) -> float:
        """Return the last value on one side with no effect, to the last digit: δ may be tight."""

        def allows(value: float) -> bool:
            return self._allows(corner | {extra: value})

        inside, grid = extra.value, extra.law.grid
        if not allows(inside + side * (grid or _NUDGE * extra.law.scale)):
            return inside
        for outside in (extra.far(side, reach) for reach in _REACHES):
            if not allows(outside):
                break
            inside = outside
        else:
            return side * math.inf
        for guess in sorted(guesses):
            after = guess + side * grid if grid else math.nextafter(guess, outside)
            is_between = side * inside <= side * guess < side * outside
            if (
                is_between
                and not (grid and (guess - inside) % grid)
                and allows(guess)
                and not allows(after)
            ):
                return guess
        resolution = grid or math.ulp(extra.law.scale)
        while abs(outside - inside) > resolution:
            half = (outside - inside) / 2
            middle = inside + (math.trunc(half / grid) * grid if grid else half)
            if middle in (inside, outside):
                break
            inside, outside = (middle, outside) if allows(middle) else (inside, middle)
        return inside

    def _keys(self, ranges: dict[_Extra, Range], points: int) -> list[NewKey] | None:
        """Test the box, and return the keys that can leave it."""
        # A sum that can hardly move is published, perhaps rounded, and is under no threshold.
        is_wide = (0 < extra.law.scale < high - low for extra, (low, high) in ranges.items())
        if not self._is_secret or not all(is_wide):
            return None
        keys = [
            NewKey(e.step, e.law.chance_outside(*ends), e.law, *ends)
            for e, ends in ranges.items()
            if ends != _EVERYWHERE
        ]
        free = {}
        for place, law in self._choices.items():
            step, chances = self._call.run.steps[place], law.chances()
            outcomes = [law.outcome(step.result, index) for index in range(len(chances))]
            others = [i for i, each in enumerate(outcomes) if not np.array_equal(each, step.result)]
            tried = self._random.sample(others, min(len(others), _MAX_OUTCOMES_TRIED))
            shown = next((i for i in tried if not self._allows({}, {place: outcomes[i]})), None)
            if shown is None:
                free[place] = outcomes
            else:
                keys.append(NewKey(step, float(chances[others].sum()), None, high=shown))
        for values in self._points(ranges, points) if ranges or len(free) > 1 else ():
            if not self._allows(
                values, {at: self._random.choice(each) for at, each in free.items()}
            ):
                return None
        return keys

    def _points(self, ranges: dict[_Extra, Range], count: int) -> Iterator[dict[_Extra, float]]:
        ends, random = {extra: extra.within(each) for extra, each in ranges.items()}, self._random
        yield from ({extra: each[side] for extra, each in ends.items()} for side in (1, 0))
        for _ in range(count):
            point = {}
            for extra, (low, high) in ends.items():
                law = extra.law
                way = random.gauss(0, random.choice([1, 3, 10]) * law.scale)
                way = round(way / law.grid) * law.grid if law.grid else way
                wanted = random.choice([law.centre + way, law.centre + way, high - abs(way), low])
                point[extra] = min(max(wanted, low), high)
            yield point
