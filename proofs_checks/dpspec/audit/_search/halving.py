"""Successive halving: many pairs on few draws, then at each stage fewer on more."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator

import attrs

from dpspec.audit._sampling.budget import Allowance

from . import screening
from .events.choice import STRONG_EVIDENCE
from .events.power import binding_epsilon
from .trials import GROWTH, MIN_DRAWS_FOR_EVENTS, MIN_DRAWS_FOR_GAPS, PairTrial, PairTrials

# What each step may spend, as a share of what its round or stage has left.
_UNSCREENED, _SCREENING, _BISECTION = 0.2, 0.17, 0.12
_FIRST_WIDE_PAIR, _FIRST_REVISIT, _LATER_REVISIT = 0.5, 0.6, 0.7
# Each stage gets a third more than the one before, since small leaks are the commonest.
_STAGE_GROWTH = 4 / 3
# Scans take time even when draws take none, so a stage scans about so many features.
_FEATURES_PER_STAGE, _MIN_STAGE_SIZE = 720, 24
# The draws of the last stage cover about so many inputs: two pairs that share one.
_LAST_STAGE_INPUTS = 3.2
_STAGES_REVISITED, _REVISITS, _KEPT_BY_A_REVISIT = 3, 2, 1 / 12
_MIN_DRAWS_TO_REVISIT, _MAX_DRAWS_TO_REVISIT = 256, 1024
_FIRST_PAIRS_KEPT, _BITS_LEADERS_KEPT = 4, 2
# Evidence, in nats, below which pairs differ only by chance, and above which bits are suspect.
_NO_EVIDENCE, _SOME_BITS_EVIDENCE = -3.0, 1.0
# What a pair's rank counts for beside the logarithm of its gap.
_RANK_AGAINST_GAP = 0.1


def _share_of_first(stages: int) -> float:
    return 1 / sum(_STAGE_GROWTH**stage for stage in range(stages))


@attrs.define
class Halving:
    """Each search spends its allowance, and yields a trial whenever more is known of it.

    `share_of_audit` gives a share of all that the audit has left. With `keeps_first`, the domain's
    first pairs reach every stage whatever their draws show.
    """

    trials: PairTrials
    share_of_audit: Callable[[float], Allowance]
    keeps_first: bool = False

    def round(self, allowance: Allowance) -> Iterator[PairTrial]:
        trials = self.trials
        screening.measure_gaps(trials, trials.proposed(1), MIN_DRAWS_FOR_GAPS, allowance)
        if all(trial.n < MIN_DRAWS_FOR_EVENTS for trial in trials):
            # No audit passes without this scan, and its cost decides how many pairs a stage holds.
            trials.assess(trials.proposed(1), MIN_DRAWS_FOR_EVENTS, self.share_of_audit(1))
            yield from trials.proposed(1)
        if trials.sampler.is_wide:
            yield from self._first_pair_in_depth(allowance.part(_FIRST_WIDE_PAIR))
        proposed = trials.proposed(self._stage_size + 1)
        small = len(proposed) <= self._stage_size
        if not (
            small and trials.affords(proposed, MIN_DRAWS_FOR_EVENTS, allowance.part(_UNSCREENED))
        ):
            screening.screen(trials, allowance.part(_SCREENING))
        screening.bisect(trials, allowance.part(_BISECTION))
        yield from self._stages(self._first_stage(allowance), allowance)

    def _first_pair_in_depth(self, allowance: Allowance) -> Iterator[PairTrial]:
        """One part among very many stands out only in a large sample, which few pairs can have."""
        [first] = self.trials.proposed(1)
        while first.n and self.trials.affords([first], n := 2 * first.n, allowance):
            self.trials.assess([first], n, allowance)
            yield first
            if first.n < n or n > self.trials.store.largest_sample // 2:
                return

    def revisit(self, allowance: Allowance) -> Iterator[PairTrial]:
        """Scan the pairs that screening passed over, since it looks at one part at a time.

        A record that moves two parts by the usual amount has a gap like any other.
        """
        proposed = self.trials.proposed(_STAGES_REVISITED * self._stage_size)
        waiting = [trial for trial in proposed if trial.n < _MIN_DRAWS_TO_REVISIT]
        if not waiting:
            return
        share = allowance.part(_FIRST_REVISIT)
        n = self.trials.affordable(share) // len({key for trial in waiting for key in trial.pair})
        n = min(max(n, _MIN_DRAWS_TO_REVISIT), _MAX_DRAWS_TO_REVISIT)
        yield from self._scanned(waiting, n, share)
        for _ in range(_REVISITS):
            waiting.sort(key=lambda trial: -trial.evidence)
            waiting, n = waiting[: int(len(waiting) * _KEPT_BY_A_REVISIT) + 1], n * GROWTH
            yield from self._scanned(waiting, n, allowance.part(_LATER_REVISIT))

    def _stages(self, n: int, allowance: Allowance) -> Iterator[PairTrial]:
        most, screened = self.trials.store.largest_sample, True
        while not allowance.is_spent and n <= most:
            stages = self._stages_from(n, allowance)
            if stages == 1:
                n = max(n, min(int(self.trials.affordable(allowance) / _LAST_STAGE_INPUTS), most))
            share = allowance.part(_share_of_first(stages))
            # Pairs that share inputs cost few draws, and would otherwise be scanned at every stage.
            room = self._stage_size
            if not screened:
                room = max(room // GROWTH, _MIN_STAGE_SIZE // 2)
            yield from self._scanned(
                itertools.islice(self._in_order_of_priority(n, screened), room), n, share
            )
            if stages == 1:
                return
            n, screened = min(n * GROWTH, max(most, n + 1)), False

    @property
    def _stage_size(self) -> int:
        size = _FEATURES_PER_STAGE // (self.trials.features + 1)
        return min(max(size, _MIN_STAGE_SIZE), self.trials.limit)

    def _stages_from(self, n: int, allowance: Allowance) -> int:
        """Return how many stages fit, if the last is to hold a pair or two."""
        draws, stages = self.trials.affordable(allowance), 1
        while n < self.trials.store.largest_sample and 2 * n * GROWTH * (stages + 1) <= draws:
            n, stages = n * GROWTH, stages + 1
        return stages

    def _first_stage(self, allowance: Allowance) -> int:
        """Skip the stages that would eliminate nothing."""
        n = MIN_DRAWS_FOR_EVENTS
        proposed = self.trials.proposed(self._stage_size)
        while (higher := 2 * n) <= self.trials.store.largest_sample:
            share = allowance.part(_share_of_first(self._stages_from(higher, allowance)))
            if not self.trials.affords(proposed, higher, share):
                break
            n = higher
        return min(n, max(self.trials.affordable(allowance) // 2, 1))

    def _scanned(
        self, waiting: Iterable[PairTrial], n: int, allowance: Allowance
    ) -> Iterator[PairTrial]:
        """Look for events in n draws a side, and yield each trial that the allowance covers."""
        for group in self.trials.groups(waiting, n, allowance):
            self.trials.assess(group, n, allowance)
            yield from group

    def _in_order_of_priority(self, n: int, screened: bool) -> Iterator[PairTrial]:
        """Take turns among several rankings, so that no single one can mislead the search."""
        waiting = [trial for trial in self.trials if trial.n < n * (1 - 1 / GROWTH)]
        priors = self._priors(waiting)
        rankings = [
            self._most_unlike(priors),
            self._first_pairs(priors) if self.keeps_first else [],
            self._by_bits(priors) if self.trials.float_bits else [],
            self._by_gap(priors) if screened else [],
            self._by_evidence(priors),
        ]
        turns = itertools.zip_longest(*map(reversed, rankings))
        return iter(dict.fromkeys(trial for turn in turns for trial in turn if trial))

    def _priors(self, waiting: list[PairTrial]) -> dict[PairTrial, float]:
        """Return each pair's log odds from its rank, and from its cost if time is short."""
        sampler = self.trials.sampler
        usual = sampler.usual_cost()
        short_of_time = usual > 0 and sampler.whole.buys(usual) < sampler.whole.draws

        def relative_cost(trial: PairTrial) -> float:
            return max(sampler.pair_cost(trial.pair) / usual, 1.0) if short_of_time else 1.0

        return {trial: -math.log((trial.rank + 1) * relative_cost(trial)) for trial in waiting}

    # Each ranking has the most promising last.

    def _most_unlike(self, priors: dict[PairTrial, float]) -> list[PairTrial]:
        """Of the pairs whose outputs clearly differ, return the one with the highest bound on ε."""
        claim, scores = self.trials.claim, {}
        for trial, prior in priors.items():
            if trial.plain and (best := trial.plain.tightest).contrast > STRONG_EVIDENCE:
                bound = best.margin + binding_epsilon(best.second_hits / best.n, claim)
                scores[trial] = max(bound, 0.0), best.contrast + prior
        return sorted(scores, key=scores.__getitem__)[-1:]

    def _first_pairs(self, priors: dict[PairTrial, float]) -> list[PairTrial]:
        return sorted(priors, key=priors.__getitem__)[-_FIRST_PAIRS_KEPT:]

    def _by_bits(self, priors: dict[PairTrial, float]) -> list[PairTrial]:
        leaky = [trial for trial in priors if trial.bits_evidence > _SOME_BITS_EVIDENCE]
        return sorted(leaky, key=lambda trial: trial.bits_evidence)[-_BITS_LEADERS_KEPT:]

    def _by_gap(self, priors: dict[PairTrial, float]) -> list[PairTrial]:
        fresh = [
            t for t in priors if t.gap is not None and t.n < max(t.gap_n, MIN_DRAWS_FOR_EVENTS)
        ]
        return sorted(fresh, key=lambda t: math.log1p(t.gap or 0.0) + _RANK_AGAINST_GAP * priors[t])

    def _by_evidence(self, priors: dict[PairTrial, float]) -> list[PairTrial]:
        def priority(trial: PairTrial) -> float:
            untested = trial.evidence if trial.tested_at < trial.n else _NO_EVIDENCE
            return max(untested, _NO_EVIDENCE) + priors[trial]

        return sorted(priors, key=priority)
