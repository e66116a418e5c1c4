"""Planning the core's test of a candidate: its sizes, its share of the error, and giving it up."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim
from dpspec.audit._core.bounds import radius
from dpspec.audit._core.event import Event
from dpspec.audit._core.testing import Look, LookResult, PlannedTest, Tester
from dpspec.audit._sampling.budget import Allowance
from dpspec.audit._sampling.sampler import EventCounter, KeptOutputs, OutputSampler
from dpspec.domains._base import Pair

from .events.power import deviation, evidence_rate

# Test k takes 1 / (k + 6) of the error left, which leaves 5 / (k + 5) of the whole after k tests.
_ERROR_SPREAD = 6
# A measurement comes last, and leaves only enough error for a second try.
_MEASURING_SHARE = 0.97
# Calls may slow down a little, and a look that is cut short is lost.
_COST_SLACK = 1.1
_TEST_WEIGHTS = (2, 2, 3, 3, 4)
# A test's last look has this many times the draws that its candidate seems to need.
_SIZE_SLACK = 4
# A few more draws than are needed give a higher bound: (draws, greatest share of the allowance).
_CHEAP_FIRST_LOOK, _CHEAP_LAST_LOOK = (256, 1 / 800), (4096, 1 / 50)
# A measurement's looks, as shares of its draws. If time may run out, early ones get more error.
_MEASURING_SIZES = (1 / 64, 1 / 8, 0.4, 0.7, 1)
_UNTIMED_WEIGHTS, _TIMED_WEIGHTS = (0.5, 0.5, 1, 2, 96), (1, 4, 15, 30, 50)
_MAX_EXPECTED_SLOWDOWN = 4
# A pilot sample with under this share of the promised evidence shows a candidate to be luck.
_MIN_PILOT_EVIDENCE = 0.1
# A candidate is picked for its counts, which therefore overstate it by about this many standard
# deviations. They seldom overstate its evidence by more than the second factor.
_SELECTION_BIAS, _MAX_OVERESTIMATE = 0.7, 4


@attrs.frozen
class Candidate:
    """An event thought too likely on `pair[0]`, with the search's counts. No test uses those."""

    pair: Pair
    event: Event
    first_hits: int
    second_hits: int
    n: int

    def rate(self, claim: PrivacyClaim, deviations: float = 0.0) -> float:
        """Return the evidence in nats per draw, once each count is weakened by `deviations`."""
        first = self.first_hits - deviations * deviation(self.first_hits, self.n)
        second = self.second_hits + deviations * deviation(self.second_hits, self.n)
        p, q = (min(max(hits / self.n, 0.0), 1.0) for hits in (first, second))
        with np.errstate(all="ignore"):
            return float(evidence_rate(np.array([p]), np.array([q]), claim)[0])

    def draws_needed(self, claim: PrivacyClaim, error: float) -> float:
        """Return how many draws a side should refute the claim, allowing for selection bias."""
        rate = max(self.rate(claim, _SELECTION_BIAS), self.rate(claim) / _MAX_OVERESTIMATE)
        return (radius(error) + 1) ** 2 / 2 / rate if rate > 0 else math.inf

    def draws_at_best(self, claim: PrivacyClaim, error: float) -> float:
        """Return how many would do so half of the time, if the counts are exactly right."""
        rate = self.rate(claim)
        return radius(error) ** 2 / 2 / rate if rate > 0 else math.inf


def looks(sizes: Iterable[float], weights: Sequence[float]) -> tuple[Look, ...]:
    """Return looks at these sizes. Two at one size become one with both weights."""
    merged = Counter[int]()
    for size, weight in zip(sizes, weights, strict=True):
        merged.update({max(int(size), 1): weight})
    return tuple(Look(draws, weight) for draws, weight in sorted(merged.items()))


@attrs.define
class Planner:
    """`grace` is the time that the first test gets even if the search overran."""

    tester: Tester
    sampler: OutputSampler
    counter: EventCounter
    grace: float
    busy: bool = False
    outputs: dict[LookResult, KeptOutputs] = attrs.field(factory=dict)
    _tests: int = 0

    def affords(self, candidate: Candidate, allowance: Allowance, overrun: float = 1) -> bool:
        error = self.tester.error_left * self._usual_share
        needed = candidate.draws_needed(self.tester.claim, error)
        return needed <= overrun * allowance.buys(self.sampler.pair_cost(candidate.pair))

    def piloted(self, candidate: Candidate, allowance: Allowance) -> Candidate | None:
        """Return the candidate with as many draws again counted, unless they show it to be luck.

        This spends no error, since it can only prevent a test.
        """
        pair, event, n = candidate.pair, candidate.event, candidate.n
        if 2 * n > allowance.buys(self.sampler.pair_cost(pair)):
            return candidate
        self.counter.begin(allowance)
        batches = [list(self.counter.count(key, event, n)) for key in pair]
        if any(sum(map(len, side)) != n for side in batches):
            return candidate
        first, second = (sum(int(hits.sum()) for hits in side) for side in batches)
        pilot, claim = Candidate(pair, event, first, second, n), self.tester.claim
        if pilot.rate(claim) < _MIN_PILOT_EVIDENCE * candidate.rate(claim):
            return None
        hits = candidate.first_hits + first, candidate.second_hits + second
        return Candidate(pair, event, *hits, 2 * n)

    def test(self, candidate: Candidate, allowance: Allowance, share: float | None = None) -> None:
        """Test until the claim is refuted, or it is plain that this candidate will not do it."""
        if (most := self._most_draws(candidate, allowance)) == 0:
            return
        share, claim = share or self._usual_share, self.tester.claim
        error = self.tester.error_left * share
        errors = [error * weight / sum(_TEST_WEIGHTS) for weight in _TEST_WEIGHTS]
        cheap_first, cheap_last = (
            min(n, most * part) for n, part in (_CHEAP_FIRST_LOOK, _CHEAP_LAST_LOOK)
        )
        needed = candidate.draws_needed(claim, errors[2])
        last = min(max(_SIZE_SLACK * needed, cheap_last), most)
        # A strong candidate cannot be settled in fewer draws than its own counts would need.
        fewest = 2**0.5 * candidate.draws_at_best(claim, errors[0])
        is_strong, steps = fewest < _SIZE_SLACK * candidate.n, len(errors) - 1
        first = min(max(fewest, cheap_first), last) if is_strong else last / 2**steps
        sizes = [*(first * (last / first) ** (step / steps) for step in range(steps)), last]
        plan = PlannedTest(candidate.pair, candidate.event, looks(sizes, _TEST_WEIGHTS), share)
        for result in self._results(plan, allowance):
            if result.bound.refutes or self._is_futile(result, last, errors[-1]):
                break
        self.busy = False

    def measure(self, candidate: Candidate, allowance: Allowance) -> None:
        """Spend the allowance on the highest bound that one candidate gives."""
        for _ in range(2):  # once more if a batch raised before the first look
            allowance = self.with_grace(allowance)
            if allowance.draws < 2:
                return
            most = self._most_draws(candidate, allowance)
            cost = self.sampler.pair_cost(candidate.pair)
            timed = allowance.buys(cost * _MAX_EXPECTED_SLOWDOWN) < allowance.draws
            sizes = (most * share for share in _MEASURING_SIZES)
            planned = looks(sizes, _TIMED_WEIGHTS if timed else _UNTIMED_WEIGHTS)
            plan = PlannedTest(candidate.pair, candidate.event, planned, _MEASURING_SHARE)
            if list(self._results(plan, allowance)):
                return

    def with_grace(self, allowance: Allowance) -> Allowance:
        if self.tester.results:
            return allowance
        deadline = max(allowance.deadline, time.perf_counter() + self.grace)
        return attrs.evolve(allowance, deadline=deadline)

    @property
    def _usual_share(self) -> float:
        return 1 / (self._tests + _ERROR_SPREAD)

    def _most_draws(self, candidate: Candidate, allowance: Allowance) -> int:
        return allowance.buys(self.sampler.pair_cost(candidate.pair) * _COST_SLACK) // 2

    def _results(self, plan: PlannedTest, allowance: Allowance) -> Iterable[LookResult]:
        self._tests, self.busy = self._tests + 1, True
        kept = self.counter.begin(allowance)
        for result in self.tester.run(plan):
            self.outputs[result] = kept
            yield result
        self.busy = False

    def _is_futile(self, result: LookResult, draws: float, error: float) -> bool:
        """Return whether even a lucky reading of the counts so far would fail the last look."""
        plan = result.plan
        seen = Candidate(plan.pair, plan.event, result.first_hits, result.second_hits, result.draws)
        return draws * seen.rate(self.tester.claim, deviations=-1) < radius(error) ** 2 / 2
