"""One HTML page for a document. It holds no script and loads nothing."""

import shlex
from collections import Counter
from collections.abc import Sequence
from importlib import metadata, resources
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, tostring

from ._cases import Case, Document, audit_reports, cases, origin
from ._markup import Child, tag

if TYPE_CHECKING:
    from dpspec.audit import Report

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_TITLES = {"verify": "Ledger of claims", "audit": "Privacy audit", "conform": "Conformance"}
_WORST_FIRST = ("failure", "error", "passed", "skipped")


def page(document: Document) -> str:
    """Return the page, with whatever went wrong first."""
    found = cases(document)
    reports = audit_reports(document) if document["kind"] == "audit" else []
    bodies = _bodies(reports, found)
    order = sorted(range(len(found)), key=lambda i: _WORST_FIRST.index(found[i].outcome))
    title, headline = _TITLES[document["kind"]], _headline(document, found)
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title}: {headline}"),
    )
    SubElement(head, "style").text = (resources.files(__package__) / "page.css").read_text("utf-8")
    main = tag(
        "main",
        tag("p", title, class_="kind"),
        tag("h1", headline),
        _origin(document),
        tag("p", _introduction(document), class_="quiet"),
        _overview(reports, found, order),
        *(_section(found[i], bodies[i], _anchor(i), alone=len(found) == 1) for i in order),
        tag("footer", f"Written by dpspec {metadata.version('dpspec')}.", class_="quiet"),
    )
    html = tag("html", head, tag("body", main), lang="en")
    return f"<!DOCTYPE html>\n{tostring(html, 'unicode', 'html')}\n"


def _origin(document: Document) -> Element | None:
    date, commits = origin(document)
    facts = [f"commit {commit}" for commit in commits]
    if date:
        facts.insert(0, date.replace("T", " ").replace("Z", " UTC"))
    return tag("p", ", ".join(facts), class_="origin quiet") if facts else None


def _anchor(position: int) -> str:
    return f"case-{position + 1}"


def _overview(reports: "Sequence[Report]", found: Sequence[Case], order: Sequence[int]) -> Child:
    if len(reports) < 2:
        return None
    from ._audit_table import audit_table

    return audit_table([(reports[i], found[i].outcome, _anchor(i)) for i in order])


def _bodies(reports: "Sequence[Report]", found: Sequence[Case]) -> list[list[Child]]:
    if not reports:
        return [[tag("pre", case.details)] if case.details else [] for case in found]
    from ._audit_section import audit_section

    return [audit_section(report) for report in reports]


def _section(case: Case, body: Sequence[Child], anchor: str, *, alone: bool) -> Element:
    line = (
        tag("span", case.status, class_="status"),
        tag("span", case.name, class_="name"),
        tag("span", case.message, class_="message"),
    )
    if not body:
        return tag("div", tag("div", *line, class_="line"), class_=f"case {case.outcome}")
    section = tag(
        "details",
        tag("summary", *line, class_="line"),
        tag("div", *body, class_="body", id=anchor),
        class_=f"case {case.outcome}",
    )
    if alone or case.outcome in ("failure", "error"):
        section.set("open", "")
    return section


def _headline(document: Document, found: Sequence[Case]) -> str:
    statuses = Counter(case.status for case in found)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    if document["kind"] != "verify":
        return counts or "Nothing was run"
    unexpected = sum(case.outcome in ("failure", "error") for case in found)
    return f"{f'{unexpected} not' if unexpected else 'All'} as expected: {counts}"


def _introduction(document: Document) -> str:
    if document["kind"] == "verify":
        return (
            f"Profile {document['profile']}, seed {document['seed']}. "
            "“holds” means tested on the cases counted, not proved."
        )
    if document["kind"] == "conform":
        return (
            f"The port {shlex.join(document['command'])} passed {document['passed']:,} cases and "
            f"failed {document['failed']:,}; {document['skipped']:,} were skipped. "
            f"Seed {document['seed']}."
        )
    return (
        "An audit can refute a claim, and cannot prove one. “none-found” means that no leak "
        "showed on the inputs and draws that were tried."
    )
