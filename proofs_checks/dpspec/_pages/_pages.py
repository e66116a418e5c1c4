"""One HTML page for a document. It holds no script and loads nothing."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import metadata, resources
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, tostring

from ._cases import Case, Document, audit_reports, cases, origin, trace_reports
from ._markup import Child, tag

if TYPE_CHECKING:
    from dpspec.audit import Report
    from dpspec.trace._report.report import Report as TraceReport

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_TITLES = {
    "verify": "Ledger of claims",
    "audit": "Privacy audit",
    "trace": "Privacy trace",
    "conform": "Conformance",
}
_WORST_FIRST = ("failure", "error", "passed", "skipped")
_OF_AUDITS = (
    "An audit can refute a claim, and cannot prove one. “none-found” means that no leak showed on "
    "the inputs and draws that were tried."
)
_OF_PROOFS = " {} proved in Lean, about definitions to which the Python is tied by testing."
_OF_TRACES = (
    "A trace measures the privacy loss on the pairs and paths that it tries, and proves nothing of "
    "the others. “within-claim” means that on those the data reached the output only through "
    "noise, and that the steps compose to the claim or less."
)


def page(document: Document) -> str:
    """Return the page, with whatever went wrong first."""
    found = cases(document)
    audits, traces = audit_reports(document), trace_reports(document)
    bodies = _bodies(audits, traces, found)
    order = sorted(range(len(found)), key=lambda i: _WORST_FIRST.index(found[i].outcome))
    title, headline = _title(document), _headline(document, found)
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
        *_overviews(audits, traces, order),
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


def _title(document: Document) -> str:
    if document.get("traces"):
        return "Privacy audits and traces" if document.get("audits") else _TITLES["trace"]
    return _TITLES[document["kind"]]


def _overviews(
    audits: "Sequence[Report]", traces: "Sequence[TraceReport]", order: Sequence[int]
) -> Iterator[Element]:
    """Yield a table of the audits and one of the traces, which follow them among the cases."""
    if len(audits) + len(traces) < 2:
        return
    from ._overviews import audit_table, trace_table

    if audits:
        yield audit_table([(audits[i], _anchor(i)) for i in order if i < len(audits)])
    if traces:
        yield trace_table(
            [(traces[i - len(audits)], _anchor(i)) for i in order if i >= len(audits)]
        )


def _bodies(
    audits: "Sequence[Report]", traces: "Sequence[TraceReport]", found: Sequence[Case]
) -> list[list[Child]]:
    bodies: list[list[Child]] = []
    if audits:
        from ._audit_section import audit_section

        bodies += map(audit_section, audits)
    if traces:
        from ._trace_section import trace_section

        bodies += map(trace_section, traces)
    return bodies or [[tag("pre", case.details)] if case.details else [] for case in found]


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
        proved = sum(bool(claim.get("proved")) for claim in document["claims"])
        return (
            f"Profile {document['profile']}, seed {document['seed']}. "
            "“holds” means tested on the cases counted, which is no proof."
        ) + (_OF_PROOFS.format(proved) if proved else "")
    if document["kind"] == "conform":
        return (
            f"The port {shlex.join(document['command'])} passed {document['passed']:,} cases and "
            f"failed {document['failed']:,}; {document['skipped']:,} were skipped. "
            f"Seed {document['seed']}."
        )
    if not document.get("traces"):
        return _OF_AUDITS
    return f"{_OF_AUDITS} {_OF_TRACES}" if document.get("audits") else _OF_TRACES
