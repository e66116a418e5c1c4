"""Making a witness's pair simpler while its evidence holds."""

import math

from dpspec.audit._sampling.budget import Allowance

from .events.choice import FAINT
from .trials import GROWTH, VARIANT_RANK, Trial, Trials

_MAX_SHRINKS = 60
# The evidence for the first pair was partly luck, so a simpler one needs only a share of it.
# A near miss gets more draws, and must then do better: (growth, share).
_CHANCES = ((1, 0.7), (GROWTH, 1.2))


def shrunk(trial: Trial, trials: Trials, allowance: Allowance, *, bits: bool) -> Trial:
    """Return a trial of a simpler pair with nearly as much evidence, or else `trial`."""

    def evidence(each: Trial) -> float:
        finds = each.bits if bits else each.plain
        return finds.surest.evidence if finds else -math.inf

    def holds_up(simple: Trial) -> bool:
        for growth, share in _CHANCES:
            trials.assess([simple], trial.n * growth, allowance)
            if evidence(simple) >= needed * share * max(simple.n / trial.n / growth, 1):
                return True
            affordable = trials.affords([simple], trial.n * GROWTH, allowance.part(0.5))
            if evidence(simple) < FAINT or not affordable:
                break
        return False

    def is_confirmed(simple: Trial) -> bool:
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
