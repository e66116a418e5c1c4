"""The tables with which a page of several audits or traces opens."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from dpspec import audit
from dpspec._reports.wording import bound_words

from ._markup import tag
from ._verdicts import OUTCOMES

if TYPE_CHECKING:
    from dpspec.trace._report.report import Report

_REACH = (
    "Reach is the least probability at which an outcome that the neighbour never gives would have "
    "shown. The larger it is, the less the pass means."
)
_SPENT = "Spent is the largest loss on any pair tried. Another pair may lose more."


def audit_table(audits: Iterable[tuple[audit.Report, str]]) -> Element:
    """Return a row for each report, given with the anchor of its section."""
    rows = (_row(report, anchor, _audit_figures(report)) for report, anchor in audits)
    return _table("Audit", ("ε at least", "Reach", "Draws"), rows, _REACH)


def trace_table(traces: "Iterable[tuple[Report, str]]") -> Element:
    """Return a row for each report, given with the anchor of its section."""
    rows = (_row(report, anchor, _trace_figures(report)) for report, anchor in traces)
    return _table("Trace", ("Spent", "Of the claim", "Pairs"), rows, _SPENT)


def _audit_figures(report: audit.Report) -> tuple[str, ...]:
    return (
        "" if report.verdict == "could-not-test" else bound_words(report.epsilon_lower),
        "" if report.reach is None else f"{report.reach:.2g}",
        f"{report.draws:,}",
    )


def _trace_figures(report: "Report") -> tuple[str, ...]:
    from dpspec.trace._report.figures import share_words
    from dpspec.trace._report.words import loss_words

    if report.verdict in ("uncovered", "could-not-trace"):
        return "no bound" * (report.verdict == "uncovered"), "", f"{report.pairs:,}"
    share = share_words(report.spent, report.allowed, overspent=report.verdict == "overspent")
    return loss_words(report, report.spent), share, f"{report.pairs:,}"


def _table(kind: str, figures: Sequence[str], rows: Iterable[Element], note: str) -> Element:
    head = tag(
        "tr",
        *(tag("th", name, scope="col") for name in ("Verdict", kind, "Claim")),
        *(tag("th", name, scope="col", class_="figure") for name in (*figures, "Seconds")),
    )
    table = tag("table", tag("thead", head), tag("tbody", *rows))
    return tag("div", tag("div", table, class_="overview"), tag("p", note, class_="note quiet"))


def _row(report: "audit.Report | Report", anchor: str, figures: Sequence[str]) -> Element:
    return tag(
        "tr",
        tag("td", report.verdict, class_="status"),
        tag("td", tag("a", report.name, href=f"#{anchor}"), class_="name"),
        tag("td", str(report.claim)),
        *(tag("td", figure, class_="figure") for figure in (*figures, f"{report.seconds:.1f}")),
        class_=OUTCOMES[report.verdict],
    )
