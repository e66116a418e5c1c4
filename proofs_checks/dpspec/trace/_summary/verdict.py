"""From a search to the verdict, and the rest of what a report says."""

import math
from typing import Any

from dpspec.audit._internal import PrivacyClaim
from dpspec.trace._accounting import Spent, epsilon_at, spend
from dpspec.trace._measuring.measurement import Measurement
from dpspec.trace._measuring.pairs import Measurer
from dpspec.trace._search import Search

from . import caveats, training
from .findings import Findings
from .places import OwnLines
from .steps import steps_of

# A claim in ρ or μ has no δ of its own at which to give an ε.
CUSTOMARY_DELTA = 1e-6


def summary(
    search: Search, measurer: Measurer, claim: PrivacyClaim, cause: str | None
) -> dict[str, Any]:
    """Return the fields of a report. `cause` says why the search was cut short, if it was."""
    tally = search.tally
    lines = OwnLines([*tally.steps, *_sites_of_leaks(search)])
    counts = {"pairs": tally.pairs, "largest": tally.largest}
    if search.leaks:
        return counts | _uncovered(search, measurer, claim, lines)
    if search.worst is not None and search.is_overspent:
        fields, _ = _measured(search.worst.measurement, claim, lines)
        assumed = caveats.assumed(tally, lines)
        shown = search.worst.measurement
        notes = training.discrepancies(shown) + caveats.rare_path(shown)
        return counts | fields | {"verdict": "overspent", "assumed": assumed, "notes": notes}
    if search.doubtful is not None and cause is None:
        fields, spent = _measured(search.doubtful.measurement, claim, lines)
        unsure = {"epsilon": math.inf, "cause": caveats.doubt(search, spent, lines)}
        notes = training.discrepancies(search.doubtful.measurement)
        return counts | fields | unsure | {"verdict": "could-not-trace", "notes": notes}
    if (cause := cause or _too_little(search)) is not None or search.worst is None:
        return counts | {"verdict": "could-not-trace", "cause": cause}
    fields, spent = _measured(search.worst.measurement, claim, lines)
    is_pure = claim.epsilon is not None and not claim.delta
    return {
        **counts,
        **fields,
        "verdict": "within-claim",
        "assumed": caveats.assumed(tally, lines),
        "not_covered": caveats.not_covered(tally, is_pure, lines),
        "notes": caveats.slack(spent),
        "warnings": training.discrepancies(search.worst.measurement)
        + caveats.warnings(search, lines),
    }


def _sites_of_leaks(search: Search) -> list[Any]:
    runs = [
        side.run
        for f in search.leaks.values()
        for side in (f.measurement.first, f.measurement.second)
    ]
    return [step.site for run in runs for step in run.steps]


def _too_little(search: Search) -> str | None:
    tally = search.tally
    if not tally.pairs or search.untried_pairs or not (search.has_ended or tally.moved):
        return f"Time ran out after {tally.pairs:,} pairs, too soon to tell. Raise max_seconds."
    if not tally.returned:
        return f"Every call raised, so nothing was released. The first: {tally.failure}."
    return None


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
    search: Search, measurer: Measurer, claim: PrivacyClaim, lines: OwnLines
) -> dict[str, Any]:
    leaks = [(f.measurement, f.measurement.leak(name)) for name, f in search.leaks.items()]
    fields, _ = _measured(leaks[0][0], claim, lines)
    finder = Findings(measurer, lines)
    findings = [finder.of(measurement, leak) for measurement, leak in leaks if leak is not None]
    notes = caveats.rare_path(leaks[0][0])
    if search.worst is not None and search.worst.measurement.costs:
        spent = spend(search.worst.measurement.costs, claim)
        verb = "more than" if search.is_overspent else "within"
        notes.append(
            f"Leaks aside, the steps compose to at most {spent.unit} = {spent.estimate:.4g} on the "
            f"pairs tried, which would be {verb} the claim."
        )
        notes += training.discrepancies(search.worst.measurement)
    # One mistake often shows in several ways.
    distinct = {(each.file, each.line): each for each in reversed(findings)}
    return fields | {
        "verdict": "uncovered",
        "epsilon": math.inf,
        "findings": tuple(each for each in findings if distinct[each.file, each.line] is each),
        "notes": notes,
    }
