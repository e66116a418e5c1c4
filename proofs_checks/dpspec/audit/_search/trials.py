"""The pairs under consideration, and what their draws have shown so far."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import Any

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim
from dpspec.audit._core.verdict import MIN_SEARCH_DRAWS
from dpspec.audit._sampling.budget import Allowance
from dpspec.audit._sampling.sampler import Sampler
from dpspec.audit._sampling.store import Store
from dpspec.audit._sampling.table import OutputTable
from dpspec.domains._base import Domain, Pair

from .candidate import Candidate
from .events.choice import Aim, Find, Finds
from .events.gap import gap
from .events.scan import scan
from .wide import WideSamples

# Each stage of the search has this many times the draws of the one before.
GROWTH = 4
MIN_DRAWS_FOR_GAPS, MIN_DRAWS_FOR_EVENTS = 4, MIN_SEARCH_DRAWS
# Pairs that the search itself comes up with rank as if proposed at these places.
BISECTED_RANK, VARIANT_RANK = 12, 48
# A domain has run out of pairs after so many repeats in a row.
_MAX_REPEATS = 300
# The keys of large datasets would otherwise fill the memory.
_MAX_KEY_LENGTHS = 20_000_000
# A group for workers is full at either limit. After so many unaffordable pairs, none is tried.
_MAX_GROUP_SIZE, _MAX_GROUP_SECONDS, _MAX_UNAFFORDABLE = 64, 0.5, 50
# Events are chosen for a test with this share, a side, of the draws that are left.
_TEST_SHARE = 0.4


@attrs.define(eq=False)
class Trial:
    """A pair, its `rank` before any draw, and the best events in its `n` draws a side."""

    pair: Pair
    rank: int
    gap: float | None = None
    gap_n: int = 0
    n: int = 0
    plain: Finds | None = None
    bits: Finds | None = None
    tested_at: int = 0

    def candidate(self, find: Find) -> Candidate:
        pair = (self.pair[1], self.pair[0]) if find.swapped else self.pair
        return Candidate(pair, find.event, find.first_hits, find.second_hits, find.n)

    def surest(self, *, bits: bool) -> Candidate | None:
        finds = self.bits if bits else self.plain
        return self.candidate(finds.surest) if finds else None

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
    def doubt(self) -> float:
        return self.plain.tightest.error if self.plain else 0.0


@attrs.define
class Trials:
    """`final` is what the last test will have to spend, and `radius` how strict it will be."""

    domain: Domain
    claim: PrivacyClaim
    sampler: Sampler
    random: Random
    final: Allowance
    radius: float
    float_bits: bool
    limit: int
    store: Store = attrs.field(default=attrs.Factory(lambda self: Store(self.sampler), True))
    features: int = 1
    _wide: WideSamples = attrs.field(
        default=attrs.Factory(lambda self: WideSamples(self.sampler), True)
    )
    _known: dict[frozenset[object], Trial] = attrs.field(factory=dict)
    _proposed: list[Trial] = attrs.field(factory=list)
    _proposals: Iterator[Pair] | None = None
    _lengths: int = 0

    def __iter__(self) -> Iterator[Trial]:
        return iter(list(self._known.values()))

    @property
    def tried(self) -> list[Trial]:
        return [trial for trial in self if trial.n or trial.gap_n]

    def best(self) -> Trial:
        """Return the pair that promises the highest bound, wary of luck among the little tried."""
        deepest = max(trial.n for trial in self)
        return max(self, key=lambda t: t.margin - (2 * t.doubt if t.n < deepest / 2 else 0))

    def add(self, pair: Pair, rank: int) -> Trial:
        trial = self._known.setdefault(frozenset(pair), Trial(pair, rank))
        trial.rank = min(trial.rank, rank)
        return trial

    def proposed(self, count: int) -> list[Trial]:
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

    def buyable(self, allowance: Allowance) -> int:
        """Return how many outputs for samples the allowance covers. A wide one takes two draws."""
        return allowance.buys(self.sampler.usual_cost()) // (2 if self.sampler.is_wide else 1)

    def price(self, trials: Iterable[Trial], n: int) -> tuple[int, float]:
        """Return the draws and seconds that it takes to have n draws on all their inputs."""
        uses = Counter(key for trial in trials for key in trial.pair)
        if self.sampler.is_wide:
            missing = {key: max(n - self._wide.held(key), 0) + n * uses[key] for key in uses}
        else:
            missing = {key: max(n - self.store.held(key), 0) for key in uses}
        return sum(missing.values()), sum(m * self.sampler.cost(k) for k, m in missing.items())

    def affords(self, trials: Iterable[Trial], n: int, allowance: Allowance) -> bool:
        draws, seconds = self.price(trials, n)
        return draws <= allowance.draws and seconds <= allowance.seconds

    def groups(
        self, waiting: Iterable[Trial], n: int, allowance: Allowance
    ) -> Iterator[list[Trial]]:
        """Yield the trials that the allowance covers, as many at a time as keep workers busy."""
        group: list[Trial] = []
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

    def assess(
        self, trials: Sequence[Trial], n: int, allowance: Allowance, *, roughly: bool = False
    ) -> None:
        """Look for events in up to n draws a side, or only measure the gap if `roughly`."""
        for trial, samples in self._samples(trials, n, allowance, roughly=roughly):
            size = min(len(samples[key]) if key in samples else 0 for key in trial.pair)
            if size <= (trial.gap_n if roughly else trial.n):
                continue
            first, second = (samples[key].rows(0, size) for key in trial.pair)
            if roughly:
                trial.gap, trial.gap_n = gap(first, second), size
                continue
            draws = int(self.final.buys(self.sampler.pair_cost(trial.pair)) * _TEST_SHARE)
            aim = Aim(self.claim, max(draws, 1), self.radius)
            generator = np.random.default_rng(self.random.getrandbits(64))
            trial.plain, trial.bits = scan(
                first, second, aim, generator, float_bits=self.float_bits
            )
            trial.n = size
            self.features = max(trial.plain.features, self.features * 3 // 4)

    def _samples(
        self, trials: Sequence[Trial], n: int, allowance: Allowance, *, roughly: bool
    ) -> Iterator[tuple[Trial, dict[Any, OutputTable]]]:
        stored = {}
        if not self.sampler.is_wide:
            stored = self.store.samples([k for trial in trials for k in trial.pair], n, allowance)
        # Those draws may have been the first to show how wide the output is.
        for trial in trials:
            if not self.sampler.is_wide:
                yield trial, stored
            elif n > (trial.gap_n if roughly else trial.n):
                yield trial, self._wide.samples(trial.pair, n, allowance)
