"""A trace's report in words, and the phrases that its page shares."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from dpspec import audit
from dpspec._files import printable
from dpspec._reports.pair_words import pair_lines
from dpspec._reports.wording import bound_words, percent

from .figures import against, counted, figure, share_words
from .rows import Row, Suspect, largest, rows_of, suspect_of

if TYPE_CHECKING:
    from .report import Finding, Place, Report

# The text is also a test's failure message. The page and the JSON have what is left out.
_MOST_ROWS = 10
_MOST_FINDINGS = 5
_MOST_PLACES = 3
_LONGEST_SOURCE = 80
_BAR = 10


def report_words(report: "Report") -> str:
    suspect = suspect_of(report)
    lines = [f"{report.name}: {report.verdict}", f"  claim:  {report.claim} ({report.relation})"]
    lines += [f"  {line}" for line in (report.cause or "").splitlines()]
    if spent := spent_words(report):
        lines.append(f"  spent:  {spent}")
    if suspect:
        lines.append(f"  {suspect_words(suspect)}")
    lines += _finding_lines(report.findings)
    lines += [f"  note: {sentence}" for sentence in report.notes]
    lines += _step_lines(report, suspect.row if suspect else None)
    if report.pair:
        lines += [f"  {line}" for line in pair_lines(*report.pair)]
    if report.confirmation is not None:
        lines.append(f"  {confirmation_words(report.confirmation)}")
    if report.calls:
        lines.append(f"  Tried {tried_words(report)}.")
    for label, sentences in (
        ("assumed", report.assumed),
        ("not covered", report.not_covered),
        ("warning", report.warnings),
    ):
        lines += [f"  {label}: {sentence}" for sentence in sentences]
    return "\n".join(map(printable, lines))


def loss_words(report: "Report", loss: float) -> str:
    """Return a part of what was spent, or all of it, so that it compares rightly with the claim."""
    if loss > report.allowed and report.verdict == "overspent":
        return against(loss, report.allowed, exceeds=True)
    return against(loss, report.allowed, exceeds=False)


def total_words(report: "Report") -> str:
    """Such as "epsilon = 1.2 at delta = 1e-06"."""
    at_delta = (
        f" at delta = {report.delta:.3g}" if report.unit == "epsilon" and report.delta else ""
    )
    relation = "=" if math.isfinite(report.spent) else "is"
    return f"{report.unit} {relation} {loss_words(report, report.spent)}{at_delta}"


def spent_words(report: "Report") -> str | None:
    """Such as "epsilon = 1.2, of which 0.24 at release.py:41". Nothing, if nothing was measured."""
    if report.verdict == "could-not-trace":
        return None
    if report.verdict == "uncovered":
        rest = (
            f" On this pair the steps alone come to {total_words(report)}." if report.steps else ""
        )
        return f"no bound, since the data gets past the noise.{rest}"
    words = total_words(report)
    if getattr(report.claim, report.unit) is None:  # The claim does not itself give the limit.
        words += f", where the claim allows {report.allowed:.6g}"
    if report.verdict == "overspent" and float(f"{report.allowed:.6g}") >= report.spent:
        words = f"{total_words(report)}, where the claim allows {float(report.allowed)!r}"
    rows = [row for row in rows_of(report.steps) if row.loss > 0]
    if not rows:
        return words
    suspect = suspect_of(report)
    lead = (suspect and suspect.row) or max(rows, key=lambda row: row.loss)
    there = [row.loss for row in rows if row.where == lead.where]
    if len(there) == len(rows):
        return f"{words}, all at {lead.where}"
    return f"{words}, of which {loss_words(report, sum(there))} at {lead.where}"


def gist(report: "Report") -> str:
    """Return the one line that says most: the first finding, the loss, or the cause."""
    if report.findings:
        first = report.findings[0]
        return f"{first.file}:{first.line}: {first.message}"
    return spent_words(report) or (report.cause or "").partition("\n")[0]


def suspect_words(suspect: Suspect) -> str:
    lead = f"Look first at {suspect.row.where}" if suspect.row else "No step stands out"
    return f"{lead}: {suspect.why}"


def tried_words(report: "Report") -> str:
    pairs = f"{counted(report.pairs, 'pair')} of length up to {report.largest:,}"
    stopped = ", until it was interrupted" * report.interrupted
    return f"{pairs}, with {counted(report.calls, 'call')} in {report.seconds:.1f} s{stopped}"


def confirmation_words(confirmation: audit.Report) -> str:
    """Say what the auditor made of the pair. Only what it confirmed is called a violation."""
    if witness := confirmation.witness:
        at_delta = f" at delta = {witness.delta:.3g}" if witness.delta else ""
        bound = bound_words(witness.epsilon_lower)
        if witness.refutes and float(bound) <= witness.epsilon:
            bound = repr(witness.epsilon_lower)
        return (
            f"Fresh draws on this pair confirm a violation: epsilon >= {bound}{at_delta} with "
            f"{percent(confirmation.confidence)} confidence, by the event {witness.event}."
        )
    if confirmation.verdict == "none-found":
        return (
            f"The auditor saw nothing on this pair in {confirmation.draws:,} draws. That does not "
            "clear it: sampling misses small and rare leaks."
        )
    cause = (confirmation.cause or "").partition("\n")[0]
    return f"The auditor could not test this pair, which does not clear it. {cause}".strip()


def place_words(place: "Place") -> str:
    return f"{place} in {place.function}" if place.function else str(place)


def _with_source(where: str, source: str) -> str:
    text = " ".join(source.split())
    shown = text if len(text) <= _LONGEST_SOURCE else f"{text[: _LONGEST_SOURCE - 3]}..."
    return f"{where}  {shown}".rstrip()


def _finding_lines(findings: "Sequence[Finding]") -> Iterator[str]:
    for finding in findings[:_MOST_FINDINGS]:
        yield f"  {finding.file}:{finding.line}: {finding.message} [{finding.kind}]"
        for place in _ends(finding.way, 2 * _MOST_PLACES):
            yield f"      {_with_source(place_words(place), place.source) if place else '...'}"
        if finding.advice:
            yield f"      {finding.advice}"
    if left := len(findings[_MOST_FINDINGS:]):
        yield f"  ... and {counted(left, 'more finding')}, in the report's `findings`."


def _ends(places: "Sequence[Place]", most: int) -> "list[Place | None]":
    """Keep the first place and the last few, with None for those between."""
    return [*places] if len(places) <= most else [places[0], None, *places[1 - most :]]


def _step_lines(report: "Report", suspect: Row | None) -> Iterator[str]:
    shown, rest = largest(rows_of(report.steps), _MOST_ROWS, suspect)
    if not shown:
        return
    losses = [row.loss for row in shown] + [sum(row.loss for row in rest)] * bool(rest)
    leads = _budget_columns(report, losses)
    indent = " " * (4 + _BAR + 3)
    yield f"  steps, each with its share of the claim and its part of that {report.unit}:"
    for row, lead in zip(shown, leads, strict=False):
        yield f"  {'>' if row == suspect else ' '} {lead}  {_with_source(row.where, row.source)}"
        yield f"{indent}{row.noise}"
        if others := _ends(row.others, _MOST_PLACES):
            yield f"{indent}via {', '.join(place_words(at) if at else '...' for at in others)}"
    if rest:
        count = sum(step.count for row in rest for step in row.steps)
        yield f"    {leads[-1]}  {counted(count, 'smaller step')}, in the report's `steps`"


def _budget_columns(report: "Report", losses: list[float]) -> list[str]:
    overspent = report.verdict == "overspent"
    shares = [share_words(loss, report.allowed, overspent=overspent) for loss in losses]
    figures = [loss_words(report, loss) if loss else figure(0) for loss in losses]
    return [
        f"{_bar(loss, report.allowed, overspent)} {share:>{max(map(len, shares))}} "
        f"{text:>{max(map(len, figures))}}"
        for loss, share, text in zip(losses, shares, figures, strict=True)
    ]


def _bar(loss: float, allowed: float, overspent: bool) -> str:
    """Draw in ASCII, which every log can hold. A bar that runs past the claim ends in >."""
    if not loss > 0:
        return f"[{'.' * _BAR}]"
    filled = _BAR if loss >= allowed else max(round(_BAR * loss / allowed), 1)
    return f"[{'#' * filled:.<{_BAR}}{'>' if overspent and loss > allowed else ']'}"
