"""One HTML page for a document. It holds no script and loads nothing."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import metadata, resources
from xml.etree.ElementTree import Element, SubElement, tostring

from dpspec._files._markup import tag

from ._case import Case
from ._cases import Document, cases, origin

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_TITLES = {
    "verify": "Ledger of claims",
    "audit": "Privacy audit",
    "trace": "Privacy trace",
    "conform": "Conformance",
}
_WORST_FIRST = ("failure", "error", "passed", "skipped")
_OF_AUDITS = (
    "An audit can refute a claim, and cannot prove one. “none-found” means that no leak was found "
    "on the inputs and draws that were tried."
)
_OF_PROOFS = " {} proved in Lean, for Lean definitions that the Python is tested against."
_OF_TRACES = (
    "A trace measures the privacy loss on the pairs and paths that it tries, and proves nothing "
    "about others. “within-claim” means that in every run tried, the data reached the output only "
    "through noise, and the total loss of the noisy steps was no more than the claim."
)
_TABLE_NOTES = {
    "Audit": "Reach is the smallest leak that would have been detected: the probability of an "
    "output that is possible on one input and impossible on its neighbour. The larger it is, the "
    "less the pass means.",
    "Trace": "Spent is the largest loss on any pair tried. Another pair may lose more.",
}


def page(document: Document) -> str:
    """Return the page, with whatever went wrong first."""
    found = cases(document)
    anchored = [(case, f"case-{number}") for number, case in enumerate(found, start=1)]
    anchored.sort(key=lambda each: _WORST_FIRST.index(each[0].outcome))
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
        *(_overviews(anchored) if len(found) > 1 else ()),
        *(_section(case, anchor, alone=len(found) == 1) for case, anchor in anchored),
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


def _title(document: Document) -> str:
    if document.get("traces"):
        return "Privacy audits and traces" if document.get("audits") else _TITLES["trace"]
    return _TITLES[document["kind"]]


def _overviews(anchored: Sequence[tuple[Case, str]]) -> Iterator[Element]:
    """Yield a table of the audits and one of the traces, with links to their sections."""
    for kind, note in _TABLE_NOTES.items():
        if not (rows := [(case, anchor) for case, anchor in anchored if case.table == kind]):
            continue
        figures = *rows[0][0].figures, "Seconds"
        head = tag(
            "tr",
            *(tag("th", name, scope="col") for name in ("Verdict", kind, "Claim")),
            *(tag("th", name, scope="col", class_="figure") for name in figures),
        )
        table = tag("table", tag("thead", head), tag("tbody", *(_row(*row) for row in rows)))
        yield tag("div", tag("div", table, class_="overview"), tag("p", note, class_="note quiet"))


def _row(case: Case, anchor: str) -> Element:
    figures = *case.figures.values(), f"{case.seconds:.1f}"
    return tag(
        "tr",
        tag("td", case.status, class_="status"),
        tag("td", tag("a", case.name, href=f"#{anchor}"), class_="name"),
        tag("td", case.claim),
        *(tag("td", figure, class_="figure") for figure in figures),
        class_=case.outcome,
    )


def _section(case: Case, anchor: str, *, alone: bool) -> Element:
    body = case.section() if case.section else [tag("pre", case.details)] * bool(case.details)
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
