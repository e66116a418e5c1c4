"""Deciding the verdict: "could-not-trace", until a bug is found or a pass is fully shown."""

from collections.abc import Hashable
from random import Random
from typing import Any

import attrs

from dpspec.domains._base import Domain, Pair

from .accounting import costs
from .accounting.accountant import Envelope
from .calls import CouldNotTrace, RaisedError
from .declared_calls import DeclaredCalls
from .following.paths import RARE_PATHS, Path
from .following.sites import Site
from .following.steps import Measured
from .kinds import Verdict
from .measurement import Measurement, StepCost
from .pairs import Measurer
from .shared_draws import holds_for_its_draws, route_of

# Losses within this relative error are equal, since a long sum of floats may be off by as much.
ROUNDING = 1e-7
_MAX_LEAKS = 3
_MAX_ROUNDING = 0.1
# How many early pairs are kept to try as a process's first call, and how many the last check tries.
_FIRST_CALL_PAIRS, _LAST_FIRST_CALLS = 24, 2
# A shuffle that matters with chance p passes both tests with chance p^4 (1 - p)^16 < 5e-5.
_RESHUFFLES, _FRESH_PATHS = 16, 3
_STEERED_PATHS = 12


@attrs.frozen(eq=False)
class PairTrial:
    """One pair on one path. `loss` is a rough estimate, used only to rank trials."""

    keys: Pair
    measurement: Measurement
    loss: float


@attrs.define
class TraceTally:
    """What was seen over all pairs."""

    pairs: int = 0
    returned: int = 0
    raised_on_purpose: int = 0
    """The pairs on which the code chose to raise, after a step."""
    largest: int = 0
    failure: RaisedError | None = None
    out_of_range: int | None = None
    """The fewest rows of an unusually large dataset that was skipped for overflow or rounding."""
    steps: dict[Site, Any] = attrs.field(factory=dict)
    moved: set[Site] = attrs.field(factory=set)

    def add(self, measurement: Measurement) -> None:
        self.pairs += 1
        self.largest = max(self.largest, len(measurement.second.data))
        failure = measurement.first.failure or measurement.second.failure
        self.returned += failure is None
        self.raised_on_purpose += bool(failure and failure.is_deliberate and measurement.steps)
        self.failure = self.failure or failure
        for spending in measurement.steps:
            self.steps[spending.step.site] = spending.step.given
            if _has_moved(spending):
                self.moved.add(spending.step.site)

    @property
    def failures_in_words(self) -> str:
        return (
            f"On {self.pairs - self.returned:,} of {self.pairs:,} pairs both calls raised an "
            f"exception, such as {self.failure}."
        )


class Judge:
    def __init__(self, domain: Domain, measurer: Measurer) -> None:
        self._domain, self._measurer = domain, measurer
        self._accountant = measurer.accountant
        self.tally = TraceTally()
        self.leaks: dict[Hashable, PairTrial] = {}
        self.worst: PairTrial | None = None
        """The highest of the trials that are over the claim, or else of those within it."""
        self.is_overspent = False
        self.doubtful: PairTrial | None = None
        """A trial that is not within the claim, but whose loss may be overestimated."""
        self.adaptive: PairTrial | None = None
        """A trial that is within the claim, but not together with its pair's other paths."""
        self.riskiest: PairTrial | None = None
        """The trial on which a key that only one dataset has is likeliest to be shown."""
        self.furthest: PairTrial | None = None
        """The trial whose cells could cost most, if the same shifts came at other values."""
        self._far_rank = False, 0.0
        self.declared = DeclaredCalls()
        self._envelopes: dict[Hashable, Envelope] = {}
        self._widening: dict[Hashable, list[Path]] = {}
        """The paths that have added something to each pair's envelope."""
        self._first_pairs: dict[Pair, None] = {}
        self._has_seen_noise_matter = False
        self._first_calls = TraceTally()
        self._has_concluded = False

    @property
    def verdict(self) -> Verdict:
        if self.leaks:
            return "uncovered"
        if self.is_overspent:
            return "overspent"
        if refuted := self.declared.refuted:
            return "overspent" if refuted.outcome == "overspent" else "uncovered"
        is_shown = self.is_clear and self._has_concluded and self.declared.are_upheld
        return "within-claim" if is_shown else "could-not-trace"

    @property
    def is_clear(self) -> bool:
        """Whether nothing that has been seen so far stands against a pass."""
        has_doubts = self.has_found_a_fault or self.doubtful or self.adaptive
        return not has_doubts and self.unmet_condition() is None

    @property
    def has_found_a_fault(self) -> bool:
        return self.is_overspent or bool(self.leaks)

    def examine(self, keys: Pair, path: Path) -> PairTrial | None:
        """Measure a pair on a path, and count it. None if overflow or rounding spoils it."""
        if not self._domain.are_neighbours(*keys):
            raise CouldNotTrace("dpspec proposed two datasets that are not neighbours.")
        first, second = map(self._domain.data, keys)
        measurement = self._measurer.measure(first, second, path)
        if self._domain.is_unusually_large(keys[1]) and self._is_float_artifact(measurement):
            rows = len(measurement.second.data)
            self.tally.out_of_range = min(self.tally.out_of_range or rows, rows)
            return None
        trial = PairTrial(keys, measurement, self._accountant.loss(measurement.costs))
        for leak in measurement.reported_leaks:
            if leak.identity not in self.leaks and len(self.leaks) < _MAX_LEAKS:
                self._check_repeats(measurement)
                self.leaks[leak.identity] = trial
        if not measurement.leaks:
            self._judge_loss(trial)
            if measurement.key_chance > (
                self.riskiest.measurement.key_chance if self.riskiest else 0
            ):
                self.riskiest = trial
        if self.is_overspent and self.worst is not None:
            self._measurer.cells.refuted_at = self.worst.loss
        self.tally.add(measurement)
        if path.is_first_call:
            self._first_calls.add(measurement)
        if len(self._first_pairs) < _FIRST_CALL_PAIRS:
            self._first_pairs[keys] = None
        return trial

    def _is_float_artifact(self, measurement: Measurement) -> bool:
        """Whether a number overflowed, or the claim is exceeded only through rounding."""
        if measurement.has_left_the_floats:
            return True
        rounding = max((each.measured.rounding for each in measurement.steps), default=0.0)
        if measurement.leaks or not rounding or self._accountant.fits(measurement.costs):
            return False
        overshoot = self._accountant.spend(measurement.costs).overshoot
        return overshoot <= (1 + min(rounding, _MAX_ROUNDING)) ** 2

    @property
    def shown(self) -> PairTrial | None:
        """The trial that a report shows."""
        return next(iter(self.leaks.values()), self.worst)

    def prefer(self, keys: Pair, path: Path) -> bool:
        """Examine a simpler trial. If it is as bad, show it from now on and return True."""
        trial = self.examine(keys, path)
        for name in list(self.leaks)[:1]:
            if trial is not None and trial.measurement.leak(name) is not None:
                self.leaks[name] = trial
        return trial is not None and trial is self.shown

    def _judge_loss(self, trial: PairTrial) -> None:
        measurement = trial.measurement
        if self.is_overspent and not _is_as_high(trial, self.worst):
            return
        if self._accountant.fits(measurement.costs):
            if not self.is_overspent:
                self._accept(trial)
            return
        if self.is_overspent and not (measurement.misaligned or measurement.uncredited):
            self.worst = trial
        elif (
            self.doubtful is None or _is_as_high(trial, self.doubtful) or not measurement.misaligned
        ):
            # Set first, so that it cannot pass if time runs out during the check below.
            self.doubtful = trial
            if self._is_surely_overspent(measurement):
                self._check_repeats(measurement)
                self.worst, self.is_overspent = trial, True

    def _is_surely_overspent(self, over: Measurement) -> bool:
        """Whether the steps exceed the claim however the two runs' shuffles are matched.

        If not, the verdict is "could-not-trace" and not "overspent". Neither is a pass.
        """
        measurer, random, recorded = self._measurer, Random(over.path.seed), over.first
        if over.uncredited is not None or not self._accountant.spend(over.costs).exceeds:
            return False
        if not over.misaligned:
            return True
        # If no shuffle changes the recorded run's values, then no matching does.
        for _ in range(_RESHUFFLES):
            redrawn = dict.fromkeys(over.misaligned, random.getrandbits(64))
            script = attrs.evolve(recorded.run.script, redrawn=redrawn)
            if not measurer.caller.call(recorded.data, script, recorded).repeats(recorded):
                return False
        paths = (attrs.evolve(over.path, seed=random.getrandbits(64)) for _ in range(_FRESH_PATHS))
        fresh = (measurer.measure(*over.pair, path) for path in paths)
        return not any(not each.leaks and self._accountant.fits(each.costs) for each in fresh)

    def _accept(self, trial: PairTrial) -> None:
        measurement = trial.measurement
        # A cell's loss is that of one outcome, so no filter covers what is chosen after it.
        has_cell = any(_is_one_cell(each.measured) for each in measurement.steps)
        if self._accountant.needs_a_filter or (has_cell and not self._accountant.is_pure):
            name = trial.keys, any(each.measured.is_compared for each in measurement.steps)
            envelope = self._envelopes.get(name)
            route = route_of(measurement)
            wider = self._accountant.add_path(measurement.costs, route, envelope)
            self._envelopes[name] = wider
            if not (envelope and envelope.covers(wider)):
                paths = self._widening.setdefault(name, [])
                if envelope and not (self.adaptive or self._accountant.holds(wider)):
                    holds = holds_for_its_draws(self._measurer, measurement, paths)
                    self.adaptive = None if holds else trial
                paths.append(measurement.path)
        if (far := measurement.far_costs) is not None:
            is_over, loss = not self._accountant.fits(far), self._accountant.loss(far)
            if (is_over, loss * (1 + ROUNDING)) >= self._far_rank:
                self.furthest, self._far_rank = trial, (is_over, loss)
                self._measurer.cells.is_over_further_out = is_over
        self.declared.note(measurement, len(self._measurer.caller.lines.seen))
        if not self._has_seen_noise_matter and any(map(_has_moved, measurement.steps)):
            self._has_seen_noise_matter = self._measurer.output_depends_on_noise(measurement.first)
        if _is_as_high(trial, self.worst):
            self.worst, self.declared.worst = trial, measurement

    def _check_repeats(self, measurement: Measurement) -> None:
        for outcome in (measurement.first, measurement.second):
            self._measurer.repeatability.check_repeats(outcome)

    def examine_first_calls(self, random: Random, count: int) -> None:
        """Try some of the first pairs, and the worst, as if nothing had been called before."""
        caller = self._measurer.caller
        if caller.state.has_changed or caller.lines_of_the_first_call_alone:
            for keys in [
                *list(self._first_pairs)[:count],
                *([self.worst.keys] if self.worst else []),
            ]:
                if not self.has_found_a_fault:
                    self.examine(keys, Path(seed=random.getrandbits(64), is_first_call=True))

    def conclude(self, random: Random) -> None:
        """Make the last checks. Call it only once the whole plan of work is finished."""
        if (worst := self.worst) is not None:
            self._measurer.repeatability.check(worst.measurement.second)
            is_steered = self._measurer.cells.are_used or self._measurer.thresholds.found
            for path in (*[Path(seed=0)] * (_STEERED_PATHS if is_steered else 1), *RARE_PATHS):
                if not self.has_found_a_fault:
                    self.examine(worst.keys, attrs.evolve(path, seed=random.getrandbits(64)))
        self.examine_first_calls(random, _LAST_FIRST_CALLS)
        self._has_concluded = True

    def unmet_condition(self) -> str | None:
        """Say which condition of a pass has not been shown, if no trial is to blame."""
        tally = self.tally
        if not tally.returned:
            return f"Every call raised an exception, so nothing was checked: {tally.failure}."
        if not tally.moved:
            return (
                "No noisy value depended on the data in any pair tried, so nothing was checked. "
                "Make sure that the code adds noise, returns what it releases, and does not filter "
                "out all the records of the domain."
            ) + (f" Some calls raised {tally.failure}." if tally.failure else "")
        if 2 * (tally.returned + tally.raised_on_purpose) <= tally.pairs:
            return f"{tally.failures_in_words} Narrow the domain, for example with min_size."
        if not self._has_seen_noise_matter:
            return (
                "The output never depended on the noisy values, so the real release was not "
                "checked. Return it from the function, or pick it out with extract=."
            )
        if (firsts := self._first_calls).pairs and not (
            firsts.returned or firsts.raised_on_purpose
        ):
            return (
                f"With its caches reset as for a first call, the code raised {firsts.failure}. "
                "Move the setup out of the function, and pass in its result."
            )
        if self._far_rank[0] and not (self._domain.is_listed or self._domain.are_answers):
            return (
                "Comparing the noisy values met the claim on the datasets tried, but the same "
                "change to a dataset with other totals may exceed it. Add more noise, also to any "
                "threshold, or trace the comparison alone on `vectors` with the totals' real range."
            )
        for file, line in self._measurer.caller.lines_of_the_first_call_alone:
            return (
                f"{file}:{line} ran in the first call and never again, so the code keeps state "
                "that dpspec cannot reset, such as a file. Pass that state in as an argument."
            )
        return None


def _has_moved(spending: StepCost) -> bool:
    """Sums that are only compared cost nothing if they all move alike."""
    measured = spending.measured
    return measured.cost is not None or (measured.is_compared and measured.shift > 0)


def _is_one_cell(measured: Measured) -> bool:
    return measured.is_compared and isinstance(measured.cost, costs.DiscreteLaplace)


def _is_as_high(trial: PairTrial, other: PairTrial | None) -> bool:
    """Of two equal losses prefer the smaller dataset, which is quicker to run again."""
    if other is None or trial.loss > other.loss * (1 + ROUNDING):
        return True
    is_longer = len(trial.measurement.second.data) > len(other.measurement.second.data)
    return trial.loss >= other.loss * (1 - ROUNDING) and not is_longer
