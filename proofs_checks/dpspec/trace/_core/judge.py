"""The verdict. It is "could-not-trace" until a fault, or every condition of a pass, is shown."""

from collections.abc import Hashable
from random import Random
from typing import Any

import attrs

from dpspec.domains._base import Domain, Pair

from .accounting import Envelope
from .calls import CouldNotTrace, Failure
from .excess import is_sure_excess
from .following.paths import RARE_PATHS, Path
from .following.sites import Site
from .kinds import Verdict
from .measurement import Measurement
from .pairs import Measurer

# Losses that differ by less than this share are equal: a long sum of floats may be off by as much.
ROUNDING = 1e-7
_MOST_LEAKS = 3
_MOST_ROUNDING = 0.1
# So many of the first pairs are kept, to be tried as a first call too; and so many are at the end.
_FIRST_CALL_PAIRS, _LAST_FIRST_CALLS = 24, 2


@attrs.frozen(eq=False)
class Trial:
    """One pair on one path. `loss` rises with the privacy loss, but is only a figure to climb."""

    keys: Pair
    measurement: Measurement
    loss: float


@attrs.define
class Tally:
    """What was seen over all pairs."""

    pairs: int = 0
    returned: int = 0
    declined: int = 0
    """The pairs on which the code chose to raise, after a step."""
    largest: int = 0
    failure: Failure | None = None
    out_of_range: int | None = None
    """The fewest rows at which floats gave out, on a dataset beyond the domain's usual sizes."""
    steps: dict[Site, Any] = attrs.field(factory=dict)
    moved: set[Site] = attrs.field(factory=set)

    def add(self, measurement: Measurement) -> None:
        self.pairs += 1
        self.largest = max(self.largest, len(measurement.second.data))
        failure = measurement.first.failure or measurement.second.failure
        self.returned += failure is None
        self.declined += bool(failure and failure.is_deliberate and measurement.steps)
        self.failure = self.failure or failure
        for spending in measurement.steps:
            self.steps[spending.step.site] = spending.step.given
            if spending.measured.cost is not None:
                self.moved.add(spending.step.site)


class Judge:
    def __init__(self, domain: Domain, measurer: Measurer) -> None:
        self._domain, self._measurer = domain, measurer
        self._accountant = measurer.accountant
        self.tally = Tally()
        self.leaks: dict[Hashable, Trial] = {}
        self.worst: Trial | None = None
        """The highest of the trials that are over the claim, or else of those within it."""
        self.is_overspent = False
        self.doubtful: Trial | None = None
        """A trial that is not within the claim, but may be too high."""
        self.adaptive: Trial | None = None
        """A trial that is within the claim, but not together with its pair's other paths."""
        self._envelopes: dict[Pair, Envelope] = {}
        self._opening: dict[Pair, None] = {}
        self._has_seen_noise_matter = False
        self._first_calls = Tally()
        self._has_concluded = False

    @property
    def verdict(self) -> Verdict:
        if self.leaks:
            return "uncovered"
        if self.is_overspent:
            return "overspent"
        is_clear = self.doubtful is None and self.adaptive is None and self.unmet() is None
        return "within-claim" if is_clear and self._has_concluded else "could-not-trace"

    @property
    def has_found_a_fault(self) -> bool:
        return self.is_overspent or bool(self.leaks)

    def examine(self, keys: Pair, path: Path) -> Trial | None:
        """Measure a pair on a path, and take it into account. None if it lies beyond the floats."""
        if not self._domain.are_neighbours(*keys):
            raise CouldNotTrace("dpspec proposed two datasets that are no neighbours.")
        first, second = map(self._domain.data, keys)
        measurement = self._measurer.measure(first, second, path)
        if self._domain.is_unusually_large(keys[1]) and self._is_beyond_floats(measurement):
            rows = len(measurement.second.data)
            self.tally.out_of_range = min(self.tally.out_of_range or rows, rows)
            return None
        trial = Trial(keys, measurement, self._accountant.height(measurement.costs))
        for leak in measurement.reported_leaks:
            if leak.identity not in self.leaks and len(self.leaks) < _MOST_LEAKS:
                self._check_repeats(measurement)
                self.leaks[leak.identity] = trial
        if not measurement.leaks:
            self._weigh(trial)
        self.tally.add(measurement)
        if path.is_first_call:
            self._first_calls.add(measurement)
        if len(self._opening) < _FIRST_CALL_PAIRS:
            self._opening[keys] = None
        return trial

    def _is_beyond_floats(self, measurement: Measurement) -> bool:
        """Whether an overflow, or an excess that rounding explains, shows floats to be no reals."""
        if measurement.has_left_the_floats:
            return True
        rounding = max((each.measured.rounding for each in measurement.steps), default=0.0)
        if measurement.leaks or not rounding or self._accountant.fits(measurement.costs):
            return False
        overshoot = self._accountant.spend(measurement.costs).overshoot
        return overshoot <= (1 + min(rounding, _MOST_ROUNDING)) ** 2

    @property
    def shown(self) -> Trial | None:
        """The trial that a report shows."""
        return next(iter(self.leaks.values()), self.worst)

    def prefer(self, keys: Pair, path: Path) -> bool:
        """Examine a simpler trial. If it is as bad, show it from now on and return True."""
        trial = self.examine(keys, path)
        for name in list(self.leaks)[:1]:
            if trial is not None and trial.measurement.leak(name) is not None:
                self.leaks[name] = trial
        return trial is not None and trial is self.shown

    def _weigh(self, trial: Trial) -> None:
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
            # First, since time may run out before it is sure.
            self.doubtful = trial
            if is_sure_excess(self._measurer, measurement):
                self._check_repeats(measurement)
                self.worst, self.is_overspent = trial, True

    def _accept(self, trial: Trial) -> None:
        measurement = trial.measurement
        if self._accountant.needs_a_filter:
            envelope = self._envelopes.get(trial.keys)
            route = tuple(dict.fromkeys(each.step.site for each in measurement.steps))
            self._envelopes[trial.keys] = self._accountant.enveloped(
                measurement.costs, route, envelope
            )
            if envelope and not self._accountant.holds(self._envelopes[trial.keys]):
                self.adaptive = self.adaptive or trial
        if not self._has_seen_noise_matter and measurement.costs:
            self._has_seen_noise_matter = self._measurer.shows_its_noise(measurement.first)
        if _is_as_high(trial, self.worst):
            self.worst = trial

    def _check_repeats(self, measurement: Measurement) -> None:
        for outcome in (measurement.first, measurement.second):
            self._measurer.repeatability.check_repeats(outcome)

    def examine_first_calls(self, random: Random, count: int) -> None:
        """Try some of the first pairs, and the worst, as if nothing had been called before."""
        caller = self._measurer.caller
        if caller.state.has_changed or caller.lines_of_the_first_call_alone:
            for keys in [*list(self._opening)[:count], *([self.worst.keys] if self.worst else [])]:
                if not self.has_found_a_fault:
                    self.examine(keys, Path(seed=random.getrandbits(64), is_first_call=True))

    def conclude(self, random: Random) -> None:
        """Make the last checks. Call it only once the whole plan of work is finished."""
        if (worst := self.worst) is not None:
            self._measurer.repeatability.check(worst.measurement.second)
            for path in (Path(seed=0), *RARE_PATHS):
                if not self.has_found_a_fault:
                    self.examine(worst.keys, attrs.evolve(path, seed=random.getrandbits(64)))
        self.examine_first_calls(random, _LAST_FIRST_CALLS)
        self._has_concluded = True

    def unmet(self) -> str | None:
        """Say which condition of a pass has not been shown, if no trial is to blame."""
        tally = self.tally
        if not tally.returned:
            return f"Every call raised, so nothing was released. The first: {tally.failure}."
        if not tally.moved:
            return (
                "No noisy value moved on any pair, so the code that uses the data was not seen to "
                "run. Check that it adds noise, that it returns what it releases, and that the "
                "domain has records which it keeps."
            ) + (f" Some calls raised, as in {tally.failure}." if tally.failure else "")
        if 2 * (tally.returned + tally.declined) <= tally.pairs:
            return (
                f"On {tally.pairs - tally.returned:,} of {tally.pairs:,} pairs both calls raised, "
                f"as in {tally.failure}. Pass a domain on which it returns, such as by min_size."
            )
        if not self._has_seen_noise_matter:
            return (
                "The output never depended on the noisy values, so what is released was not seen. "
                "Return it, or pick it out with extract=."
            )
        if (firsts := self._first_calls).pairs and not (firsts.returned or firsts.declined):
            return (
                f"Run again as a first call, the code raised {firsts.failure}. Move its setting up "
                "out of the function, and pass in what that makes."
            )
        for file, line in self._measurer.caller.lines_of_the_first_call_alone:
            return (
                f"{file}:{line} ran in the first call and never again, so the code keeps something "
                "that dpspec cannot set aside, as in a file. Pass it in as an argument."
            )
        return None


def _is_as_high(trial: Trial, other: Trial | None) -> bool:
    """Of two that are equal, the smaller is the quicker to try again."""
    if other is None or trial.loss > other.loss * (1 + ROUNDING):
        return True
    is_longer = len(trial.measurement.second.data) > len(other.measurement.second.data)
    return trial.loss >= other.loss * (1 - ROUNDING) and not is_longer
