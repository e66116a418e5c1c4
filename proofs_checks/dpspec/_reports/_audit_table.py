"""The table with which a page of several audits opens."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from dpspec.audit import Report
from dpspec.audit._internal import bound_words

from ._markup import tag

_WORDS = ("Verdict", "Audit", "Claim")
_FIGURES = ("ε at least", "Reach", "Draws", "Seconds")
_REACH = (
    "Reach is the least probability at which an outcome that the neighbour never gives would have "
    "shown. The larger it is, the less the pass means."
)


def audit_table(audits: Iterable[tuple[Report, str, str]]) -> Element:
    """Return a row for each report, given with its outcome and the anchor of its section."""
    head = tag(
        "tr",
        *(tag("th", name, scope="col") for name in _WORDS),
        *(tag("th", name, scope="col", class_="figure") for name in _FIGURES),
    )
    table = tag("table", tag("thead", head), tag("tbody", *(_row(*audit) for audit in audits)))
    return tag("div", tag("div", table, class_="overview"), tag("p", _REACH, class_="note quiet"))


def _row(report: Report, outcome: str, anchor: str) -> Element:
    figures = (
        "" if report.verdict == "could-not-test" else bound_words(report.epsilon_lower),
        "" if report.reach is None else f"{report.reach:.2g}",
        f"{report.draws:,}",
        f"{report.seconds:.1f}",
    )
    return tag(
        "tr",
        tag("td", report.verdict, class_="status"),
        tag("td", tag("a", report.name, href=f"#{anchor}"), class_="name"),
        tag("td", str(report.claim)),
        *(tag("td", figure, class_="figure") for figure in figures),
        class_=outcome,
    )
