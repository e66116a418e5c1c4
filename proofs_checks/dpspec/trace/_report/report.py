"""What a trace found, as plain values that can be stored, read back and said in words."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal, Self

import attrs

from dpspec import audit
from dpspec._files._documents import check_format
from dpspec._files._text import printable
from dpspec._reports import wording
from dpspec._reports.record import FORMAT, BaseReport
from dpspec._reports.wording import at_delta, counted, figure, first_line, labelled, pair_lines
from dpspec._values.records import identity
from dpspec.definitions import InputError
from dpspec.trace._core.kinds import Verdict

from .parts import Certificate, Finding, Place, Step
from .rows import Row, Suspect, largest, likeliest_cause, rows_of

KIND = "trace-report"
NO_RULES = "There are rules only for `tables` of pandas."

# The text is also a test's failure message. The page and the JSON have what is left out.
_MOST_ROWS = 10
_MOST_FINDINGS = 5
_MOST_PLACES = 3
_LONGEST_SOURCE = 80
_BAR = 10
SHIFT_MEANING = "shift: how far the value under the noise moves between the two datasets"


@attrs.frozen(kw_only=True)
class Report(BaseReport):
    """The result of a trace. `str(report)` says it in words.

    `epsilon` is the largest composed loss on any pair tried, at `delta`. It is infinite for
    the verdicts "uncovered" and "could-not-trace". `spent` is what the `steps` compose to and
    `allowed` what the claim allows, both in `unit`: "epsilon" at `delta`, "rho" or "mu".

    `pair` is the worst pair of datasets, as lists of records. `findings` are set for "uncovered"
    and `cause` for "could-not-trace". `confirmation` is the statistical audit of a failing pair.
    `assumed` says what the verdict takes on trust, and `not_covered` what it says nothing about.

    `certified` is an ε for every table with the domain's columns, and `certificate` says how it was
    worked out. If it is None, `not_certified` gives the reason.
    """

    _called: ClassVar[str] = "trace report"

    verdict: Verdict
    epsilon: float = math.inf
    delta: float = 0.0
    unit: Literal["epsilon", "rho", "mu"] = "epsilon"
    spent: float = 0.0
    allowed: float = 0.0
    steps: tuple[Step, ...] = ()
    pair: tuple[list[Any], list[Any]] | None = attrs.field(default=None, eq=identity)
    findings: tuple[Finding, ...] = ()
    confirmation: audit.Report | None = attrs.field(default=None, repr=False)
    assumed: tuple[str, ...] = ()
    not_covered: tuple[str, ...] = ()
    calls: int = 0
    certified: float | None = None
    certificate: Certificate | None = None
    not_certified: str | None = None

    def __str__(self) -> str:
        return "\n".join(map(printable, _lines(self)))

    def to_json(self) -> dict[str, Any]:
        """Return the report as strict JSON, which `from_json` reads in every later release."""
        return {"format": FORMAT, "kind": KIND, **super().to_json()}

    @classmethod
    def from_json(cls, document: Any, *, where: str = "The document") -> Self:
        """Return a stored report; `where` is what an error calls the document."""
        check_format(document, where, cls._called, newest=FORMAT)
        if document.get("kind") != KIND:
            raise InputError(
                f"{where} is not the report of one trace. Pass what its `to_json` gave, or one of "
                "the `traces` that `dpspec trace --json` prints."
            )
        return super().from_json(document, where=where)


def _lines(report: Report) -> Iterator[str]:
    yield from wording.opening_lines(report)
    if spent := spent_words(report):
        yield f"  spent:  {spent}"
    if certified := certified_words(report):
        yield f"  {certified}"
    for step in report.certificate.steps[:_MOST_ROWS] if report.certificate else ():
        yield f"    {step.file}:{step.line}: {step.derivation}"
    if suspect := suspect_of(report):
        yield f"  {suspect}"
    yield from _finding_lines(report.findings)
    yield from labelled("note", report.notes)
    yield from _step_lines(report, suspect.row if suspect else None)
    if report.pair:
        yield "  The worst pair of neighbouring datasets that was tried:"
        yield from (f"  {line}" for line in pair_lines(*report.pair))
    if report.confirmation is not None:
        yield f"  {confirmation_words(report.confirmation)}"
    if report.pairs or (report.calls and not report.certificate):
        yield f"  Tried {wording.tried_words(report, report.calls, 'call')}."
    yield from labelled("assumed", report.assumed)
    if report.certificate:
        yield from labelled("the certificate assumes", report.certificate.assumed)
    yield from labelled("not covered", report.not_covered)
    yield from labelled("warning", report.warnings)


def certified_words(report: Report) -> str | None:
    """Nothing is said of a domain that no certificate could cover."""
    if report.certified is None or report.certificate is None:
        is_worth_saying = report.not_certified not in (None, NO_RULES)
        return f"not certified: {report.not_certified}" if is_worth_saying else None
    bound = f"epsilon = {report.certified:.7g}{at_delta(report.certificate.delta)}"
    above = "" if report.certificate.meets_claim else ", which does not show the claim"
    return f"certified: {bound} for every table with these columns{above}"


def suspect_of(report: Report) -> Suspect | None:
    """Return where to look first, if the verdict is "overspent"."""
    is_overspent = report.verdict == "overspent"
    return likeliest_cause(report.steps, report.spent, report.allowed) if is_overspent else None


def loss_words(report: Report, loss: float) -> str:
    """Return a step's loss or the total, with enough digits to compare with the claim."""
    exceeds = loss > report.allowed and report.verdict == "overspent"
    return wording.compared_with(loss, report.allowed, exceeds=exceeds)


def share_words(report: Report, loss: float) -> str:
    """Return a loss as a percentage of what is allowed, or nothing if that has no meaning."""
    if not (report.allowed > 0 and math.isfinite(share := 100 * loss / report.allowed)):
        return ""
    if report.verdict == "overspent" and 100 < share < 101:
        return f"{wording.compared_with(share, 100, exceeds=True)}%"
    return "<1%" if 0 < share < 1 else f"{share:,.0f}%"


def _total_words(report: Report) -> str:
    """Such as "epsilon = 1.2 at delta = 1e-06"."""
    delta = at_delta(report.delta) if report.unit == "epsilon" else ""
    relation = "=" if math.isfinite(report.spent) else "is"
    return f"{report.unit} {relation} {loss_words(report, report.spent)}{delta}"


def spent_words(report: Report) -> str | None:
    """Such as "epsilon = 1.2, of which 0.24 at release.py:41". Nothing, if nothing was measured."""
    if report.verdict == "could-not-trace":
        return None
    if report.verdict == "uncovered":
        rest = f" On this pair the noisy steps alone cost {_total_words(report)}."
        unbounded = "no bound, because the data has an effect that the noise does not hide."
        return unbounded + rest * bool(report.steps)
    words = _total_words(report)
    if getattr(report.claim, report.unit) is None:  # The claim does not itself give the limit.
        words += f", where the claim allows {report.allowed:.6g}"
    if report.verdict == "overspent" and float(f"{report.allowed:.6g}") >= report.spent:
        words = f"{_total_words(report)}, where the claim allows {float(report.allowed)!r}"
    rows = [row for row in rows_of(report.steps) if row.loss > 0]
    if not rows:
        return words
    suspect = suspect_of(report)
    lead = (suspect and suspect.row) or max(rows, key=lambda row: row.loss)
    there = [row.loss for row in rows if row.where == lead.where]
    if len(there) == len(rows):
        return f"{words}, all at {lead.where}"
    return f"{words}, of which {loss_words(report, sum(there))} at {lead.where}"


def summary_line(report: Report) -> str:
    """Return the report in one line: its first finding, or the loss, or the cause."""
    if report.findings:
        first = report.findings[0]
        return f"{first.file}:{first.line}: {first.message}"
    return spent_words(report) or first_line(report.cause)


def confirmation_words(confirmation: audit.Report) -> str:
    """Say what the auditor made of the pair. Only what it confirmed is called a violation."""
    if witness := confirmation.witness:
        bound = wording.lower_bound_words(witness.epsilon_lower, witness.epsilon, witness.delta)
        return (
            f"A statistical audit of this pair confirms a violation: epsilon >= {bound} with "
            f"{wording.percent(confirmation.confidence)} confidence, from counting how often "
            f"{witness.event}."
        )
    if confirmation.verdict == "none-found":
        return (
            f"A statistical audit of this pair found nothing in {confirmation.draws:,} draws. The "
            "verdict stands, because an audit misses small and rare leaks."
        )
    cause = first_line(confirmation.cause)
    return f"A statistical audit of this pair could not be run. The verdict stands. {cause}".strip()


def place_words(place: Place) -> str:
    return f"{place} in {place.function}" if place.function else str(place)


def whose_words(finding: Finding) -> str | None:
    """Say whether a finding is in the user's code or in a library, if both are involved."""
    inside = [place for place in finding.way if place.library]
    if not inside or len(inside) == len(finding.way):
        return None
    if inside[0] is not finding.way[0]:
        return f"This arises in your code, not inside {inside[0].library}."
    return (
        f"This arises inside {inside[0].library}, at {inside[0]}, from your call at {finding.file}:"
        f"{finding.line}. If that call's arguments are right, the bug is the library's."
    )


def _with_source(where: str, source: str) -> str:
    return f"{where}  {wording.shortened(' '.join(source.split()), _LONGEST_SOURCE)}".rstrip()


def _finding_lines(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings[:_MOST_FINDINGS]:
        yield f"  {finding.file}:{finding.line}: {finding.message} [{finding.kind}]"
        for place in _abridged(finding.way, 2 * _MOST_PLACES):
            yield f"      {_with_source(place_words(place), place.source) if place else '...'}"
        if whose := whose_words(finding):
            yield f"      {whose}"
        if finding.advice:
            yield f"      {finding.advice}"
    if left := len(findings[_MOST_FINDINGS:]):
        yield f"  ... and {counted(left, 'more finding')}, in the report's `findings`."


def _abridged(places: Sequence[Place], most: int) -> list[Place | None]:
    """Keep the first place and the last few, with None for those between."""
    return [*places] if len(places) <= most else [places[0], None, *places[1 - most :]]


def _step_lines(report: Report, suspect: Row | None) -> Iterator[str]:
    shown, rest = largest(rows_of(report.steps), _MOST_ROWS, suspect)
    if not shown:
        return
    losses = [row.loss for row in shown] + [sum(row.loss for row in rest)] * bool(rest)
    leads = _budget_columns(report, losses)
    indent = " " * (4 + _BAR + 3)
    yield f"  steps, each with its share of the claim and its cost in {report.unit}"
    yield f"  ({SHIFT_MEANING}):"
    for row, lead in zip(shown, leads, strict=False):
        yield f"  {'>' if row == suspect else ' '} {lead}  {_with_source(row.where, row.source)}"
        yield f"{indent}{row.noise}"
        if others := _abridged(row.others, _MOST_PLACES):
            yield f"{indent}via {', '.join(place_words(at) if at else '...' for at in others)}"
    if rest:
        count = sum(step.count for row in rest for step in row.steps)
        yield f"    {leads[-1]}  {counted(count, 'smaller step')}, in the report's `steps`"


def _budget_columns(report: Report, losses: list[float]) -> list[str]:
    overspent = report.verdict == "overspent"
    shares = [share_words(report, loss) for loss in losses]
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
