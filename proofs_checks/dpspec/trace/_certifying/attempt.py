"""Trying for a certificate during a trace, and holding it to what real calls show."""

import importlib
import time
from collections.abc import Iterable
from typing import Any

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec._errors import CouldNotTest
from dpspec._registry import loaded
from dpspec.domains._base import Domain
from dpspec.domains._tables import Tables
from dpspec.trace._core.accounting.accountant import spend
from dpspec.trace._core.calls import Caller, CouldNotTrace
from dpspec.trace._core.following.script import Script
from dpspec.trace._core.judge import Judge
from dpspec.trace._core.pairs import Measurer
from dpspec.trace._report.report import NO_RULES

from .certificate import Bound, NotCertified, certify
from .derivation import Schema

# A claim in ρ or μ has no δ of its own at which to give an ε.
CUSTOMARY_DELTA = 1e-6
# What is measured may be this much above the bound, through rounding.
_TOLERANCE = 1e-3


@attrs.frozen
class Certified:
    bound: Bound
    schema: Schema
    epsilon: float
    delta: float
    meets_claim: bool


def attempt(
    mechanism: Any, caller: Caller, domain: Domain, claim: PrivacyClaim, timeout: float
) -> Certified:
    """Return a bound for every table of the domain's columns, or raise NotCertified."""
    library = domain.frame.library if isinstance(domain, Tables) else None
    modules = [each.stand_ins for each, _ in loaded() if each.library == library and each.stand_ins]
    if not modules or not isinstance(domain, Tables):
        raise NotCertified(NO_RULES)
    check_is_stateless(caller)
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
    if (epsilon := bound.epsilon(delta)) == float("inf"):
        step = next(each for each in bound.steps if each.law in ("threshold", "gaussian"))
        needed = sum(each.loss for each in bound.steps if each.law == "threshold")
        words = f"The keys that are shown cost delta = {needed:.6g}. " * bool(needed)
        raise NotCertified(f"{words}No epsilon holds at delta = {delta:g}.", step.lines[0])
    return Certified(bound, schema, epsilon, delta, bound.fits(claim))


def check_is_stateless(caller: Caller) -> None:
    if caller.state.has_changed:
        raise NotCertified(
            "The code keeps something from one call to the next, so a later call may differ. "
            "Pass it in as an argument."
        )


def check_seeds(caller: Caller) -> None:
    for site in (*caller.facts.stale, *caller.facts.guessable):
        line = next(((at.file, at.line) for at in site.positions), None)
        raise NotCertified("This draws from a generator whose seed is not secret.", line)


def check_real_calls(measurer: Measurer, datasets: Iterable[list[Any]]) -> None:
    """Check seeds and state where no two runs can be compared, as when their keys differ."""
    caller = measurer.caller
    for seed, data in enumerate(datasets):
        outcome = caller.watched(data, Script(seed=seed))
        if outcome.failure is not None:
            raise NotCertified(f"A call on a real table raised {outcome.failure}.")
        try:
            measurer.repeatability.check_if_new(outcome)
            check_seeds(caller)
            measurer.repeatability.check_repeats(outcome)
        except CouldNotTrace as error:
            raise NotCertified(str(error)) from None
    for line in caller.lines_of_the_first_call_alone:
        raise NotCertified("This ran in the first call and never again.", line)
    check_is_stateless(caller)


def exceeds(judge: Judge, certified: Certified, share: float = 1 + _TOLERANCE) -> bool:
    """Whether a real pair has cost more than this share of the bound."""
    if judge.worst is None or judge.worst.measurement.misaligned:
        return False
    limit = PrivacyClaim(epsilon=certified.epsilon * share, delta=certified.delta)
    return spend(judge.worst.measurement.costs, limit).exceeds
