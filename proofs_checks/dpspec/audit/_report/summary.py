"""Turning the core's decision, and what the search did, into the fields of a report."""

import math
import re
import statistics
import time
from typing import Any

import attrs

from dpspec.audit._core.testing import LookResult
from dpspec.audit._core.verdict import Decision, could_refute
from dpspec.audit._sampling.table import OutputTable, joined
from dpspec.audit._search.events.features import MAX_COLUMNS
from dpspec.audit._search.schedule import AuditSchedule

from .event_words import UNSEEN, event_words
from .plot import plot
from .reach import Reach
from .report import Progress, Witness

# Twelve digits after the point mean that a float was formatted without rounding.
_UNROUNDED_FLOAT = re.compile(r"\.\d{12}")
_LONGEST_EXCEPTION = 200


def progress_of(schedule: AuditSchedule) -> Progress:
    seconds, draws = time.perf_counter() - schedule.started, schedule.meter.draws
    spent = max(draws / schedule.options.max_draws, seconds / schedule.options.max_seconds)
    bound = max((result.bound.epsilon_lower for result in schedule.tester.results), default=0.0)
    phase = "confirming" if schedule.planner.busy else "searching"
    return Progress(phase, min(spent, 1.0), draws, seconds, len(schedule.trials.tried), bound)


def findings(schedule: AuditSchedule, decision: Decision) -> dict[str, Any]:
    shown, refuted = decision.shown, decision.verdict == "violation"
    witness = shown and _witness(schedule, shown)
    notes = _notes(schedule)
    if shown and refuted:
        notes += _notes_on_float_bits(schedule, shown)
    if decision.verdict == "none-found" and not schedule.options.float_bits:
        notes.append("Leaks through the low bits of floats were not looked for: float_bits is off.")
    return {
        "verdict": decision.verdict,
        "epsilon_lower": witness.epsilon_lower if witness else 0.0,
        "witness": witness if refuted else None,
        "closest": None if refuted else witness,
        "cause": decision.cause,
        "draws": schedule.meter.draws,
        "inputs": schedule.sampler.inputs,
        "pairs": len(schedule.trials.tried),
        "largest": schedule.sampler.observed.largest,
        **(_reach(schedule) if decision.verdict == "none-found" else {}),
        "notes": tuple(notes),
        "warnings": tuple(schedule.sampler.observed.warnings),
        "plot": shown and plot(shown.plan.event, _sample(schedule, shown), schedule.tester.claim),
    }


def _sample(schedule: AuditSchedule, result: LookResult) -> OutputTable:
    """Return the first n outputs of a test on the first input, then n on the second."""
    sides = [joined(schedule.planner.outputs[result][key]) for key in result.plan.pair]
    n = min(result.draws, *map(len, sides))
    return joined([side.rows(0, n) for side in sides])


def _witness(schedule: AuditSchedule, result: LookResult) -> Witness:
    event, bound = result.plan.event, result.bound
    words = event_words(event, _sample(schedule, result))
    # A saved event keeps its words if it names a value that the fixed mechanism no longer gives.
    if UNSEEN not in words or not event.words:
        event = attrs.evolve(event, words=words)
    first, second = map(schedule.trials.domain.data, result.plan.pair)
    counts = result.first_hits, result.second_hits, result.draws
    bounds = bound.epsilon_lower, bound.epsilon, bound.delta
    return Witness(first, second, event, *counts, *bounds, schedule.trials.domain.frame)


def _notes(schedule: AuditSchedule) -> list[str]:
    observed = schedule.sampler.observed
    notes = list(schedule.trials.domain.caveats())
    if schedule.skipped_a_witness:
        notes.append("A saved witness was skipped: it may lie outside the domain.")
    if observed.raised and observed.returned and observed.traceback:
        share = observed.raised / (observed.raised + observed.returned)
        last_line = observed.traceback.splitlines()[-1][:_LONGEST_EXCEPTION]
        notes.append(f"{100 * share:.3g}% of the calls raised, for example {last_line}")
    if observed.printed:
        notes.append("What the mechanism printed was discarded, and not audited.")
    scanned = [trial.plain for trial in schedule.trials if trial.plain]
    if observed.returned and scanned and not any(finds.varies for finds in scanned):
        notes.append("The output never varied. Check that the mechanism returns its result.")
    return notes


def _notes_on_float_bits(schedule: AuditSchedule, refutation: LookResult) -> list[str]:
    event = refutation.plan.event
    if event.float_bits:
        return []
    notes = []
    if bits := schedule.tester.refutation(bits=True):
        notes.append(f"The low bits of its floats leak too: {_witness(schedule, bits).event}.")
    sample = _sample(schedule, refutation)
    of_text = any(name.startswith(("<", "len(")) for name in event.feature.columns())
    texts = [*event.feature.columns(), *(sample.labels.values() if of_text else ())]
    if example := next(filter(_UNROUNDED_FLOAT.search, texts), None):
        notes.append(
            f"The cause may be the low bits of a float: a text or key such as {example} shows "
            "its rounding error, which depends on the input. float_bits=False cannot hide digits "
            "in a text. Round each number before it is formatted."
        )
    return notes


def _reach(schedule: AuditSchedule) -> dict[str, Any]:
    claim, tried = schedule.tester.claim, schedule.trials.tried
    large_enough = [r for r in schedule.tester.results if could_refute(claim, r.draws, r.error)]
    longest = max(large_enough, key=lambda result: result.draws)
    reach = Reach(claim, int(min(longest.draws, schedule.searched)), longest.error)
    pair = "the pair that was searched most" if len(tried) > 1 else "this pair"
    words = (
        f"What could have been detected: {pair} got {reach.draws:,} draws on each input, "
        f"which would most likely have revealed {reach.words()}."
    )
    if len(tried) > 1:
        usual = int(statistics.median(max(trial.n, trial.gap_n) for trial in tried))
        words += f" A typical pair got only {usual:,} draws on each."
    if schedule.searched == math.inf:
        words += " Only the saved event was tested."
    elif (width := schedule.sampler.width) > MAX_COLUMNS:
        words += (
            f" The output has about {width:,} parts. Only those whose mean or spread stood out "
            "were searched, so a rare leak in one part may have been missed."
        )
    elif width > 1:
        words += " A leak that shows only in how the output's parts relate may have been missed."
    return {"reach": reach.rare_outcome(), "detectable": words}
