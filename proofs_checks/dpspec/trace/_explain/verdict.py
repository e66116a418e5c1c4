"""From the judge's verdict to the rest of what a report says."""

import math
from typing import Any

from dpspec._claim.claim import PrivacyClaim
from dpspec.trace._core.accounting import Spent, epsilon_at, spend
from dpspec.trace._core.judge import Judge
from dpspec.trace._core.measurement import Measurement
from dpspec.trace._core.pairs import Measurer

from . import caveats, training
from .findings import Findings
from .places import OwnLines
from .steps import steps_of

# A claim in ρ or μ has no δ of its own at which to give an ε.
CUSTOMARY_DELTA = 1e-6


def summary(
    judge: Judge, measurer: Measurer, claim: PrivacyClaim, cause: str | None, sizes: list[int]
) -> dict[str, Any]:
    """Return the fields of a report.

    `cause` says why the search was cut short, if it was. It had to leave out the `sizes`.
    """
    tally, verdict = judge.tally, judge.verdict
    lines = OwnLines([*tally.steps, *_sites_of_leaks(judge)])
    fields: dict[str, Any] = {"verdict": verdict, "pairs": tally.pairs, "largest": tally.largest}
    if verdict == "uncovered":
        return fields | _uncovered(judge, measurer, claim, lines)
    if verdict == "could-not-trace" or judge.worst is None:
        return fields | _undecided(judge, measurer, claim, cause, lines)
    shown = judge.worst.measurement
    measured, spent = _measured(shown, claim, lines)
    fields |= measured | {"assumed": caveats.assumed(tally, lines)}
    if verdict == "overspent":
        return fields | {"notes": training.discrepancies(shown) + caveats.rare_path(shown)}
    never_ran = measurer.caller.lines.never_ran
    return fields | {
        "not_covered": caveats.not_covered(tally, sizes),
        "notes": caveats.slack(spent),
        "warnings": training.discrepancies(shown) + caveats.warnings(tally, never_ran, lines),
    }


def _undecided(
    judge: Judge, measurer: Measurer, claim: PrivacyClaim, cause: str | None, lines: OwnLines
) -> dict[str, Any]:
    if cause is not None or (trial := judge.doubtful or judge.adaptive) is None:
        never_ran = [] if cause else measurer.caller.lines.never_ran
        return {"cause": cause or judge.unmet(), "warnings": caveats.lines_not_run(never_ran)}
    fields, spent = _measured(trial.measurement, claim, lines)
    cause = caveats.doubt(trial.measurement, spent, lines) if judge.doubtful else caveats.ADAPTIVE
    notes = training.discrepancies(trial.measurement)
    return fields | {"epsilon": math.inf, "cause": cause, "notes": notes}


def _sites_of_leaks(judge: Judge) -> list[Any]:
    runs = [
        side.run
        for f in judge.leaks.values()
        for side in (f.measurement.first, f.measurement.second)
    ]
    return [step.site for run in runs for step in run.steps]


def _measured(
    measurement: Measurement, claim: PrivacyClaim, lines: OwnLines
) -> tuple[dict[str, Any], Spent]:
    spent = spend(measurement.costs, claim)
    has_delta = spent.unit == "epsilon"
    fields = {
        "epsilon": spent.estimate if has_delta else epsilon_at(measurement.costs, CUSTOMARY_DELTA),
        "delta": spent.delta if has_delta else CUSTOMARY_DELTA,
        "unit": spent.unit,
        "spent": spent.estimate,
        "allowed": spent.allowed,
        "steps": steps_of(measurement, claim, spent.estimate, lines),
        "pair": measurement.pair,
    }
    return fields, spent


def _uncovered(
    judge: Judge, measurer: Measurer, claim: PrivacyClaim, lines: OwnLines
) -> dict[str, Any]:
    leaks = [(f.measurement, f.measurement.leak(name)) for name, f in judge.leaks.items()]
    fields, _ = _measured(leaks[0][0], claim, lines)
    finder = Findings(measurer, lines)
    findings = [finder.of(measurement, leak) for measurement, leak in leaks if leak is not None]
    notes = caveats.rare_path(leaks[0][0])
    if judge.worst is not None and judge.worst.measurement.costs:
        spent = spend(judge.worst.measurement.costs, claim)
        verb = "more than" if judge.is_overspent else "within"
        notes.append(
            f"Leaks aside, the steps compose to at most {spent.unit} = {spent.estimate:.4g} on the "
            f"pairs tried, which would be {verb} the claim."
        )
        notes += training.discrepancies(judge.worst.measurement)
    # One mistake often shows in several ways.
    distinct = {(each.file, each.line): each for each in reversed(findings)}
    return fields | {
        "epsilon": math.inf,
        "findings": tuple(each for each in findings if distinct[each.file, each.line] is each),
        "notes": notes,
    }
