"""Randomised response: the coins are the same on both sides, and the data says what they mean.

No matching of single outcomes then gives equal outputs. Instead, all the outcomes of a few discrete
draws are listed on both datasets, while every other draw and step is held fixed. That gives two
exact distributions of the output, which are charged as one choice.

This is sound for any set of draws that does not depend on their own outcomes: both datasets'
outputs are the same mixture, over the other randomness, of such distributions. So the draws are
picked by their place alone (those of the changed rows, or all), and a rule that gives way to
another is not used again. The other draws must have one law, and the steps one input, whatever the
outcomes are. Each outcome is an interval of a uniform, and is also run at its ends, to show that
nothing else reads the uniform.

If each lane sets its own entry of the output, the lanes are listed side by side, and are charged as
independent choices. That they are independent is tested on random combinations of their outcomes,
and on those with each number of highest entries among lowest ones, since code may count them.
"""

import contextlib
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import Any

import attrs

from dpspec.trace._core.accounting.accountant import Accountant
from dpspec.trace._core.calls import Caller, TracedCall
from dpspec.trace._core.following.comparisons import Comparison
from dpspec.trace._core.following.lanes import LaneScript
from dpspec.trace._core.following.paths import Forcing
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.script import Script
from dpspec.trace._core.following.signs import SignedSum
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.following.steps import TakenStep, WeightedChoice
from dpspec.trace._core.measurement import Leak, Measurement, StepCost
from dpspec.trace._core.repeatability import Repeatability
from dpspec.trace._core.sampling import grouping

from .outcomes import Listing, NotListed, ReadAgain

# These limits keep the number of calls for one pair small.
_MOST_LANES, _MOST_JOINT_LANES = 1024, 6
_ALL = range(_MOST_LANES)
_MOST_FAILURES = 6
# A site that is seen at one end may be missed at the other, which therefore comes after it too.
_FORCINGS: tuple[Forcing, ...] = ("low", "high", "low")
# One pair in so many has every outcome run at both its ends. The others have one.
_THOROUGH = 16
# How rounds are told apart, and whether only the lanes of the changed rows are listed.
_RULES = tuple(itertools.product(("first", "as often", "every"), (True, False)))


class _NewFacts(Exception):
    """Something was learnt about the code's sites, so the calls made so far are void."""


class Responses:
    def __init__(
        self,
        caller: Caller,
        accountant: Accountant,
        repeatability: Repeatability,
        reused_noise: Callable[[Measurement], list[Leak]],
    ) -> None:
        self._caller, self._accountant = caller, accountant
        self._repeatability, self._reused_noise = repeatability, reused_noise
        self._origin: Site | None = None
        """The site of a first draw, once the listing has been taken up."""
        self._read_again: Site | None = None
        """Where a uniform was drawn that spoilt the last listing."""
        self._failures = self._known = 0
        self._rules = list(_RULES)
        self._seen: set[Site] = set()
        self._conditional: set[Site] = set()
        """The sites that have not always drawn as often as the first."""
        self._tested: set[frozenset[Site]] = set()

    def measure(self, script: Script) -> Measurement | None:
        """Return the steps with the choice of an output, if the listing is in use and holds."""
        return self._stable(script, self._origin) if self._origin else None

    def improved(self, found: Measurement, script: Script) -> Measurement:
        """Take up the listing, if `found` leaks or may charge too much for its coins."""
        if self._origin and self._read_again and not found.leaks:
            # Other paths have relied on the listing, and this one shows that it does not hold.
            return attrs.evolve(found, leaks=[Leak("noise-reused", self._read_again)])
        if self._origin or self._failures >= _MOST_FAILURES:
            return found
        draws = [d for d in found.first.run.draws.values() if not (d.is_noise or d.is_within_step)]
        if not draws or not (found.leaks or self._may_be_loose(found, {d.site for d in draws})):
            return found
        listed = self._stable(script, draws[0].site)
        is_unbounded = listed is not None and listed.steps[-1].measured.shift == math.inf
        if (
            listed is None
            or listed.leaks
            or (is_unbounded and not self._accountant.fits(listed.costs))
        ):
            self._failures += 1
            return found
        self._origin = draws[0].site
        return listed

    def _may_be_loose(self, found: Measurement, sites: set[Site]) -> bool:
        """Whether a coin that was charged has other coins beside it, which may hide its chance."""
        coins = [e.step for e in found.steps if e.measured.cost and e.measured.family == "choice"]
        if not coins or sites <= {site for step in coins for site in step.sources}:
            return False
        is_compared = any(isinstance(step.given, Comparison) for step in coins)
        return is_compared or not self._accountant.fits(found.costs)

    def _stable(self, script: Script, origin: Site) -> Measurement | None:
        while True:
            self._known = self._caller.facts.count
            with contextlib.suppress(_NewFacts):
                found = self._by_some_rule(script, origin)
                self._check_facts()
                return found

    def _check_facts(self) -> None:
        if self._caller.facts.count != self._known:
            raise _NewFacts

    def _by_some_rule(self, script: Script, origin: Site) -> Measurement | None:
        self._read_again = None
        scouting = attrs.evolve(script, lanes=LaneScript(origin, "every", range(0)))
        for forcing in () if self._origin else _FORCINGS:
            self._scouted(attrs.evolve(scouting, draws=forcing))
        if not (drawn := self._scouted(scouting)):
            return None
        failed, tried = [], set()
        for rule in self._rules:
            plan, count = _plan(origin, drawn, self._conditional, script, *rule)
            if plan is None or (plan.anchors, plan.chosen) in tried:
                continue
            tried.add((plan.anchors, plan.chosen))
            for is_joint in _groupings(count if plan.chosen == _ALL else len(plan.chosen)):
                try:
                    found = self._listed(attrs.evolve(script, lanes=plan), count, is_joint=is_joint)
                except NotListed as error:
                    self._read_again = (
                        error.site if isinstance(error, ReadAgain) else self._read_again
                    )
                else:
                    self._read_again = None
                    self._rules = [each for each in self._rules if each not in failed]
                    return found
            failed.append(rule)
        return None

    def _scouted(self, script: Script) -> list[tuple[Site, int]]:
        """Return the site and the size of each discrete draw of a run."""
        lanes = self._caller.call(script.change.first, script).run.lanes
        drawn = lanes.drawn if lanes else []
        counts = Counter(site for site, _ in drawn)
        self._seen |= counts.keys()
        self._conditional |= {s for s in self._seen if drawn and counts[s] != counts[drawn[0][0]]}
        return drawn

    def _listed(self, script: Script, count: int, *, is_joint: bool) -> Measurement:
        recorded = self._call(script.change.first, script, None)
        replayed = self._call(script.change.second, script, recorded)
        if replayed.run.faults:
            raise NotListed
        is_by_row = script.lanes is not None and script.lanes.chosen != _ALL
        listing = Listing(recorded, count if is_by_row else None, is_joint=is_joint)
        sides = [(base, partial(self._again, base)) for base in (recorded, replayed)]
        calls = [replayed]

        def kept(**changes: Any) -> TracedCall:
            calls.append(self._again(replayed, **changes))
            return calls[-1]

        leaves = [listing.leaves(*sides[0]), listing.leaves(replayed, kept)]
        sites = frozenset(listing.sites)
        if not sites or not all(map(self._caller.facts.is_secret, sites)):
            raise NotListed
        is_thorough = sites not in self._tested or script.seed % _THOROUGH == 0
        for (_, again), own in zip(sides, leaves, strict=True):
            listing.test(own, again, Random(script.seed), is_thorough=is_thorough)
        self._tested.add(sites)
        one, other = map(WeightedChoice, listing.log_chances(*leaves))
        taken = TakenStep(next(iter(listing.sites)), other, None, sites)
        steps = [*grouping.unsampled(replayed.run), StepCost(taken, other.against(one, None))]
        found = Measurement(script, recorded, replayed, steps)
        return attrs.evolve(found, leaks=self._reuses(found, calls))

    def _reuses(self, found: Measurement, calls: list[TracedCall]) -> list[Leak]:
        """Check that the steps' noise is used in nothing else, whatever the outcomes are."""
        moved = [each.moved if each else None for each in found.second.run.measured]
        for call in calls:
            pairs = zip(call.run.steps, moved, strict=True)
            relied_on = [(step, entries) for step, entries in pairs if entries is not None]
            if leaks := self._reused_noise(attrs.evolve(found, second=call, relied_on=relied_on)):
                return leaks
            self._check_facts()
        return []

    def _again(self, base: TracedCall, **changes: Any) -> TracedCall:
        """Run with other outcomes. The steps must not notice."""
        script = base.run.script
        assert script.lanes is not None
        script = attrs.evolve(script, lanes=attrs.evolve(script.lanes, **changes))
        call = self._call(base.data, script, base)
        if call.run.faults or any(each and each.cost for each in call.run.measured):
            raise NotListed
        return call

    def _call(self, data: list[Any], script: Script, recorded: TracedCall | None) -> TracedCall:
        call = self._caller.watched(data, script, recorded)
        self._check_facts()
        self._repeatability.check_if_new(call)
        self._check_facts()
        if _feeds_a_step(call.run):
            raise NotListed
        listed = call.run.lanes.sites if call.run.lanes else {}
        for draw in call.run.draws.values():
            if draw.branches and draw.site in listed:
                raise ReadAgain(draw.site)  # The cuts of a formula are not known.
        return call


def _feeds_a_step(run: Run) -> bool:
    """Whether a listed draw may be part of a step, whose result would then not be free of it."""
    listed = run.lanes.sites if run.lanes else {}
    return any(
        isinstance(step.given, SignedSum) or not step.sources.isdisjoint(listed)
        for step in run.steps
    )


def _groupings(lanes: int) -> Iterator[bool]:
    """Yield whether to list the lanes jointly. Side by side is quicker, but not always possible."""
    if lanes > 1:
        yield False
    if lanes <= _MOST_JOINT_LANES:
        yield True


def _plan(
    origin: Site,
    drawn: list[tuple[Site, int]],
    conditional: set[Site],
    script: Script,
    rounds: str,
    is_by_row: bool,
) -> tuple[LaneScript | None, int]:
    """Return the lanes to list by a rule, and how many lanes there are, if the rule applies."""
    (site, size), counts = drawn[0], Counter(site for site, _ in drawn)
    alike = counts.keys() - conditional if rounds == "as often" else set()
    anchors: Any = "every" if rounds == "every" else frozenset([site, *alike])
    count = size * (len(drawn) if rounds == "every" else counts[site])
    if not is_by_row:
        return LaneScript(origin, anchors, _ALL) if count <= _MOST_LANES else None, count
    rows, other_rows = script.change.lengths
    if rows != other_rows or not rows or count % rows:
        return None, count
    each, changed = count // rows, {*itertools.chain(*script.change.rows)}
    chosen = frozenset(row * each + at for row in changed for at in range(each))
    return LaneScript(origin, anchors, chosen) if 0 < len(chosen) <= _MOST_LANES else None, count
