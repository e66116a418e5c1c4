"""One trace on the HTML page: what it found, its steps and pair, and what it leaves open."""

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from dpspec._files._markup import Child, tag
from dpspec._reports.wording import counted, tried_words
from dpspec.trace import Finding, Report
from dpspec.trace._report.parts import Place
from dpspec.trace._report.report import (
    SHIFT_MEANING,
    certified_words,
    confirmation_words,
    loss_words,
    place_words,
    share_words,
    summary_line,
    suspect_of,
    whose_words,
)
from dpspec.trace._report.rows import Row, largest, rows_of

from ._case import Case, case_of, legend, run_facts
from ._pair_tables import pair_tables

_MOST_ROWS = 100
# Room to the right of the claim's line or the last bar, as a factor.
_MARGIN = 1.04


def trace_case(document: object) -> Case:
    report = Report.from_json(document)
    spent, share = loss_words(report, report.spent), share_words(report, report.spent)
    if report.verdict in ("uncovered", "could-not-trace"):
        spent, share = "no bound" * (report.verdict == "uncovered"), ""
    figures = {"Spent": spent, "Of the claim": share, "Pairs": f"{report.pairs:,}"}
    return case_of(
        report, _message(report), section=lambda: _section(report), table="Trace", figures=figures
    )


def _message(report: Report) -> str:
    measured = f"Claimed {report.claim}. Measured {summary_line(report)}."
    if report.verdict == "within-claim":
        warnings = "".join(f"\nWarning: {warning}" for warning in report.warnings)
        return f"{measured} Tried {counted(report.pairs, 'pair')}.{warnings}"
    return measured if report.verdict == "overspent" else summary_line(report)


def _section(report: Report) -> list[Child]:
    suspect = suspect_of(report)
    parts: list[Child] = [tag("pre", report.cause)] if report.cause else []
    if suspect:
        parts.append(tag("p", str(suspect), class_="finding"))
    parts += map(_finding, report.findings)
    if certified := certified_words(report):
        parts += [tag("h2", "For every table"), tag("p", certified[0].upper() + certified[1:])]
    if report.certificate:
        steps = report.certificate.steps
        items = (tag("li", tag("b", f"{s.file}:{s.line}"), f" {s.derivation}") for s in steps)
        parts.append(tag("ul", *items))
    if report.steps:
        picture = _budget_picture(report, suspect.row if suspect else None)
        parts += [tag("h2", "Where the budget goes"), picture]
    if report.pair is not None:
        parts += [tag("h2", "The worst pair tried"), pair_tables(*report.pair)]
    if report.confirmation is not None:
        parts.append(tag("p", confirmation_words(report.confirmation)))
    for title, sentences in (
        ("Assumed", report.assumed),
        ("The certificate assumes", report.certificate.assumed if report.certificate else ()),
        ("Not covered", report.not_covered),
        ("Notes", report.notes),
        ("Warnings", report.warnings),
    ):
        if sentences:
            parts += [tag("h2", title), tag("ul", *(tag("li", each) for each in sentences))]
    tried = tried_words(report, report.calls, "call") if report.calls else None
    run = run_facts(report, ("Tried", tried))
    return [tag("div", *parts, tag("h2", "The run"), run, class_="trace")]


def _finding(finding: Finding) -> Element:
    way = (tag("li", place_words(at), " ", tag("code", at.source)) for at in finding.way)
    return tag(
        "div",
        tag("b", f"{finding.file}:{finding.line}"),
        f" {finding.message} ",
        tag("span", finding.kind, class_="quiet"),
        tag("ul", *way, class_="quiet") if finding.way else None,
        tag("p", whose) if (whose := whose_words(finding)) else None,
        tag("p", finding.advice),
        class_="finding",
    )


def _budget_picture(report: Report, suspect: Row | None) -> Element:
    """Draw the steps as bars, each starting where the last ended, against the claim's line."""
    keys = {"bar": "a step's cost", "suspect": "look here first", "claimed": "the claim"}
    if suspect is None:
        del keys["suspect"]
    key = legend(keys, tag("span", SHIFT_MEANING))
    return tag("div", key, *_bars(report, suspect), class_="budget")


def _bars(report: Report, suspect: Row | None) -> Iterator[Element]:
    shown, rest = largest(rows_of(report.steps), _MOST_ROWS, suspect)
    finite = sum(_drawn(step.loss) for step in report.steps)
    ends = [finite, _drawn(report.spent), _drawn(report.allowed)]
    full, start = _MARGIN * max(ends) or 1.0, 0.0

    def line(label: list[Child], begin: float, loss: float, kind: str) -> Element:
        width = full - begin if loss == math.inf else _drawn(loss)
        track = tag(
            "div",
            _placed("beyond", report.allowed / full, 1 - report.allowed / full),
            _placed("fill", begin / full, width / full) if loss > 0 else None,
            class_="track",
        )
        share = share_words(report, loss)
        figures = tag(
            "div", tag("b", loss_words(report, loss)), share and f" ({share})", class_="figure"
        )
        return tag("div", tag("div", *label, class_="what"), track, figures, class_=f"step {kind}")

    quoted: set[Place] = set()
    for row in shown:
        yield line(_label(row, quoted), start, row.loss, "suspect" if row == suspect else "bar")
        start += _drawn(row.loss)
        quoted.update(row.others)
    if rest:
        count = sum(step.count for row in rest for step in row.steps)
        yield line([counted(count, "smaller step")], start, sum(row.loss for row in rest), "bar")
    title = "The noisy steps alone" if report.verdict == "uncovered" else "All steps"
    yield line([tag("b", f"{title}, in {report.unit}")], 0, report.spent, "total")


def _drawn(loss: float) -> float:
    return loss if 0 < loss < math.inf else 0.0


def _placed(kind: str, left: float, width: float) -> Element:
    return tag("span", class_=kind, style=f"left:{100 * left:.2f}%;width:{100 * width:.2f}%")


def _label(row: Row, quoted: set[Place]) -> list[Child]:
    """Name a row. The source of a shared helper is quoted only where it first appears."""
    others = (
        tag("li", f"via {place_words(at)} ", None if at in quoted else tag("code", at.source))
        for at in row.others
    )
    return [
        tag("b", row.where),
        " ",
        tag("code", row.source),
        tag("ul", tag("li", row.noise), *others, class_="quiet"),
    ]
