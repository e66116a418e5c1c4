"""From the judge's verdict to the rest of what a report says."""

import bisect
import math
from collections.abc import Hashable, Sequence
from typing import Any

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec.trace._certifying.attempt import CUSTOMARY_DELTA
from dpspec.trace._core.accounting.accountant import Spent, epsilon_at, shares, spend
from dpspec.trace._core.judge import Judge
from dpspec.trace._core.measurement import Measurement, StepCost
from dpspec.trace._core.pairs import Measurer
from dpspec.trace._report.parts import Step

from . import caveats, declarations, training, unfollowed
from .findings import Findings
from .places import UserLines, stack
from .thresholds import key_notes
from .unseen import seeded_library

_MOST_LISTED = 30


class Explainer:
    """Makes the fields of a report from what the judge has seen."""

    def __init__(self, judge: Judge, measurer: Measurer, claim: PrivacyClaim) -> None:
        self._judge, self._measurer, self._claim = judge, measurer, claim
        leaking = [run for trial in judge.leaks.values() for run in trial.measurement.runs]
        self._lines = UserLines([*judge.tally.steps, *(s.site for r in leaking for s in r.steps)])

    def fields(self, cause: str | None, sizes_left_out: list[int]) -> dict[str, Any]:
        """`cause` says why the search was cut short, if it was."""
        judge, lines = self._judge, self._lines
        tally, verdict = judge.tally, judge.verdict
        fields: dict[str, Any] = {
            "verdict": verdict,
            "pairs": tally.pairs,
            "largest": tally.largest,
        }
        trusted = list(self._measurer.caller.facts.trusted)
        if refuted := judge.declared.refuted:
            measured, _ = self._measured(declarations.as_measured(refuted))
            return fields | measured | declarations.refuted(refuted, lines)
        if undecided := judge.declared.with_outcome("undecided"):
            cause = declarations.undecided(undecided, lines)
        if verdict == "uncovered":
            leaking = [trial.measurement for trial in judge.leaks.values()]
            if unseen := seeded_library(self._measurer.caller, leaking):
                return fields | {"verdict": "could-not-trace", "cause": unseen}
            return fields | self._uncovered() | {"assumed": trusted}
        if verdict == "could-not-trace" or judge.worst is None:
            return fields | self._undecided(cause)
        shown = judge.worst.measurement
        measured, spent = self._measured(shown)
        fields |= measured | {"assumed": caveats.assumed(judge, lines) + trusted}
        keys = key_notes(judge.riskiest.measurement, self._claim, lines) if judge.riskiest else []
        if verdict == "overspent":
            return fields | {
                "notes": keys + training.discrepancies(shown) + caveats.rare_path(shown)
            }
        never_ran = self._measurer.caller.lines.never_ran
        return fields | {
            "not_covered": caveats.not_covered(tally, sizes_left_out),
            "notes": keys + caveats.slack(spent),
            "warnings": training.discrepancies(shown) + caveats.warnings(tally, never_ran, lines),
        }

    def _undecided(self, cause: str | None) -> dict[str, Any]:
        judge = self._judge
        if cause is not None or (trial := judge.doubtful or judge.adaptive) is None:
            never_ran = [] if cause else self._measurer.caller.lines.never_ran
            return {
                "cause": cause or judge.unmet_condition(),
                "warnings": caveats.lines_not_run(never_ran),
            }
        shown = trial.measurement
        fields, spent = self._measured(shown)
        cause = caveats.doubt(shown, spent, self._lines) if judge.doubtful else caveats.ADAPTIVE
        notes = training.discrepancies(shown)
        return fields | {"epsilon": math.inf, "cause": cause, "notes": notes}

    def _measured(self, measurement: Measurement) -> tuple[dict[str, Any], Spent]:
        spent = spend(costs := measurement.costs, self._claim)
        has_delta = spent.unit == "epsilon"
        fields = {
            "epsilon": spent.estimate if has_delta else epsilon_at(costs, CUSTOMARY_DELTA),
            "delta": spent.delta if has_delta else CUSTOMARY_DELTA,
            "unit": spent.unit,
            "spent": spent.estimate,
            "allowed": spent.allowed,
            "steps": _steps_of(measurement, self._claim, spent.estimate, self._lines),
            "pair": measurement.pair,
        }
        return fields, spent

    def _uncovered(self) -> dict[str, Any]:
        judge, finder = self._judge, Findings(self._measurer, self._lines)
        leaks = [(f.measurement, f.measurement.leak(name)) for name, f in judge.leaks.items()]
        seen, doubt = [], None
        for measurement, leak in leaks:
            if leak and (sites := unfollowed.sites_behind(self._measurer, measurement, leak)):
                doubt = unfollowed.cause(leak, sites, self._lines)
            elif leak:
                seen.append((measurement, leak))
        if doubt and not seen:
            if not judge.is_overspent or judge.worst is None:
                return {"verdict": "could-not-trace", "cause": doubt}
            measured, _ = self._measured(judge.worst.measurement)
            return measured | {"verdict": "overspent", "notes": [doubt]}
        fields, _ = self._measured(seen[0][0])
        findings = [finder.of(measurement, leak) for measurement, leak in seen]
        notes = caveats.rare_path(seen[0][0]) + ([doubt] if doubt else [])
        if judge.worst is not None and judge.worst.measurement.costs:
            spent = spend(judge.worst.measurement.costs, self._claim)
            verb = "more than" if judge.is_overspent else "within"
            notes.append(
                f"Leaks aside, the steps compose to at most {spent.unit} = {spent.estimate:.4g} on "
                f"the pairs tried, which would be {verb} the claim."
            )
            notes += training.discrepancies(judge.worst.measurement)
        # One bug often shows in several ways, so only the first finding on each line is kept.
        distinct = {str(*each.way[:1]): each for each in reversed(findings)}
        kept = tuple(each for each in findings if distinct[str(*each.way[:1])] is each)
        return fields | {"epsilon": math.inf, "findings": kept, "notes": notes}


def _steps_of(
    measurement: Measurement, claim: PrivacyClaim, spent: float, lines: UserLines
) -> tuple[Step, ...]:
    """Return the steps of the reported pair, each with its part of the loss."""
    losses: dict[StepCost, float] = {}
    for share, (_, steps) in zip(shares(measurement.costs, claim), measurement.parts, strict=True):
        inner = shares([step.measured.cost for step in steps if step.measured.cost], claim)
        for step, part in zip(steps, inner, strict=True):
            losses[step] = spent * share * part if share * part else 0.0
    # The noise on each layer of one batch's gradient is one step.
    batches: dict[Hashable, list[StepCost]] = {}
    updates = [update.steps for update in measurement.second.run.reported.updates]
    for at, step in enumerate(measurement.steps):
        update = bisect.bisect_right(updates, at)
        is_single = step.group is None and update == len(updates)
        key = step if is_single else (step.group, update, step.step.site)
        batches.setdefault(key, []).append(step)
    listed = [
        _step(steps, sum(losses.get(s, 0.0) for s in steps), lines) for steps in batches.values()
    ]
    if len(listed) <= _MOST_LISTED:
        return tuple(listed)
    alike: dict[Hashable, list[Step]] = {}
    for entry in listed:
        alike.setdefault((entry.stack, entry.noise, entry.rate, entry.threshold), []).append(entry)
    return tuple(map(_summarised, alike.values()))


def _step(steps: Sequence[StepCost], loss: float, lines: UserLines) -> Step:
    first, measured = steps[0], [step.measured for step in steps]
    family, shifts = first.measured.family, [each.shift for each in measured]
    own = lines.of(first.step.site)
    return Step(
        file=own.file,
        line=own.line,
        noise=family,
        scale=min((each.scale for each in measured if each.scale is not None), default=None),
        shift=math.hypot(*shifts) if family.endswith("gaussian") else sum(shifts),
        loss=loss,
        size=sum(each.size for each in measured),
        rate=None if first.group is None else round(first.rate, 12),
        stack=stack(first.step.site),
        compared=first.measured.is_compared,
        threshold=first.measured.threshold,
    )


def _summarised(steps: Sequence[Step]) -> Step:
    farthest = max(steps, key=lambda step: step.shift / (step.scale or 1))
    return attrs.evolve(farthest, loss=sum(step.loss for step in steps), count=len(steps))
