"""Ranking many pairs by a handful of draws each, before any event is looked for."""

import itertools
import math
from collections.abc import Iterator

from dpspec.audit._sampling.budget import Allowance

from .bisection import steep_steps
from .events.choice import CONVINCING
from .trials import BISECTED_RANK, MIN_DRAWS_FOR_EVENTS, MIN_DRAWS_FOR_GAPS, Trial, Trials

_MAX_DRAWS_FOR_GAPS = 256
# A gap of so many deviations is seldom luck, and one beyond the second is no surer.
_WIDE_GAP, _CERTAIN_GAP = 6.0, 1e3
_MAX_STANDOUTS = 2
# The inputs that bisection draws on in all, roughly, and the pairs for which it tries one chain.
_BISECTED_INPUTS, _PAIRS_A_CHAIN = 600, 24
# Bisection draws on one input at a time, which must be worth a trip to the workers.
_MIN_DRAWS_A_WORKER = 12


def screen(trials: Trials, allowance: Allowance) -> None:
    """Measure the gap of as many pairs as the allowance covers, in the domain's order."""
    n = trials.buyable(allowance) // (2 * trials.limit)
    n = min(max(n, MIN_DRAWS_FOR_GAPS), _MAX_DRAWS_FOR_GAPS)
    ranked = (trials.proposed(count + 1)[count:] for count in range(trials.limit))
    waiting = (t for found in ranked for t in found if 2 * t.gap_n <= n and t.n < n)
    for group in trials.groups(waiting, n, allowance):
        trials.assess(group, n, allowance, roughly=True)


def standouts(trials: Trials, allowance: Allowance) -> Iterator[Trial]:
    """Look for events at once in the pairs with the widest gaps, if more draws bear those out."""

    def is_wide(trial: Trial) -> bool:
        return (trial.gap or 0.0) > _WIDE_GAP

    def promise(trial: Trial) -> float:
        return min(trial.gap or 0.0, _CERTAIN_GAP) / math.sqrt(trial.rank + 1)

    wide = [trial for trial in trials if is_wide(trial) and trial.n < MIN_DRAWS_FOR_EVENTS]
    for trial in sorted(wide, key=promise, reverse=True)[:_MAX_STANDOUTS]:
        for n in (MIN_DRAWS_FOR_EVENTS // 2, MIN_DRAWS_FOR_EVENTS):
            trials.assess([trial], max(trial.gap_n, n), allowance, roughly=True)
            if not is_wide(trial):
                break
        else:
            trials.assess([trial], trial.gap_n, allowance)
            if 0 < trial.evidence < CONVINCING:
                trials.assess([trial], 2 * trial.n, allowance)
            yield trial


def bisect(trials: Trials, allowance: Allowance) -> None:
    """Add the steepest steps along the domain's chains to the trials."""
    workers = trials.sampler.parallelism
    fewest = MIN_DRAWS_FOR_GAPS if workers == 1 else _MIN_DRAWS_A_WORKER * workers
    n = min(max(trials.buyable(allowance) // _BISECTED_INPUTS, fewest), _MAX_DRAWS_FOR_GAPS)
    chains = trials.domain.chains(trials.random)
    for chain in itertools.islice(chains, trials.limit // _PAIRS_A_CHAIN):
        if allowance.is_spent:
            return
        for pair in steep_steps(chain, trials.store, n, allowance):
            if trials.domain.are_neighbours(*pair):
                trials.assess([trials.add(pair, BISECTED_RANK)], n, allowance, roughly=True)
