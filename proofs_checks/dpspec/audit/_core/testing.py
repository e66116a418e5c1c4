"""Testing one pair and one event on fresh draws.

The pair, the event, the sizes at which to look and the error of each look are all fixed before
the first draw. Stopping sooner, for any reason, only skips looks.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from random import Random

import attrs

from dpspec._claim.claim import PrivacyClaim

from .bounds import Bound, strongest_bound
from .event import Event
from .feature import Mask
from .independence import HitCounts

Count = Callable[[Hashable, Event, int], Iterable[Mask]]
"""For n new outputs on an input, batch by batch, which lie in the event. It may stop short."""

# Enough blocks that a drift in time reaches both inputs, and few enough to be cheap on workers.
_BLOCKS_TO_FIRST_LOOK, _BLOCKS_TO_LATER_LOOK = 10, 5
_MAX_BLOCK = 65_536


@attrs.define
class ErrorBudget:
    """The chance of a false alarm that no test of the audit has yet been given.

    A test takes its error before its first draw and never hands any back. So the errors sum to at
    most the whole, and a union bound covers the tests however they were chosen.
    """

    left: float

    def take(self, share: float) -> float:
        if not 0 < share < 1:
            raise ValueError(f"A test cannot take a share of {share} of the error.")
        error = self.left * share
        self.left -= error
        return error


@attrs.frozen
class Look:
    """A size at which to judge the counts. Looks share their test's error by `weight`."""

    draws: int = attrs.field(validator=attrs.validators.ge(1))
    weight: float = attrs.field(validator=attrs.validators.gt(0))


@attrs.frozen
class PlannedTest:
    """A test of whether `event` is too likely on `pair[0]`, with a `share` of the error left."""

    pair: tuple[Hashable, Hashable]
    event: Event
    looks: tuple[Look, ...]
    share: float


@attrs.frozen(eq=False)
class LookResult:
    """A finished look. Its `bound` is false with probability at most `error`."""

    plan: PlannedTest
    first_hits: int
    second_hits: int
    draws: int
    error: float
    bound: Bound


class Tester:
    """Runs every test of one audit. Blocks are multiples of `workers`, so that none stands idle."""

    def __init__(
        self,
        claim: PrivacyClaim,
        confidence: float,
        count: Count,
        are_neighbours: Callable[[Hashable, Hashable], bool],
        random: Random,
        workers: int = 1,
    ) -> None:
        self.claim, self.confidence = claim, confidence
        self.results: tuple[LookResult, ...] = ()
        self._errors = ErrorBudget(1 - confidence)
        self._count, self._are_neighbours = count, are_neighbours
        self._random, self._workers = random, workers

    @property
    def error_left(self) -> float:
        return self._errors.left

    def run(self, plan: PlannedTest) -> Iterator[LookResult]:
        """Yield the result of each look, until the draws run out or the caller stops."""
        if not self._are_neighbours(*plan.pair):
            raise RuntimeError("The search proposed inputs that are no neighbours.")
        test_error = self._errors.take(plan.share)
        total_weight = sum(look.weight for look in plan.looks)
        first, second = HitCounts(), HitCounts()
        for look in sorted(plan.looks, key=lambda look: look.draws):
            if not self._draw_up_to(look.draws, plan, first, second):
                return
            first.check()
            second.check()
            error = test_error * look.weight / total_weight
            bound = strongest_bound(first.hits, second.hits, look.draws, self.claim, error)
            result = LookResult(plan, first.hits, second.hits, look.draws, error, bound)
            self.results += (result,)
            yield result

    def _draw_up_to(
        self, draws: int, plan: PlannedTest, first: HitCounts, second: HitCounts
    ) -> bool:
        """Alternate between the inputs, in random order. Return whether both got all the draws."""
        blocks = _BLOCKS_TO_LATER_LOOK if first.draws else _BLOCKS_TO_FIRST_LOOK
        each_worker = -(-(draws - first.draws) // (blocks * self._workers))
        block = min(each_worker, _MAX_BLOCK) * self._workers
        sides = [(plan.pair[0], first), (plan.pair[1], second)]
        while first.draws < draws:
            size = min(block, draws - first.draws)
            wanted = first.draws + size
            for key, tally in self._random.sample(sides, 2):
                for hits in self._count(key, plan.event, size):
                    tally.add(hits)
                if tally.draws != wanted:
                    return False
        return True

    def closest(self, *, bits: bool | None = None) -> LookResult | None:
        """Return the look that came off worst for the claim, on float bits or not if told."""
        kind = [r for r in self.results if bits in (None, r.plan.event.float_bits)]
        return max(kind, key=lambda result: (result.bound.margin, result.draws), default=None)

    def refutation(self, *, bits: bool | None = None) -> LookResult | None:
        closest = self.closest(bits=bits)
        return closest if closest is not None and closest.bound.refutes else None
