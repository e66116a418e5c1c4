"""Planning tests for the core: their sizes and their share of the error."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence

import attrs

from dpspec.audit._core.testing import Look, PlannedTest, Result, Tester
from dpspec.audit._sampling.budget import Allowance
from dpspec.audit._sampling.sampler import EventCounter, KeptOutputs, OutputSampler

from .candidate import Candidate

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
    outputs: dict[Result, KeptOutputs] = attrs.field(factory=dict)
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
        """Test until the claim is refuted, or the last look is done."""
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
            if result.bound.refutes:
                break
        self.busy = False

    def measure(self, candidate: Candidate, allowance: Allowance) -> None:
        """Spend the allowance on the highest bound that one candidate gives."""
        for _ in range(2):  # once more if a batch raised before the first look
            allowance = self.with_grace(allowance)
            if allowance.draws < 2:
                return
            most, cost = (
                self._most_draws(candidate, allowance),
                self.sampler.pair_cost(candidate.pair),
            )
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

    def _results(self, plan: PlannedTest, allowance: Allowance) -> Iterable[Result]:
        self._tests, self.busy = self._tests + 1, True
        kept = self.counter.begin(allowance)
        for result in self.tester.run(plan):
            self.outputs[result] = kept
            yield result
        self.busy = False
