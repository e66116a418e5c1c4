"""The pairs under consideration, and what their draws have shown so far."""

import math
from collections.abc import Iterable, Iterator, Sequence
from random import Random

import attrs
import numpy as np

from dpspec.audit._core.claim import PrivacyClaim
from dpspec.audit._domains.base import Domain, Pair
from dpspec.audit._sampling.budget import Allowance
from dpspec.audit._sampling.sampler import Sampler

from .confirm import Lead
from .events.gap import gap
from .events.scan import Aim, Find, Finds, scan

_REPEATS = 300
_KEY_LENGTHS = 20_000_000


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

    def lead(self, find: Find) -> Lead:
        pair = (self.pair[1], self.pair[0]) if find.swapped else self.pair
        return Lead(pair, find.event, find.first_hits, find.second_hits, find.n)

    def surest(self, *, bits: bool) -> Lead | None:
        finds = self.bits if bits else self.plain
        return self.lead(finds.surest) if finds else None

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
    features: int = 1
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
        return max(self, key=lambda trial: trial.margin - 2 * trial.doubt * (trial.n < deepest / 2))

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
            if pair is None or repeats > _REPEATS or self._lengths > _KEY_LENGTHS:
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

    def price(self, trials: Iterable[Trial], n: int) -> tuple[int, float]:
        """Return the draws and seconds that it takes to have n draws on all their inputs."""
        keys = {key for trial in trials for key in trial.pair}
        missing = {key: max(n - self.sampler.held(key), 0) for key in keys}
        return sum(missing.values()), sum(m * self.sampler.cost(k) for k, m in missing.items())

    def affords(self, trials: Iterable[Trial], n: int, allowance: Allowance) -> bool:
        draws, seconds = self.price(trials, n)
        return draws <= allowance.draws and seconds <= allowance.seconds

    def assess(
        self, trials: Sequence[Trial], n: int, allowance: Allowance, *, roughly: bool = False
    ) -> None:
        """Look for events in up to n draws a side, or only measure the gap if `roughly`."""
        keys = list(dict.fromkeys(key for trial in trials for key in trial.pair))
        samples = self.sampler.samples(keys, n, allowance)
        for trial in trials:
            size = min(len(samples[key]) if key in samples else 0 for key in trial.pair)
            if size <= (trial.gap_n if roughly else trial.n):
                continue
            first, second = (samples[key].rows(0, size) for key in trial.pair)
            if roughly:
                trial.gap, trial.gap_n = gap(first, second), size
                continue
            draws = self.final.buys(self.sampler.pair_cost(trial.pair)) * 2 // 5
            aim = Aim(self.claim, max(draws, 1), self.radius)
            generator = np.random.default_rng(self.random.getrandbits(64))
            trial.plain, trial.bits = scan(
                first, second, aim, generator, float_bits=self.float_bits
            )
            trial.n = size
            self.features = max(trial.plain.features, self.features * 3 // 4)
