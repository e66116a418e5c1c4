"""The search for a pair: many pairs on few draws, then ever fewer on ever more.

Nothing here can cause a false alarm, since whatever it finds is tested on fresh draws.
"""

import itertools
import math
from collections.abc import Iterable, Iterator

import attrs

from dpspec.audit._sampling.budget import Allowance

from .bisection import steep_steps
from .events.scan import CONVINCING
from .trials import Trial, Trials

_GROWTH = 4
_FEWEST_FOR_EVENTS = 16
_MOST_FOR_GAPS = 256
# Scans take time even when draws take none, so a rung scans only about this many features.
_FEATURES_A_RUNG = 900
_RUNGS_TO_WIDEN = 3
_FEWEST_TO_WIDEN, _MOST_TO_WIDEN = 256, 1024
_FOUND_RANK = 12
_WIDE_GAP = 6.0
_CLEAR_CONTRAST = 25.0
_CLIMBING_STEPS = 24
_SHRINKING_STEPS = 60


def _share_of_lowest(rungs: int) -> float:
    """Each rung gets a third more than the one below, since slight faults are the commonest."""
    return 1 / sum((4 / 3) ** rung for rung in range(rungs))


@attrs.define
class Search:
    """With `keeps_first`, the domain's first pairs reach every rung whatever their draws show."""

    trials: Trials
    keeps_first: bool = False

    def round(self, allowance: Allowance) -> Iterator[Trial]:
        """Spend the allowance, and yield each trial whenever more is known of it."""
        trials = self.trials
        trials.assess(trials.proposed(1), 4, allowance, roughly=True)
        if not any(trial.plain for trial in trials):
            # What a scan costs decides how many pairs a rung can hold.
            trials.assess(trials.proposed(1), _FEWEST_FOR_EVENTS, allowance.part(0.2))
            yield from trials.proposed(1)
        crowd = trials.proposed(self._rung_size + 1)
        small = len(crowd) <= self._rung_size
        if not (small and trials.affords(crowd, _FEWEST_FOR_EVENTS, allowance.part(0.2))):
            self._screen(allowance.part(0.17))
        yield from self._standouts()
        self._bisect(allowance.part(0.12))
        yield from self._standouts()
        yield from self._rungs(self._first_rung(allowance), allowance, screened=True)

    def deepen(self, allowance: Allowance) -> Iterator[Trial]:
        """Spend the allowance on a few pairs only, where a rare or slight leak can show."""
        n = min(self._affordable(allowance) // 24, self.trials.sampler.most_rows // _GROWTH)
        return self._rungs(max(n, 1), allowance, screened=False)

    def widen(self, allowance: Allowance) -> Iterator[Trial]:
        """Scan the pairs that screening passed over, since it looks at one part at a time.

        A record that moves two parts by the usual amount has a gap like any other.
        """
        crowd = self.trials.proposed(_RUNGS_TO_WIDEN * self._rung_size)
        passed_over = [trial for trial in crowd if trial.n < _FEWEST_TO_WIDEN]
        if not passed_over:
            return
        share = allowance.part(0.6)
        inputs = len({key for trial in passed_over for key in trial.pair})
        n = min(max(self._affordable(share) // inputs, _FEWEST_TO_WIDEN), _MOST_TO_WIDEN)
        yield from self._scanned(passed_over, n, share)
        for _ in range(2):
            passed_over.sort(key=lambda trial: -trial.evidence)
            passed_over, n = passed_over[: len(passed_over) // 12 + 1], n * _GROWTH
            yield from self._scanned(passed_over, n, allowance.part(0.7))

    def _rungs(self, n: int, allowance: Allowance, *, screened: bool) -> Iterator[Trial]:
        most = self.trials.sampler.most_rows
        while not allowance.is_spent and n <= most:
            rungs = self._rungs_from(n, allowance)
            if rungs == 1:
                n = max(n, min(int(self._affordable(allowance) / 3.2), most))
            share = allowance.part(_share_of_lowest(rungs))
            yield from self._climb(n // _GROWTH, share.part(0.25))
            yield from self._rung(n, share, by_gap=screened)
            if rungs == 1:
                return
            n, screened = min(n * _GROWTH, max(most, n + 1)), False

    @property
    def _rung_size(self) -> int:
        return min(
            max(_FEATURES_A_RUNG // (self.trials.features * 5 // 4 + 2), 24), self.trials.limit
        )

    def _affordable(self, allowance: Allowance) -> int:
        return allowance.buys(self.trials.sampler.usual_cost())

    def _rungs_from(self, n: int, allowance: Allowance) -> int:
        """Return how many rungs fit, if the last is to hold a pair or two."""
        draws, rungs = self._affordable(allowance), 1
        while n < self.trials.sampler.most_rows and 2 * n * _GROWTH * (rungs + 1) <= draws:
            n, rungs = n * _GROWTH, rungs + 1
        return rungs

    def _first_rung(self, allowance: Allowance) -> int:
        """Skip the rungs that would eliminate nothing."""
        n = _FEWEST_FOR_EVENTS
        crowd = self.trials.proposed(self._rung_size)
        while (higher := 2 * n) <= self.trials.sampler.most_rows:
            share = allowance.part(_share_of_lowest(self._rungs_from(higher, allowance)))
            if not self.trials.affords(crowd, higher, share):
                break
            n = higher
        return min(n, max(self._affordable(allowance) // 2, 1))

    def _screen(self, allowance: Allowance) -> None:
        """Measure the gap of as many pairs as the allowance covers, in the domain's order."""
        n = min(max(self._affordable(allowance) // (2 * self.trials.limit), 4), _MOST_FOR_GAPS)
        ranked = (self.trials.proposed(count + 1)[count:] for count in range(self.trials.limit))
        waiting = (t for found in ranked for t in found if 2 * t.gap_n <= n and t.n < n)
        for group in self._groups(waiting, n, allowance):
            self.trials.assess(group, n, allowance, roughly=True)

    def _standouts(self) -> Iterator[Trial]:
        """Follow up the widest gaps at once, even where the round could not afford their draws."""
        wide = [t for t in self.trials if (t.gap or 0.0) > _WIDE_GAP and t.n < _FEWEST_FOR_EVENTS]
        allowance = self.trials.final.part(0.15)
        wide.sort(
            key=lambda trial: math.log(trial.rank + 1) / 2 - math.log(min(trial.gap or 0, 1e3))
        )
        for trial in wide[:2]:
            for n in (max(trial.gap_n, 8), max(trial.gap_n, _FEWEST_FOR_EVENTS)):
                self.trials.assess([trial], n, allowance, roughly=True)
                if (trial.gap or 0.0) <= _WIDE_GAP:
                    break
            else:
                self.trials.assess([trial], trial.gap_n, allowance)
                if 0 < trial.evidence < CONVINCING:
                    self.trials.assess([trial], 2 * trial.n, allowance)
                yield trial

    def _bisect(self, allowance: Allowance) -> None:
        trials = self.trials
        # A bisection draws on one input at a time, which must be worth a trip to the workers.
        fewest = 4 if trials.sampler.parallelism == 1 else 12 * trials.sampler.parallelism
        n = min(max(self._affordable(allowance) // 600, fewest), _MOST_FOR_GAPS)
        for chain in itertools.islice(trials.domain.chains(trials.random), trials.limit // 24):
            if allowance.is_spent:
                return
            for pair in steep_steps(chain, trials.sampler, n, allowance):
                if trials.domain.are_neighbours(*pair):
                    trials.assess([trials.add(pair, _FOUND_RANK)], n, allowance, roughly=True)

    def _groups(
        self, waiting: Iterable[Trial], n: int, allowance: Allowance
    ) -> Iterator[list[Trial]]:
        """Yield the trials that the allowance covers, as many at a time as keep workers busy."""
        group: list[Trial] = []
        misses = 0
        for trial in waiting:
            if allowance.is_spent or misses > 50:
                break
            if not self.trials.affords([*group, trial], n, allowance):
                misses += 1
                continue
            group.append(trial)
            alone = self.trials.sampler.parallelism == 1
            if alone or len(group) >= 64 or self.trials.price(group, n)[1] > 0.5:
                yield group
                group = []
        if group:
            yield group

    def _rung(self, n: int, allowance: Allowance, *, by_gap: bool) -> Iterator[Trial]:
        # Pairs that share inputs cost few draws, and would otherwise all be scanned on every rung.
        room = self._rung_size if by_gap else max(self._rung_size // 4, 12)
        waiting = itertools.islice(self._by_promise(n, by_gap), room)
        yield from self._scanned(waiting, n, allowance)

    def _scanned(self, waiting: Iterable[Trial], n: int, allowance: Allowance) -> Iterator[Trial]:
        """Look for events in n draws a side, and yield each trial that the allowance covers."""
        for group in self._groups(waiting, n, allowance):
            self.trials.assess(group, n, allowance)
            yield from group

    def _by_promise(self, n: int, by_gap: bool) -> Iterator[Trial]:
        """Take turns among the ways of being promising, so that no one of them can mislead."""
        sampler, claim = self.trials.sampler, self.trials.claim
        waiting = [trial for trial in self.trials if trial.n < n * 0.75]
        usual = max(sampler.usual_cost(), 1e-12)
        short_of_time = self.trials.final.buys(usual) < self.trials.final.draws

        def prior(trial: Trial) -> float:
            dearness = max(sampler.pair_cost(trial.pair) / usual, 1.0) if short_of_time else 1.0
            return -math.log((trial.rank + 1) * dearness)

        def against_the_claim(trial: Trial) -> float:
            fresh = trial.tested_at < trial.n
            return max(trial.evidence if fresh else -3.0, -3.0) + prior(trial)

        def unlike(trial: Trial) -> tuple[float, float]:
            if trial.plain is None:
                return 0.0, prior(trial)
            find = trial.plain.tightest
            bound = find.margin + claim.tightest_at(find.second_hits / find.n)[0]
            return max(bound, 0.0), max(find.contrast, 0.0) + prior(trial)

        screened = [t for t in waiting if t.gap is not None and t.n < max(t.gap_n, 16)]
        leaky = [t for t in waiting if t.bits_evidence > 1]
        lanes = [
            sorted(waiting, key=prior)[-4:] * self.keeps_first,
            sorted(leaky, key=lambda t: t.bits_evidence)[-2:] * self.trials.float_bits,
            sorted(screened, key=lambda t: math.log1p(t.gap or 0.0) + 0.1 * prior(t)) * by_gap,
            sorted(waiting, key=against_the_claim),
            sorted(waiting, key=unlike),
        ]
        turns = itertools.zip_longest(*map(reversed, lanes))
        return iter(dict.fromkeys(trial for turn in turns for trial in turn if trial))

    def _climb(self, n: int, allowance: Allowance) -> Iterator[Trial]:
        """Improve the leading pair step by step, if n draws can tell a better one from it."""
        trials = self.trials
        leader = trials.best()
        if leader.plain is None or leader.plain.tightest.contrast * n / leader.n < _CLEAR_CONTRAST:
            return
        variants = trials.domain.variants(leader.pair, trials.random)
        for _ in range(_CLIMBING_STEPS):
            if (pair := next(variants, None)) is None:
                return
            trial = trials.add(pair, 4 * _FOUND_RANK)
            if not trials.affords([trial], n, allowance):
                return
            trials.assess([trial], n, allowance)
            yield trial
            if trial.margin > leader.margin:
                leader, variants = trial, trials.domain.variants(pair, trials.random)

    def shrunk(self, trial: Trial, allowance: Allowance, *, bits: bool) -> Trial:
        """Return a trial of a simpler pair with nearly as much evidence, or else `trial`."""

        def evidence(each: Trial) -> float:
            finds = each.bits if bits else each.plain
            return finds.surest.evidence if finds else -math.inf

        def holds_up(candidate: Trial) -> bool:
            # The evidence for `trial` was partly luck, so a near miss gets a second chance.
            for growth, share in ((1, 0.7), (_GROWTH, 1.2)):
                self.trials.assess([candidate], trial.n * growth, allowance)
                if evidence(candidate) >= needed * share * max(candidate.n / trial.n / growth, 1):
                    return True
                if evidence(candidate) < -1.5 or not self.trials.affords(
                    [candidate], trial.n * _GROWTH, allowance.part(0.5)
                ):
                    break
            return False

        best, needed = trial, evidence(trial)
        simpler = self.trials.domain.simpler(best.pair)
        for _ in range(_SHRINKING_STEPS):
            if (pair := next(simpler, None)) is None:
                break
            candidate = self.trials.add(pair, 4 * _FOUND_RANK)
            if not self.trials.affords([candidate], trial.n, allowance):
                break
            if holds_up(candidate):
                best, simpler = candidate, self.trials.domain.simpler(pair)
        return best
