"""The order of an audit's steps: when to search, and which candidates to test.

Throughout the search, "bits" means events on the lowest bits of floats, and "plain" all others.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from random import Random

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec.audit._core.bounds import radius
from dpspec.audit._core.testing import Tester
from dpspec.audit._core.verdict import min_budget, min_test_draws
from dpspec.audit._options import Options
from dpspec.audit._sampling.budget import Allowance, Meter
from dpspec.audit._sampling.executor import Executor
from dpspec.audit._sampling.sampler import EventCounter, OutputSampler
from dpspec.domains._base import Domain

from .events.choice import STRONG_EVIDENCE, WEAK_EVIDENCE
from .group_privacy import Forecast, group_forecast
from .halving import Halving
from .planning import Candidate, Planner
from .trials import PairTrial, PairTrials, shrunk

# The shares of the whole budget that are spent by the end of each quick round, and by the end of
# the search when the aim is a high bound.
_QUICK_ROUNDS, _SEARCH_FOR_BOUND = (0.02, 0.1), 0.25
# A round of fewer batched draws would cost far more to analyse than to draw.
_MIN_BATCHED_ROUND = 5000
# Below this many draws a leak in the bits does not cut short the search for other faults.
_MIN_DRAWS_PAST_BITS = 20_000

# What each step may spend, as a share of what is left when it begins.
_SAVED_WITNESSES, _REPLAY, _FIRST_CALLS = 0.3, 0.8, 0.1
_GROUP_SEARCH, _GROUP_TEST = 0.2, 0.9
_MAIN_ROUND, _PASSED_OVER_PAIRS = 0.3, 0.6
_WEAK_TESTS, _WEAK_TESTS_PAST_BITS, _WEAK_TESTS_FOR_BOUND = 0.875, 0.15, 0.5
_PILOT, _SHRINKING, _TEST, _TEST_IF_ANOTHER_FOLLOWS, _BITS_TEST = 0.2, 0.15, 0.7, 0.6, 0.05
_BITS_BOUND, _SEARCH_FOR_BITS_BOUND = 0.9, 1 / 7
# The last test keeps this many times the draws a side that refute a mechanism with no privacy.
_RESERVE = 3

# The share of the error left for a replay, and for the best of the last candidates.
_REPLAY_ERROR, _LATE_ERROR = 0.8, 0.4
_MAX_WEAK_TESTS = 3
# A weak candidate is tested even if it seems to need this many times the draws left.
_MAX_BUDGET_OVERRUN = 3
# An event chosen with caution is worth a test at two standard errors.
_CAUTIOUS_ERROR = 0.05
# Counts that differ by this share of the draws are not chance, and need no pilot sample.
_CERTAIN_DIFFERENCE = 0.9
# A leak in the bits is certain by then, so measuring it is only worth a moment.
_MAX_BITS_DRAWS, _MAX_BITS_SECONDS = 800_000, 2.0
# A simpler event on the bits is preferred if its bound on ε is lower by less than this.
_SIMPLE_EVENT_BONUS = 0.3
_MIN_SHRINKING_SECONDS = 2
# A replay that does not refute the claim at once measures with this many times its witness's draws.
_REPLAY_DRAWS = 8
_GRACE_SHARE = 0.1
# One pair is proposed for this many draws of the budget. Batched draws are quick beside a scan.
_DRAWS_PER_PAIR, _BATCHED_DRAWS_PER_PAIR, _MIN_PAIRS, _MAX_PAIRS = 100, 800, 48, 2000
_PAIRS_BEFORE_GIVING_UP = 200
_LAST_RESORT_DRAWS = 4


class AuditSchedule:
    """Runs one audit, and calls `on_draw` whenever draws have come in."""

    def __init__(
        self,
        domain: Domain,
        claim: PrivacyClaim,
        options: Options,
        executor: Executor,
        on_draw: Callable[["AuditSchedule"], None],
    ) -> None:
        self.meter = Meter()
        self.skipped_a_witness = self._replays = False
        self.started = time.perf_counter()
        self.options = options
        self._whole = Allowance.of(self.meter, options.max_draws, options.max_seconds)
        random = Random(options.seed)
        self.sampler = OutputSampler(domain.data, executor, self._whole, lambda: on_draw(self))
        counter = EventCounter(self.sampler, self._whole)
        self.tester = Tester(
            claim,
            options.confidence,
            counter.count,
            domain.are_neighbours,
            random,
            executor.parallelism,
        )
        grace = _GRACE_SHARE * options.max_seconds
        self.planner = Planner(self.tester, self.sampler, counter, grace)
        pairs = options.max_draws // (
            _BATCHED_DRAWS_PER_PAIR if options.batched else _DRAWS_PER_PAIR
        )
        self.trials = PairTrials(
            domain,
            claim,
            self.sampler,
            random,
            radius=radius(self.tester.error_left / 2),
            float_bits=options.float_bits,
            limit=min(max(pairs, _MIN_PAIRS), _MAX_PAIRS),
        )
        self._halving = Halving(self.trials, self._share, keeps_first=options.stop_early)
        self._bits_trial: PairTrial | None = None
        self._forecast: Forecast | None = None

    def run(self, saved: Sequence[Candidate]) -> None:
        for witness in saved:
            if candidate := self._candidate_of(witness):
                self.planner.test(candidate, self._share(_SAVED_WITNESSES / len(saved)))
            if self.options.stop_early and self._has_returned and self.tester.refutation():
                return
        if self.options.stop_early:
            self._search_for_violation()
        else:
            self._search_for_bound()

    def replay(self, witness: Candidate) -> None:
        if (candidate := self._candidate_of(witness)) is None:
            return
        self.trials.add(candidate.pair, 0).gap_n, self._replays = 1, True
        allowance = self._whole
        if self.options.stop_early:
            self.planner.test(candidate, self._share(_REPLAY), share=_REPLAY_ERROR)
            draws = max(_REPLAY_DRAWS * candidate.n, self._min_budget)
            allowance = Allowance.of(self.meter, min(draws, allowance.draws), allowance.seconds)
        if not self.tester.refutation():
            self.planner.measure(candidate, allowance)

    def _candidate_of(self, witness: Candidate) -> Candidate | None:
        """Return a saved witness with the domain's keys in place of its two datasets."""
        domain = self.trials.domain
        pair = domain.key_of(witness.pair[0]), domain.key_of(witness.pair[1])
        if witness.event.float_bits and not self.options.float_bits:
            return None
        if None in pair or not domain.are_neighbours(*pair):
            self.skipped_a_witness = True
            return None
        self.trials.add(pair, 0)
        # A few calls show what the pair costs.
        self.trials.store.samples(pair, 2, self._whole.part(_FIRST_CALLS))
        return attrs.evolve(witness, pair=pair)

    @property
    def searched(self) -> float:
        """The most draws a side in which events were looked for. A replay needs none."""
        return math.inf if self._replays else max((trial.n for trial in self.trials), default=0)

    @property
    def _min_budget(self) -> float:
        return min_budget(self.tester.claim, self.tester.confidence)

    @property
    def _has_returned(self) -> bool:
        return self.sampler.observed.returned > 0

    @property
    def _refuted(self) -> bool:
        """Whether the claim is refuted even on real numbers."""
        return self.tester.refutation(bits=False) is not None

    def _share(self, share: float, *, seconds: float = math.inf) -> Allowance:
        """Return a share of what is left, apart from the last test's reserve."""
        draws = _RESERVE * min_test_draws(self.tester.claim, self.tester.confidence)
        cost = self.sampler.usual_cost()
        # A budget too small to pass may still show a gross fault, or give a bound.
        if self._min_budget > self.options.max_draws or draws * cost > self.options.max_seconds:
            return self._whole.part(share, seconds=seconds)
        return self._whole.less(draws, draws * cost).part(share, seconds=seconds)

    def _until(self, share: float) -> Allowance:
        deadline = self.started + share * self.options.max_seconds
        return Allowance(self.meter, int(share * self.options.max_draws), deadline)

    def _search_for_violation(self) -> None:
        for _ in self._steps():
            if self._refuted or self._always_raises:
                return
        if self._bits_trial:
            share = min(_BITS_BOUND, _MAX_BITS_DRAWS / max(self._whole.draws, 1))
            self._measure_bits(self._bits_trial, self._whole.part(share, seconds=_MAX_BITS_SECONDS))
        else:
            self._measure_the_best()

    def _steps(self) -> Iterator[None]:
        """Search and test, yielding whenever the verdict may be settled."""
        for share in _QUICK_ROUNDS:
            if self.options.batched and share * self.options.max_draws < _MIN_BATCHED_ROUND:
                continue
            yield from map(self._test_if_strong, self._halving.round(self._until(share)))
            # After a leak in the bits is confirmed, search only briefly for another kind.
            long = share > _QUICK_ROUNDS[0] and self.meter.draws > _MIN_DRAWS_PAST_BITS
            if self._bits_trial and long:
                self._test_weak_candidates(WEAK_EVIDENCE, _WEAK_TESTS_PAST_BITS)
                yield
                return
        self._forecast = group_forecast(self.trials, self._share(_GROUP_SEARCH))
        if self._forecast and self._forecast.margin > 0:
            self.planner.test(self._forecast.candidate, self._share(_GROUP_TEST), _LATE_ERROR)
            yield
        yield from map(self._test_if_strong, self._halving.round(self._share(_MAIN_ROUND)))
        self._test_weak_candidates(WEAK_EVIDENCE, _WEAK_TESTS)
        yield
        if not self._bits_trial:
            yield from map(
                self._test_if_strong, self._halving.revisit(self._share(_PASSED_OVER_PAIRS))
            )

    def _search_for_bound(self) -> None:
        for trial in self._halving.round(self._until(_SEARCH_FOR_BOUND)):
            self._test_bits_if_strong(trial)
            if self._always_raises:
                return
        share = _GROUP_SEARCH / (3 if self._bits_trial else 1)
        self._forecast = group_forecast(self.trials, self._share(share))
        candidate, margin = self._best_candidate()
        if margin <= 0:
            self._test_weak_candidates(STRONG_EVIDENCE, _WEAK_TESTS_FOR_BOUND)
        elif candidate and self._bits_trial:
            self.planner.test(candidate, self._share(_TEST_IF_ANOTHER_FOLLOWS))
        if self._bits_trial and not self._refuted:
            self._measure_bits(self._bits_trial, self._whole)
        else:
            self._measure_the_best()

    @property
    def _always_raises(self) -> bool:
        if self._has_returned:
            return False
        return len(self.trials.tried) >= min(self.trials.limit, _PAIRS_BEFORE_GIVING_UP)

    def _test_if_strong(self, trial: PairTrial) -> None:
        """Test a pair with strong evidence, in its simplest form if that holds up."""
        # Until some call has returned, different exceptions may only show a broken set-up.
        if not self._has_returned:
            return
        if trial.evidence >= STRONG_EVIDENCE:
            self._shrink_and_test(trial, self._share(_TEST), bits=False)
        if not self._refuted:
            self._test_bits_if_strong(trial)

    def _test_bits_if_strong(self, trial: PairTrial, share: float = _BITS_TEST) -> None:
        # A leak in the values shows in their bits too, and is clearer as an event on the values.
        if self.trials.float_bits and trial.bits_evidence >= max(
            STRONG_EVIDENCE, 2 * trial.evidence
        ):
            tested = self._shrink_and_test(trial, self._share(share), bits=True)
            if self.tester.refutation(bits=True):
                self._bits_trial, self.trials.float_bits = tested, False

    def _shrink_and_test(self, trial: PairTrial, allowance: Allowance, *, bits: bool) -> PairTrial:
        """Recount, shrink and test, if the allowance seems enough. Return the trial tested."""
        candidate = trial.surest(bits=bits)
        if not (
            candidate and trial.tested_at < trial.n and self.planner.affords(candidate, allowance)
        ):
            return trial
        trial.tested_at = trial.n
        if candidate.first_hits - candidate.second_hits < _CERTAIN_DIFFERENCE * candidate.n:
            candidate = self.planner.piloted(candidate, self._share(_PILOT))
            if candidate is None:
                return trial
        seconds = time.perf_counter() - self.started + _MIN_SHRINKING_SECONDS
        simple = shrunk(trial, self.trials, self._share(_SHRINKING, seconds=seconds), bits=bits)
        if simple is not trial and (simpler := simple.surest(bits=bits)):
            simple.tested_at = simple.n
            self.planner.test(simpler, self._share(_TEST_IF_ANOTHER_FOLLOWS))
            if self.tester.refutation(bits=bits):
                return simple
        self.planner.test(candidate, self._share(_TEST))
        return trial

    def _test_weak_candidates(self, least_evidence: float, share: float) -> None:
        """Test the few candidates with the most evidence, giving each up as soon as it fades."""
        allowance = self._share(share)
        for turn, candidate in enumerate(self._weak_candidates(least_evidence, allowance)):
            self.planner.test(candidate, allowance, share=_LATE_ERROR / (turn + 1))
            if self._refuted:
                return
        self._test_bits_if_strong(max(self.trials, key=lambda trial: trial.bits_evidence), 1.0)

    def _weak_candidates(self, least_evidence: float, allowance: Allowance) -> Iterator[Candidate]:
        best = self.trials.best().tightest()
        if best and best.draws_at_best(self.tester.claim, _CAUTIOUS_ERROR) < best.n:
            yield best
        untested = [t for t in self.trials if t.tested_at < t.n and t.evidence > least_evidence]
        untested.sort(key=lambda t: math.log(math.sqrt(t.rank + 1) / t.n) - t.evidence)
        for trial in untested[:_MAX_WEAK_TESTS]:
            trial.tested_at = trial.n
            candidate = trial.surest(bits=False)
            if candidate and self.planner.affords(candidate, allowance, _MAX_BUDGET_OVERRUN):
                piloted = self.planner.piloted(candidate, allowance.part(1 / _MAX_WEAK_TESTS))
                if piloted:
                    yield piloted

    def _measure_the_best(self) -> None:
        if not any(trial.plain for trial in self.trials):
            allowance = self.planner.with_grace(self._whole).part(0.5)
            self.trials.assess(self.trials.proposed(1), _LAST_RESORT_DRAWS, allowance)
        if candidate := self._best_candidate()[0]:
            self.planner.measure(candidate, self._whole)

    def _best_candidate(self) -> tuple[Candidate | None, float]:
        """Return the candidate that promises the highest bound, and its margin over the claim."""
        best = self.trials.best()
        if self._forecast and self._forecast.margin > best.margin:
            return self._forecast.candidate, self._forecast.margin
        return best.tightest(), best.margin

    def _measure_bits(self, trial: PairTrial, allowance: Allowance) -> None:
        self.trials.float_bits, trial.n = True, 0
        draws = allowance.part(_SEARCH_FOR_BITS_BOUND).buys(self.sampler.pair_cost(trial.pair))
        self.trials.assess([trial], min(draws // 2, self.trials.store.largest_sample), allowance)
        if trial.bits is not None:
            surest, tightest = trial.bits.surest, trial.bits.tightest
            simpler_will_do = surest.margin > tightest.margin - _SIMPLE_EVENT_BONUS
            self.planner.measure(
                trial.candidate(surest if simpler_will_do else tightest), allowance
            )
