"""The pairs under consideration, what their draws have shown, and making one simpler."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim
from dpspec.audit._core.verdict import MIN_SEARCH_DRAWS
from dpspec.audit._sampling.budget import Allowance
from dpspec.audit._sampling.sampler import OutputSampler
from dpspec.audit._sampling.store import SampleStore
from dpspec.audit._sampling.table import OutputTable
from dpspec.domains._base import Domain, Pair

from .events.choice import WEAK_EVIDENCE, BestEvents, Objective, ScoredEvent
from .events.scan import scan
from .planning import Candidate
from .wide import WideSamples

# Each stage of the search has this many times the draws of the one before.
GROWTH = 4
MIN_DRAWS_FOR_GAPS, MIN_DRAWS_FOR_EVENTS = 4, MIN_SEARCH_DRAWS
# Pairs from bisection and from shrinking rank as if the domain had proposed them at these places.
BISECTED_RANK, VARIANT_RANK = 12, 48
# A domain has run out of pairs after so many repeats in a row.
_MAX_REPEATS = 300
# The keys of large datasets would otherwise fill the memory.
_MAX_KEY_LENGTHS = 20_000_000
# A group for workers is full at either limit. After so many unaffordable pairs, none is tried.
_MAX_GROUP_SIZE, _MAX_GROUP_SECONDS, _MAX_UNAFFORDABLE = 64, 0.5, 50
# Events are chosen for a test with this share, a side, of the draws that are left.
_TEST_SHARE = 0.4
_MAX_SHRINKS = 60
# The evidence for the first pair was partly chance, so a simpler one needs only a share of it.
# A near miss gets more draws, and must then do better: (growth, share).
_ATTEMPTS = ((1, 0.7), (GROWTH, 1.2))


@attrs.define(eq=False)
class PairTrial:
    """A pair, its `rank` in the order of proposal, and what its draws have shown.

    `gap` comes from `gap_n` draws a side. `plain` and `bits` are the best events in `n` draws a
    side, on real values and on the lowest bits of floats. `tested_at` is `n` at the last test.
    """

    pair: Pair
    rank: int
    gap: float | None = None
    gap_n: int = 0
    n: int = 0
    plain: BestEvents | None = None
    bits: BestEvents | None = None
    tested_at: int = 0

    def candidate(self, scored: ScoredEvent) -> Candidate:
        pair = (self.pair[1], self.pair[0]) if scored.swapped else self.pair
        return Candidate(pair, scored.event, scored.first_hits, scored.second_hits, scored.n)

    def surest(self, *, bits: bool) -> Candidate | None:
        events = self.bits if bits else self.plain
        return self.candidate(events.surest) if events else None

    def tightest(self) -> Candidate | None:
        return self.candidate(self.plain.tightest) if self.plain else None

    @property
    def evidence(self) -> float:
        return self.plain.surest.evidence if self.plain else -math.inf

    @property
    def bits_evidence(self) -> float:
        return self.bits.surest.evidence if self.bits else -math.inf

    @property
    def margin(self) -> float:
        return self.plain.tightest.margin if self.plain else -math.inf

    @property
    def standard_error(self) -> float:
        return self.plain.tightest.error if self.plain else 0.0


@attrs.define
class PairTrials:
    """The last test will spend what is left of `sampler.whole`, and be as strict as `radius`."""

    domain: Domain
    claim: PrivacyClaim
    sampler: OutputSampler
    random: Random
    radius: float
    float_bits: bool
    limit: int
    store: SampleStore = attrs.field(
        default=attrs.Factory(lambda self: SampleStore(self.sampler), True)
    )
    features: int = 1
    _wide: WideSamples = attrs.field(
        default=attrs.Factory(lambda self: WideSamples(self.sampler), True)
    )
    _known: dict[frozenset[object], PairTrial] = attrs.field(factory=dict)
    _proposed: list[PairTrial] = attrs.field(factory=list)
    _proposals: Iterator[Pair] | None = None
    _lengths: int = 0

    def __iter__(self) -> Iterator[PairTrial]:
        return iter(list(self._known.values()))

    @property
    def tried(self) -> list[PairTrial]:
        return [trial for trial in self if trial.n or trial.gap_n]

    def best(self) -> PairTrial:
        """Return the pair that promises the highest bound, discounting those with few draws."""
        deepest = max(trial.n for trial in self)
        return max(
            self, key=lambda t: t.margin - (2 * t.standard_error if t.n < deepest / 2 else 0)
        )

    def add(self, pair: Pair, rank: int) -> PairTrial:
        trial = self._known.setdefault(frozenset(pair), PairTrial(pair, rank))
        trial.rank = min(trial.rank, rank)
        return trial

    def proposed(self, count: int) -> list[PairTrial]:
        """Return the first `count` distinct pairs that the domain proposes, or all there are."""
        if self._proposals is None:
            self._proposals = self.domain.pairs(self.random)
        repeats = 0
        while len(self._proposed) < min(count, self.limit):
            pair = next(self._proposals, None)
            if pair is None or repeats > _MAX_REPEATS or self._lengths > _MAX_KEY_LENGTHS:
                self.limit = len(self._proposed)
                break
            trial = self._known.get(frozenset(pair))
            if trial is not None and trial in self._proposed[trial.rank : trial.rank + 1]:
                repeats += 1
                continue
            repeats = 0
            self._lengths += len(pair[0]) if isinstance(pair[0], Sequence) else 0
            self._proposed.append(self.add(pair, len(self._proposed)))
        return self._proposed[:count]

    def affordable(self, allowance: Allowance) -> int:
        """Return how many outputs for samples the allowance covers. A wide one takes two draws."""
        return allowance.buys(self.sampler.usual_cost()) // (2 if self.sampler.is_wide else 1)

    def price(self, trials: Iterable[PairTrial], n: int) -> tuple[int, float]:
        """Return the draws and seconds that it takes to have n draws on all their inputs."""
        uses = Counter(key for trial in trials for key in trial.pair)
        if self.sampler.is_wide:
            missing = {key: max(n - self._wide.held(key), 0) + n * uses[key] for key in uses}
        else:
            missing = {key: max(n - self.store.held(key), 0) for key in uses}
        return sum(missing.values()), sum(m * self.sampler.cost(k) for k, m in missing.items())

    def affords(self, trials: Iterable[PairTrial], n: int, allowance: Allowance) -> bool:
        draws, seconds = self.price(trials, n)
        return draws <= allowance.draws and seconds <= allowance.seconds

    def groups(
        self, waiting: Iterable[PairTrial], n: int, allowance: Allowance
    ) -> Iterator[list[PairTrial]]:
        """Yield the trials that the allowance covers, as many at a time as keep workers busy."""
        group: list[PairTrial] = []
        unaffordable = 0
        for trial in waiting:
            if allowance.is_spent or unaffordable > _MAX_UNAFFORDABLE:
                break
            if not self.affords([*group, trial], n, allowance):
                unaffordable += 1
                continue
            group.append(trial)
            full = self.sampler.parallelism == 1 or len(group) >= _MAX_GROUP_SIZE
            if full or self.price(group, n)[1] > _MAX_GROUP_SECONDS:
                yield group
                group = []
        if group:
            yield group

    def assess(self, trials: Sequence[PairTrial], n: int, allowance: Allowance) -> None:
        """Look for events in up to n draws a side."""
        for trial, first, second in self.larger_samples(trials, n, allowance, lambda t: t.n):
            draws = int(self.sampler.whole.buys(self.sampler.pair_cost(trial.pair)) * _TEST_SHARE)
            objective = Objective(self.claim, max(draws, 1), self.radius)
            generator = np.random.default_rng(self.random.getrandbits(64))
            trial.plain, trial.bits = scan(
                first, second, objective, generator, float_bits=self.float_bits
            )
            trial.n = len(first)
            self.features = max(trial.plain.features, self.features * 3 // 4)

    def larger_samples(
        self,
        trials: Sequence[PairTrial],
        n: int,
        allowance: Allowance,
        seen: Callable[[PairTrial], int],
    ) -> Iterator[tuple[PairTrial, OutputTable, OutputTable]]:
        """Yield each trial with up to n outputs a side, if that is more than it has `seen`."""
        stored = {}
        if not self.sampler.is_wide:
            stored = self.store.samples([k for trial in trials for k in trial.pair], n, allowance)
        for trial in trials:
            samples = stored
            # Those draws may have been the first to show how wide the output is.
            if self.sampler.is_wide:
                samples = self._wide.samples(trial.pair, n, allowance) if n > seen(trial) else {}
            if (size := min(len(samples.get(key, ())) for key in trial.pair)) > seen(trial):
                first, second = (samples[key].rows(0, size) for key in trial.pair)
                yield trial, first, second


def shrunk(trial: PairTrial, trials: PairTrials, allowance: Allowance, *, bits: bool) -> PairTrial:
    """Return a trial of a simpler pair with nearly as much evidence, or else `trial`."""

    def evidence(each: PairTrial) -> float:
        return each.bits_evidence if bits else each.evidence

    def holds_up(simple: PairTrial) -> bool:
        for growth, share in _ATTEMPTS:
            trials.assess([simple], trial.n * growth, allowance)
            if evidence(simple) >= needed * share * max(simple.n / trial.n / growth, 1):
                return True
            affordable = trials.affords([simple], trial.n * GROWTH, allowance.part(0.5))
            if evidence(simple) < WEAK_EVIDENCE or not affordable:
                break
        return False

    def is_confirmed(simple: PairTrial) -> bool:
        """Among many tries a weak pair may hold up by luck, so check it on more draws."""
        if not trials.affords([simple], (n := simple.n) * GROWTH, allowance):
            return True
        trials.assess([simple], n * GROWTH, allowance)
        return evidence(simple) >= needed * n / trial.n

    accepted, needed = [trial], evidence(trial)
    simpler = trials.domain.shrinks(trial.pair)
    for _ in range(_MAX_SHRINKS):
        if (pair := next(simpler, None)) is None:
            break
        simple = trials.add(pair, VARIANT_RANK)
        if not trials.affords([simple], trial.n, allowance):
            break
        if holds_up(simple):
            accepted.append(simple)
            simpler = trials.domain.shrinks(pair)
    return next(filter(is_confirmed, reversed(accepted[1:])), accepted[-1])
