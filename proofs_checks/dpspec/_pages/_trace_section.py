"""One trace on the HTML page: what it found, its steps and pair, and what it leaves open."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from dpspec.trace._report.report import Finding, Report
from dpspec.trace._report.rows import suspect_of
from dpspec.trace._report.words import confirmation_words, place_words, suspect_words, tried_words

from ._budget_picture import budget_picture
from ._markup import Child, facts, tag, versions_words
from ._pair_tables import pair_tables


def trace_section(report: Report) -> list[Child]:
    """Return what the page shows under a trace's heading."""
    suspect = suspect_of(report)
    parts: list[Child] = [tag("pre", report.cause)] if report.cause else []
    if suspect:
        parts.append(tag("p", suspect_words(suspect), class_="finding"))
    parts += map(_finding, report.findings)
    if report.steps:
        picture = budget_picture(report, suspect.row if suspect else None)
        parts += [tag("h2", "Where the budget goes"), picture]
    if report.pair is not None:
        parts += [tag("h2", "The worst pair tried"), pair_tables(*report.pair)]
    if report.confirmation is not None:
        parts.append(tag("p", confirmation_words(report.confirmation)))
    for title, sentences in (
        ("Assumed", report.assumed),
        ("Not covered", report.not_covered),
        ("Notes", report.notes),
        ("Warnings", report.warnings),
    ):
        if sentences:
            parts += [tag("h2", title), tag("ul", *(tag("li", each) for each in sentences))]
    return [tag("div", *parts, tag("h2", "The run"), facts(_run_facts(report)), class_="trace")]


def _finding(finding: Finding) -> Element:
    way = (tag("li", place_words(at), " ", tag("code", at.source)) for at in finding.way)
    return tag(
        "div",
        tag("b", f"{finding.file}:{finding.line}"),
        f" {finding.message} ",
        tag("span", finding.kind, class_="quiet"),
        tag("ul", *way, class_="quiet") if finding.way else None,
        tag("p", finding.advice),
        class_="finding",
    )


def _run_facts(report: Report) -> Iterator[tuple[str, Child]]:
    yield "Claim", f"{report.claim} ({report.relation})"
    yield "Domain", report.domain
    optional = {
        "Tried": report.calls and tried_words(report),
        "Seed": report.seed is not None and str(report.seed),
        "Date": report.date,
        "Commit": report.commit,
        "Versions": versions_words(report.versions),
    }
    yield from ((name, fact) for name, fact in optional.items() if isinstance(fact, str) and fact)
