"""From the judge's verdict to the rest of what a report says."""

import math
from typing import Any

from dpspec._claim.claim import PrivacyClaim
from dpspec.trace._certifying.attempt import CUSTOMARY_DELTA
from dpspec.trace._core.accounting.accountant import Spent, epsilon_at, spend
from dpspec.trace._core.judge import Judge
from dpspec.trace._core.measurement import Measurement
from dpspec.trace._core.pairs import Measurer

from . import caveats, training
from .findings import Findings
from .places import UserLines
from .steps import steps_of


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
        if verdict == "uncovered":
            return fields | self._uncovered()
        if verdict == "could-not-trace" or judge.worst is None:
            return fields | self._undecided(cause)
        shown = judge.worst.measurement
        measured, spent = self._measured(shown)
        fields |= measured | {"assumed": caveats.assumed(tally, lines)}
        if verdict == "overspent":
            return fields | {"notes": training.discrepancies(shown) + caveats.rare_path(shown)}
        never_ran = self._measurer.caller.lines.never_ran
        return fields | {
            "not_covered": caveats.not_covered(tally, sizes_left_out),
            "notes": caveats.slack(spent),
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
            "steps": steps_of(measurement, self._claim, spent.estimate, self._lines),
            "pair": measurement.pair,
        }
        return fields, spent

    def _uncovered(self) -> dict[str, Any]:
        judge, finder = self._judge, Findings(self._measurer, self._lines)
        leaks = [(f.measurement, f.measurement.leak(name)) for name, f in judge.leaks.items()]
        fields, _ = self._measured(leaks[0][0])
        findings = [finder.of(measurement, leak) for measurement, leak in leaks if leak is not None]
        notes = caveats.rare_path(leaks[0][0])
        if judge.worst is not None and judge.worst.measurement.costs:
            spent = spend(judge.worst.measurement.costs, self._claim)
            verb = "more than" if judge.is_overspent else "within"
            notes.append(
                f"Leaks aside, the steps compose to at most {spent.unit} = {spent.estimate:.4g} on "
                f"the pairs tried, which would be {verb} the claim."
            )
            notes += training.discrepancies(judge.worst.measurement)
        # One bug often shows in several ways, so only the first finding on each line is kept.
        distinct = {(each.file, each.line): each for each in reversed(findings)}
        kept = tuple(each for each in findings if distinct[each.file, each.line] is each)
        return fields | {"epsilon": math.inf, "findings": kept, "notes": notes}
