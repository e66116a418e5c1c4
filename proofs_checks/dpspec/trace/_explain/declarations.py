"""What a report says of the checks of `@step` functions."""

from collections.abc import Iterator
from typing import Any

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec._reports.wording import at_delta, counted, lower_bound_words
from dpspec.trace._core.accounting import costs
from dpspec.trace._core.accounting.accountant import spend
from dpspec.trace._core.declared_calls import Check
from dpspec.trace._core.following.declared import Call, DeclaredCall
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.judge import Judge
from dpspec.trace._core.measurement import Measurement
from dpspec.trace._report.parts import Finding, Place

from .places import UserLines, listed, place, stack

_ADVICE = "Add the noise that the declaration needs, or declare what the function really costs."
_KEEP_DRAWS = "Keep its draws inside it, and use only what it returns."
_FIXED_STATE = (
    " Every call started from the same state, so a generator of your own making counts as no noise."
)


def assumed(judge: Judge, lines: UserLines) -> Iterator[str]:
    """Say for each declared function what was done to check it."""
    declared: dict[str, list[Site]] = {}
    for site, given in judge.tally.steps.items():
        if isinstance(given, Call) and given.adapter is None:
            declared.setdefault(given.name, []).append(site)
    for name, sites in declared.items():
        checks = [check for check in judge.declared.checks if check.seen.name == name]
        if checks:
            done = " ".join([*_followed(checks), *_audited(checks)])
        elif judge.tally.moved.isdisjoint(sites):
            done = "Its input never moved, so it cost nothing and was not checked."
        else:
            done = "It was charged as declared, and not checked, since the trace had failed."
        if done:
            yield f"{name} at {lines.named(sites)} is declared with @step. {done}"


def _followed(checks: list[Check]) -> Iterator[str]:
    spent = [
        spend(check.inside.costs, check.seen.charged)
        for check in checks
        if check.outcome == "followed" and check.inside
    ]
    if spent:
        most = max(spent, key=lambda each: each.overshoot)
        yield (
            f"It was followed inside on {counted(len(spent), 'pair')} of the inputs that it got, "
            f"and measured at up to {most.unit} = {most.estimate:.4g}{at_delta(most.delta)} where "
            f"{most.allowed:.6g} was charged."
        )
    given = [each.step.given for check in checks if check.inside for each in check.inside.steps]
    if libraries := listed(
        f"{g.name} of {g.adapter}" for g in given if isinstance(g, DeclaredCall)
    ):
        yield f"That takes {libraries} to be as its adapter says."


def _audited(checks: list[Check]) -> Iterator[str]:
    if audited := [check for check in checks if check.outcome == "audited"]:
        draws = sum({id(check.audit): check.audit.draws for check in audited}.values())
        yield (
            f"On {counted(len(audited), 'pair')} of the inputs that it got, following it did not "
            f"show its claim: {audited[0].reason}. It was audited there on {draws:,} draws, which "
            f"show only a large fault, and is otherwise trusted to meet {_terms(audited[0])}."
        )


def _terms(check: Check) -> str:
    call = check.seen.calls[0]
    return f"{call.claim} for inputs {call.sensitivity:g} apart in {call.norm}"


def _function(check: Check, lines: UserLines) -> Place:
    at = check.defined
    return place(at.file, at.line, at.function) if at else lines.of(check.seen.site)


def _subject(check: Check, lines: UserLines) -> str:
    return f"{check.seen.name} at {_function(check, lines)} is declared with @step"


def undecided(check: Check, lines: UserLines) -> str:
    return (
        f"{_subject(check, lines)}, and could not be checked: {check.reason.rstrip('.')}. Write "
        "its noise as `value + noise`, or test the same code at a smaller budget."
    )


def refutation(check: Check, lines: UserLines) -> str:
    seen, witness = check.seen, check.audit and check.audit.witness
    if check.outcome == "noise-reused":
        return f"{_subject(check, lines)}, but what it draws is also used outside its result."
    if witness:
        bound = lower_bound_words(witness.epsilon_lower, witness.epsilon, witness.delta)
        found = (
            f"an audit shows epsilon >= {bound}: {witness.event} in {witness.first_hits:,} of "
            f"{witness.draws:,} calls on one, and in {witness.second_hits:,} on the other"
        )
    elif check.outcome == "uncovered":
        found = "it can return its input with no noise"
    else:
        assert check.inside is not None
        spent = spend(check.inside.costs, seen.charged)
        found = f"the noise in it costs {spent.unit} = {spent.estimate:.6g}{at_delta(spent.delta)}"
    return (
        f"{_subject(check, lines)} to meet {_terms(check)}, and does not. On two inputs "
        f"{seen.shift:.6g} apart it may cost {seen.charged}, but {found}."
    )


def refuted(check: Check, lines: UserLines) -> dict[str, Any]:
    """Return the fields that say why a declaration is false."""
    message = refutation(check, lines)
    if check.outcome == "overspent":
        return {"notes": [f"{message} {_ADVICE}"]}
    at, is_reused = _function(check, lines), check.outcome == "noise-reused"
    finding = Finding(
        kind="noise-reused" if is_reused else "output-differs",
        file=at.file,
        line=at.line,
        message=message,
        advice=_KEEP_DRAWS if is_reused else _ADVICE + _FIXED_STATE * bool(check.audit),
        way=tuple(dict.fromkeys([at, *stack(check.seen.site)])),
    )
    return {"epsilon": float("inf"), "findings": (finding,)}


def as_measured(check: Check) -> Measurement:
    """Return the whole mechanism's steps, with what the refuted call was found to cost."""
    outer, index = check.seen.measurement, check.seen.places[1]
    steps = list(outer.steps)
    declared = steps[index]
    if check.outcome == "overspent" and check.inside is not None:
        steps[index : index + 1] = check.inside.steps
    elif check.outcome == "overspent":
        witness = check.audit.witness
        cost = costs.Declared(PrivacyClaim(witness.epsilon_lower, witness.delta))
        steps[index] = attrs.evolve(declared, measured=attrs.evolve(declared.measured, cost=cost))
    return attrs.evolve(outer, steps=steps)
