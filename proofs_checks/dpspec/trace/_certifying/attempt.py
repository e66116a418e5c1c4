"""Trying for a certificate during a trace, and holding it to what real calls show.

Stand-ins cannot show seeds, or what is kept between calls. So a certificate is withheld unless
calls on real tables show neither.
"""

import importlib
import math
import time
from collections.abc import Iterable
from typing import Any

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec._errors import CouldNotTest
from dpspec._registry import loaded
from dpspec.domains._base import Domain
from dpspec.domains._tables import Tables
from dpspec.trace._core.accounting.accountant import Spent, spend
from dpspec.trace._core.calls import Caller, CouldNotTrace
from dpspec.trace._core.following.script import Script
from dpspec.trace._core.judge import Judge
from dpspec.trace._core.pairs import Measurer
from dpspec.trace._report.report import NO_RULES

from .certificate import Bound, NotCertified, certify
from .derivation import Schema

# A claim in ρ or μ has no δ of its own at which to give an ε.
CUSTOMARY_DELTA = 1e-6
# What is measured may be this much above or below the bound, through rounding.
_TOLERANCE = 1e-3


@attrs.frozen
class Certified:
    bound: Bound
    schema: Schema
    epsilon: float
    delta: float
    spent: Spent
    """The same bound, in the claim's own terms."""
    assumptions: tuple[str, ...]

    def is_reached(self, judge: Judge) -> bool:
        return self._is_exceeded(judge, 1 - _TOLERANCE)

    def is_contradicted(self, judge: Judge) -> bool:
        return self._is_exceeded(judge, 1 + _TOLERANCE)

    def _is_exceeded(self, judge: Judge, share: float) -> bool:
        """Whether a real pair has cost more than this share of the bound."""
        if judge.worst is None or judge.worst.measurement.misaligned:
            return False
        limit = PrivacyClaim(epsilon=self.epsilon * share, delta=self.delta)
        return spend(judge.worst.measurement.costs, limit).exceeds


def attempt(
    mechanism: Any, caller: Caller, domain: Domain, claim: PrivacyClaim, timeout: float
) -> Certified:
    """Return a bound for every table of the domain's columns, or raise NotCertified."""
    library = domain.frame.library if isinstance(domain, Tables) else None
    modules = [each.stand_ins for each, _ in loaded() if each.library == library and each.stand_ins]
    if not modules or not isinstance(domain, Tables):
        raise NotCertified(NO_RULES)
    check_seeds_and_state(caller)
    dtypes = dict(domain.frame.build([]).dtypes) | dict.fromkeys(domain.objects_of_text, str)
    replaces = domain.relation == "replace"
    schema = Schema(dtypes, domain.person, domain.max_rows_per_person, replaces, domain.min_size)
    stand_ins: Any = importlib.import_module(modules[0])

    def work(_: object) -> Bound:
        caller.guard.watchdog.deadline = time.perf_counter() + timeout
        return certify(mechanism, caller.code, schema, stand_ins, caller.state.as_at_first)

    try:
        bound = caller.guard.run([], work, timeout)
    except CouldNotTest as error:
        raise NotCertified(str(error)) from None
    has_delta = claim.epsilon is not None
    delta = claim.delta if has_delta else min((d for _, d in claim.curve), default=CUSTOMARY_DELTA)
    if (epsilon := bound.epsilon(delta)) == math.inf:
        step = max(bound.steps, key=lambda each: (each.law == "threshold", each.law == "gaussian"))
        needed = sum(each.loss for each in bound.steps if each.law == "threshold")
        words = f"The keys that are shown cost delta = {needed:.6g}. " * bool(needed)
        raise NotCertified(f"{words}No epsilon holds at delta = {delta:g}.", step.lines[0])
    return Certified(bound, schema, epsilon, delta, bound.spent(claim), stand_ins.assumptions())


def check_seeds_and_state(caller: Caller) -> None:
    """Raise NotCertified if the real calls so far have shown a weak seed, or something kept."""
    for site in (*caller.facts.stale, *caller.facts.guessable):
        line = next(((at.file, at.line) for at in site.positions), None)
        raise NotCertified("This draws from a generator whose seed is not secret.", line)
    if caller.state.has_changed:
        raise NotCertified(
            "The code keeps something from one call to the next, so a later call may differ. "
            "Pass it in as an argument."
        )


def check_real_calls(measurer: Measurer, datasets: Iterable[list[Any]]) -> None:
    """Call the mechanism on real tables, and raise NotCertified if anything is amiss."""
    caller = measurer.caller
    for seed, data in enumerate(datasets):
        try:
            outcome = caller.watched(data, Script(seed=seed))
            measurer.repeatability.check_if_new(outcome)
            check_seeds_and_state(caller)
            measurer.repeatability.check_repeats(outcome)
        except CouldNotTrace as error:
            raise NotCertified(str(error)) from None
        if outcome.failure is not None:
            raise NotCertified(f"A call on a real table raised {outcome.failure}.")
    for line in caller.lines_of_the_first_call_alone:
        raise NotCertified("This ran in the first call and never again.", line)
