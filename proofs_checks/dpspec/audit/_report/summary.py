"""Turning what an engine has done into the fields of a report."""

import statistics
from typing import Any

import numpy as np

from dpspec.audit._core.bounds import radius
from dpspec.audit._core.claim import PrivacyClaim
from dpspec.audit._search.confirm import Result
from dpspec.audit._search.events.power import evidence_rate
from dpspec.audit._search.schedule import Engine

from .plot import plot


def findings(
    engine: Engine, claim: PrivacyClaim, cause: str | None, *, interrupted: bool
) -> dict[str, Any]:
    """Return the verdict and what supports it. A `cause` overrides any test."""
    plain, bits = engine.tester.refutation(bits=False), engine.tester.refutation(bits=True)
    refutation = None if cause else plain or bits
    shown = None if cause else refutation or engine.tester.best()
    notes = [*dict.fromkeys(engine.notes), *_remarks(engine)]
    if refutation and plain and bits:
        notes.append(f"The low bits of its floats leak too: {bits.witness.event}.")
    if interrupted and not refutation:
        cause = "The audit was interrupted."
    verdict = "violation" if refutation else "could-not-test" if cause else "none-found"
    longest = max(engine.tester.results, key=lambda result: result.witness.draws, default=None)
    return {
        "verdict": verdict,
        "epsilon_lower": shown.witness.epsilon_lower if shown else 0.0,
        "witness": refutation and refutation.witness,
        "closest": shown.witness if shown and not refutation else None,
        "cause": cause,
        "draws": engine.meter.draws,
        "inputs": engine.sampler.inputs,
        "pairs": len(engine.trials.tried),
        "largest": engine.sampler.observed.largest,
        "detectable": _detectable(engine, longest, claim)
        if longest and verdict == "none-found"
        else None,
        "notes": tuple(notes),
        "warnings": tuple(engine.sampler.observed.warnings),
        "plot": shown and plot(shown, claim),
    }


def _remarks(engine: Engine) -> list[str]:
    observed = engine.sampler.observed
    remarks = []
    if observed.raised and observed.returned and observed.traceback:
        share = observed.raised / (observed.raised + observed.returned)
        last_line = observed.traceback.splitlines()[-1][:200]
        remarks.append(f"{100 * share:.3g}% of the calls raised, such as with {last_line}")
    if observed.printed:
        remarks.append("What the mechanism printed was dropped, and not audited.")
    scanned = [trial.plain for trial in engine.trials if trial.plain]
    if observed.returned and scanned and not any(finds.varies for finds in scanned):
        remarks.append("The output never varied. Check that the mechanism returns its result.")
    return remarks


def _detectable(engine: Engine, result: Result, claim: PrivacyClaim) -> str:
    """Say which leaks the longest test would more likely than not have shown."""
    n = result.witness.draws

    def shows(p: Any, q: Any) -> Any:
        with np.errstate(all="ignore"):
            return n * evidence_rate(p, q, claim) > radius(result.error) ** 2 / 2

    chances = np.geomspace(1e-12, 1, 400)
    rare = chances[shows(chances, np.zeros(len(chances)))]
    if not len(rare):
        return f"No leak at all could have shown in {n:,} draws a side. Raise the budget."
    words = f"an outcome of probability {rare[0]:.2g} that the neighbour never gives"
    epsilon, delta = result.witness.epsilon, result.witness.delta
    if claim.epsilon is not None and delta < 0.25:
        losses = epsilon + np.geomspace(1e-5, 10, 400)
        common = losses[shows(np.full(len(losses), 0.5), (0.5 - delta) * np.exp(-losses))]
        if len(common):
            words = f"an epsilon of {common[0]:.4g} on an event of probability 1/2, or {words}"
    usual = int(statistics.median(max(t.n, t.gap_n) for t in engine.trials.tried))
    others = f" The typical pair got only {usual:,}." * (len(engine.trials.tried) > 1)
    return f"The longest test, of {n:,} draws a side, was sized to show {words}.{others}"
