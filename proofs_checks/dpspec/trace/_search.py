"""Climbing to the pair with the largest loss, and shrinking it. Free to miss, never to invent."""

import contextlib
import itertools
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from random import Random
from typing import Any

import attrs

from dpspec.audit._internal import Chain, Domain, Pair

from ._following.sites import Site
from ._measuring.calls import Failure, OutOfTime
from ._measuring.excess import reconsidered
from ._measuring.measurement import Measurement
from ._measuring.pairs import Measurer

_OPENING_PAIRS = 16
_NEW_PAIRS_A_TURN, _TWEAKS_A_TURN = 5, 5
# The search ends after this many pairs without a rise: fewer once the claim has failed.
_PATIENCE, _PATIENCE_WHEN_OVERSPENT, _PAIRS_AFTER_A_LEAK = 1000, 250, 40
_PATHS_OF_A_NAMED_PAIR = 40
# A smaller rise is a tie, which the climb accepts but does not wait for.
_RISE, _TIE = 1e-4, 1e-9
_MOST_LEAKS = 3
# Some paths have noise far in a tail, where a clamp or a branch may wait. 0 is an ordinary path.
_TAILS = (1, -1, 0, 0, 0, 0, 0, 0)


@attrs.frozen(eq=False)
class Found:
    keys: Pair
    measurement: Measurement
    height: float


@attrs.define
class Tally:
    """What was seen over all pairs."""

    pairs: int = 0
    returned: int = 0
    largest: int = 0
    failure: Failure | None = None
    steps: dict[Site, Any] = attrs.field(factory=dict)
    moved: set[Site] = attrs.field(factory=set)
    played_back: dict[Site, None] = attrs.field(factory=dict)
    scales: dict[Site, set[float | None]] = attrs.field(factory=dict)
    is_adaptive: bool = False

    def add(self, measurement: Measurement) -> None:
        self.pairs += 1
        self.largest = max(self.largest, len(measurement.second.data))
        failure = measurement.first.failure or measurement.second.failure
        self.returned += failure is None
        self.failure = self.failure or failure
        for spending in measurement.steps:
            self.steps[spending.step.site] = spending.step.given
            if spending.measured.cost is not None:
                self.moved.add(spending.step.site)
        for draw in measurement.second.run.draws.values():
            if not (draw.is_noise or draw.is_within_step):
                self.played_back[draw.site] = None


class Search:
    def __init__(self, domain: Domain, measurer: Measurer, random: Random) -> None:
        self._domain, self._measurer, self._random = domain, measurer, random
        self._accountant = measurer.accountant
        self.tally = Tally()
        self.worst: Found | None = None
        """The highest of the pairs that are over the claim, or else of all that are covered."""
        self.is_overspent = False
        self.leaks: dict[Hashable, Found] = {}
        self.doubtful: Found | None = None
        self.untried_pairs = False
        self.has_ended = False
        self._risen_at = self._leaked_at = 0

    def climb(self, saved: Sequence[Pair], is_named: bool) -> None:
        """Try pairs until the loss no longer rises. Raises OutOfTime when time is up."""
        if is_named:
            self._try_named(list(dict.fromkeys([*saved, *self._domain.pairs(self._random)])))
        else:
            for keys in itertools.chain(saved, self._proposals()):
                self._try(keys)
                if self._is_done():
                    break
        self.has_ended = True

    def _try_named(self, named: list[Pair]) -> None:
        self.untried_pairs = True
        for _ in range(_PATHS_OF_A_NAMED_PAIR):
            for keys in named:
                self._try(keys)
            self.untried_pairs = False
            if self._is_done():
                return

    def _is_done(self) -> bool:
        if self.leaks:
            return self.tally.pairs >= self._leaked_at + _PAIRS_AFTER_A_LEAK
        patience = _PATIENCE_WHEN_OVERSPENT if self.is_overspent else _PATIENCE
        return self.tally.pairs >= self._risen_at + patience

    def _proposals(self) -> Iterator[Pair]:
        domain, random = self._domain, self._random
        pairs, chains = domain.pairs(random), domain.chains(random)
        yield from itertools.islice(pairs, _OPENING_PAIRS)
        while True:
            tried = self.tally.pairs
            for _ in range(_TWEAKS_A_TURN if self.worst else 0):
                assert self.worst is not None
                keys = self.worst.keys
                moves = itertools.chain(domain.tweaks(keys, random), domain.variants(keys, random))
                yield from itertools.islice(moves, 1)
            yield from itertools.islice(pairs, _NEW_PAIRS_A_TURN)
            if not self.leaks and (chain := next(chains, None)) is not None:
                yield from self._steepest(chain)
            if self.tally.pairs == tried:
                return

    def _steepest(self, chain: Chain) -> Iterator[Pair]:
        """Yield the neighbours at which something other than a noisy value changes, if any."""
        seed = self._random.getrandbits(64)

        def slope(low: int, high: int) -> float:
            first, second = (self._domain.data(chain.at(end)) for end in (low, high))
            return self._measurer.distance(first, second, seed) / (high - low)

        low, high = 0, chain.steps
        if high < 1 or slope(low, high) <= (self.worst.height if self.worst else 0) * (1 + _RISE):
            return
        while high - low > 1:
            middle = (low + high) // 2
            left = slope(low, middle)
            is_left = left == math.inf or left >= slope(middle, high)
            low, high = (low, middle) if is_left else (middle, high)
        if self._domain.are_neighbours(chain.at(low), chain.at(high)):
            yield chain.at(low), chain.at(high)

    def _measure(self, keys: Pair, tail: int, seed: int | None = None) -> Found:
        first, second = map(self._domain.data, keys)
        seed = self._random.getrandbits(64) if seed is None else seed
        return self._found(keys, self._measurer.measure(first, second, seed, tail=tail))

    def _found(self, keys: Pair, measurement: Measurement) -> Found:
        return Found(keys, measurement, self._accountant.height(measurement.costs))

    def _try(self, keys: Pair) -> None:
        # A fault that shows on an ordinary path is easier to read.
        is_ordinary = self.leaks or self.is_overspent or self.tally.pairs < _OPENING_PAIRS
        found = self._measure(keys, 0 if is_ordinary else self._random.choice(_TAILS))
        self._judge(found)
        self.tally.add(found.measurement)

    def _judge(self, found: Found) -> None:
        measurement = found.measurement
        for leak in measurement.reported_leaks:
            self._leaked_at = self._leaked_at if self.leaks else self.tally.pairs
            if leak.identity not in self.leaks and len(self.leaks) < _MOST_LEAKS:
                self._check_repeats(measurement)
                self.leaks[leak.identity] = found
        if measurement.leaks:
            return
        is_higher = self.worst is None or found.height >= self.worst.height * (1 - _TIE)
        if self.is_overspent and not is_higher:
            return
        if self._accountant.fits(measurement.costs):
            if is_higher and not self.is_overspent:
                self._accept(found)
            return
        # Until it is cleared, since time may run out first.
        doubtful, self.doubtful = self.doubtful, self.doubtful or found
        again = self._found(found.keys, reconsidered(self._measurer, measurement, self._random))
        if self._is_sure_excess(again.measurement):
            if not self.is_overspent:
                self._check_repeats(again.measurement)
            self.is_overspent = True
            self._accept(again)
        elif again.measurement is not measurement:
            self.doubtful = doubtful
            self._judge(again)

    def _is_sure_excess(self, measurement: Measurement) -> bool:
        if measurement.misaligned or measurement.uncredited or measurement.leaks:
            return False
        costs = measurement.costs
        if self.is_overspent:
            return not self._accountant.fits(costs)
        return self._accountant.spend(costs).exceeds

    def _check_repeats(self, measurement: Measurement) -> None:
        for outcome in (measurement.first, measurement.second):
            self._measurer.repeatability.check_repeats(outcome)

    def _accept(self, found: Found) -> None:
        if self.worst is None or found.height > self.worst.height * (1 + _RISE):
            self._risen_at = self.tally.pairs
        self.worst = found

    def look_again(self) -> None:
        """Try the worst pair on more paths, and its generators once more."""
        if self.worst is None or self.leaks or self.is_overspent:
            return
        worst = self.worst
        self._measurer.repeatability.check(worst.measurement.second)
        for tail in _TAILS:
            self._judge(self._measure(worst.keys, tail))

    def shrink(self) -> None:
        """Make the pair that the report shows as simple as may be, until time is up."""
        with contextlib.suppress(OutOfTime):
            if self.leaks:
                name, first = next(iter(self.leaks.items()))
                for found in self._simpler(first, lambda m: m.leak(name) is not None):
                    self.leaks[name] = found
            elif (worst := self.worst) is not None:
                for found in self._simpler(worst, lambda m: self._is_as_high(m, worst)):
                    self.worst = found

    def _is_as_high(self, measurement: Measurement, worst: Found) -> bool:
        height = self._accountant.height(measurement.costs)
        if measurement.leaks or height < worst.height * (1 - _TIE):
            return False
        if self.is_overspent:
            return self._is_sure_excess(reconsidered(self._measurer, measurement, self._random))
        return self._accountant.fits(measurement.costs)

    def _simpler(self, found: Found, keeps: Callable[[Measurement], bool]) -> Iterator[Found]:
        script = found.measurement.script
        while True:
            for keys in self._domain.shrinks(found.keys):
                candidate = self._measure(keys, script.tail, script.seed)
                if keeps(candidate.measurement):
                    yield (found := candidate)
                    break
                # A pair met on the way down counts like any other.
                self._judge(candidate)
            else:
                return
