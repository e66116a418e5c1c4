"""Checking a `@step` function alone, on pairs of inputs that it was seen to get.

The trace of the whole mechanism charges the declaration, so a pass needs it to hold on each pair.
Its draws must reach the rest of the mechanism through its result alone. Then:

1. The function is traced on the pair, by a judge of its own, against what it was charged for
   that distance. Declared functions that it calls are followed too. If that judge passes it, the
   charge was enough, by the same argument as for any mechanism.
2. If the steps inside compose to more, a cleverer proof may still hold. The declaration is refuted
   only where the composed loss is the true one: see `exactness`.
3. Otherwise the function is audited. A violation refutes the declaration, and all audits together
   raise a false alarm with a chance of at most 10⁻⁶. If there is none, the declaration is trusted,
   and the report says so. An audit too short to refute a function with no noise is no pass.

The number of draws follows from the code, and never from the clock.
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from random import Random
from typing import Any, NamedTuple

import attrs
import numpy as np

from dpspec._claim.claim import MAX_EPSILON, PrivacyClaim
from dpspec.audit import audit, pairs
from dpspec.trace._core.accounting.accountant import Accountant
from dpspec.trace._core.calls import Caller, CouldNotTrace, OutOfTime
from dpspec.trace._core.declared_calls import Check, Outcome
from dpspec.trace._core.judge import Judge
from dpspec.trace._core.pairs import Measurer

from . import exactness
from .alone import Alone, calling, played_back

_FALSE_ALARM = 1e-6
# A loop that rejects noisy values makes long paths, whose cells take very many calls to find.
_MAX_STEPS, _CALLS_AFTER_A_FAULT = 100_000, 200
_TOO_LONG = "that takes too many steps"
# An audit gets this much work, in the search's units of about a microsecond, within these limits.
_AUDIT_UNITS, _MIN_DRAWS, _USUAL_DRAWS = 10_000_000, 1000, 10_000
# A weak claim takes more draws to refute at all. It gets them, up to this many.
_MAX_DRAWS = 200_000
# Refuting ε with error a takes some e^ε ln(1/a) draws a side. An audit spends more on its search.
_DRAWS_PER_REFUTING_DRAW = 8


class Plan(NamedTuple):
    """`search` proposes paths for a listed pair, from a seed. `units` counts a call's work."""

    search: Callable[[Judge, Measurer, int], None]
    units: Callable[[Caller, list[Any]], float]


@attrs.frozen(eq=False)
class _Unsettled:
    """A pair that is left to the audit."""

    alone: Alone
    reason: str
    units: float


def check_declarations(judge: Judge, caller: Caller, plan: Plan, random: Random) -> None:
    """Give the judge a check for each pair that it asks for, until one refutes a declaration."""
    checks = judge.declared.checks
    # The search may bring more pairs for a second round.
    error = _FALSE_ALARM / 2
    unsettled: dict[tuple[str, PrivacyClaim], list[_Unsettled]] = {}
    for seen in judge.declared.unchecked():
        alone = Alone.of(seen, caller)
        if exactness.lets_its_draws_out(seen, caller):
            checks.append(alone.check("noise-reused"))
            return
        alike = unsettled.get(key := (seen.name, seen.charged), [])
        if alike and alike[-1].reason == _TOO_LONG:
            alike.append(attrs.evolve(alike[-1], alone=alone))
            continue
        result = _followed(alone, caller, plan, random)
        if isinstance(result, _Unsettled):
            unsettled[key] = [*alike, result]
            continue
        checks.append(result)
        if result.outcome != "followed":
            return
    for alike in unsettled.values():
        checks += _audited(alike, caller, error / len(unsettled), random)
        if judge.declared.refuted:
            return


def _followed(alone: Alone, outer: Caller, plan: Plan, random: Random) -> Check | _Unsettled:
    domain, units = pairs([([0], [1])]), 1.0
    with calling([alone]) as mechanism, outer.opened(domain, mechanism) as caller:
        measurer = Measurer(caller, Accountant(alone.seen.charged))
        judge = Judge(domain, measurer)
        # What stops this trace is left to the audit.
        with contextlib.suppress(CouldNotTrace):
            units = plan.units(caller, [1])
            with within_limits(judge, caller, _MAX_STEPS):
                plan.search(judge, measurer, random.getrandbits(64))
                if not judge.has_found_a_fault:
                    judge.conclude(random)
            worst = judge.worst and judge.worst.measurement
            if judge.verdict == "within-claim":
                return alone.check("followed", inside=worst)
            if judge.is_overspent and worst and exactness.is_true_loss(worst, measurer, random):
                return alone.check("overspent", inside=worst)
            if exactness.returns_its_input(judge, caller, alone.seen, random):
                return alone.check("uncovered")
    return _Unsettled(alone, _TOO_LONG if caller.steps > _MAX_STEPS else _reason(judge), units)


@contextlib.contextmanager
def within_limits(judge: Judge, caller: Caller, steps: int) -> Iterator[None]:
    """End a search that takes too many steps, or soon after a fault. It then shows no pass."""
    is_late, calls_left = caller.is_late, iter(range(_CALLS_AFTER_A_FAULT))

    def is_over() -> bool:
        return caller.steps > steps or (judge.has_found_a_fault and next(calls_left, -1) < 0)

    caller.is_late = lambda: is_late() or is_over()
    try:
        yield
    except OutOfTime:
        if is_late():
            raise
    finally:
        caller.is_late = is_late


def _reason(judge: Judge) -> str:
    if judge.leaks:
        return "its input has an effect that no followed noise covers"
    if judge.is_overspent or judge.doubtful or judge.adaptive:
        return "the noise in it composes to more than is declared"
    return "no noise could be followed from its input to its result"


def _audited(alike: list[_Unsettled], caller: Caller, error: float, random: Random) -> list[Check]:
    claim = alike[0].alone.seen.charged
    affordable = _AUDIT_UNITS / max(each.units for each in alike)
    draws = max(min(affordable, _USUAL_DRAWS), _MIN_DRAWS, _draws_needed(claim, error))
    if draws > _MAX_DRAWS:
        reason = f"no brief audit can refute a claim as weak as {claim}"
        return [alike[0].alone.check("undecided", reason=f"{alike[0].reason}, and {reason}")]

    def stop_if_late(_: object) -> None:
        if caller.is_late():
            raise OutOfTime

    with calling([each.alone for each in alike]) as mechanism:
        report = audit(
            played_back(mechanism, caller, Random(random.getrandbits(64))),
            pairs(([2 * at], [2 * at + 1]) for at in range(len(alike))),
            **claim.stated(),
            confidence=1 - error,
            max_draws=int(draws),
            max_seconds=None,
            float_bits=False,
            seed=random.getrandbits(32),
            name=alike[0].alone.seen.name,
            progress=stop_if_late,
        )
    if report.interrupted:
        raise KeyboardInterrupt
    if (witness := report.witness) is not None:
        refuted = alike[witness.first[0] // 2]
        is_certain = (witness.first_hits, witness.second_hits) == (witness.draws, 0)
        outcome: Outcome = "uncovered" if is_certain else "overspent"
        return [refuted.alone.check(outcome, audit=report)]
    if report.verdict != "none-found":
        reason = f"{alike[0].reason}, and its audit failed: {report.cause}"
        return [alike[0].alone.check("undecided", reason=reason)]
    return [each.alone.check("audited", audit=report, reason=each.reason) for each in alike]


def _draws_needed(claim: PrivacyClaim, error: float) -> float:
    epsilons, deltas = claim.implied_pairs()
    with np.errstate(divide="ignore"):
        odds = np.exp(np.minimum(epsilons, MAX_EPSILON)) / (1 - deltas) ** 2
    return _DRAWS_PER_REFUTING_DRAW * float(odds.min()) * -math.log(error)
