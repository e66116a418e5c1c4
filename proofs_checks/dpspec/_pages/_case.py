"""One result, as JUnit and the HTML page show it."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias
from xml.etree.ElementTree import Element

import attrs

from dpspec._files._markup import Child, tag

if TYPE_CHECKING:
    from dpspec._reports.record import BaseReport

CaseOutcome: TypeAlias = Literal["passed", "failure", "error", "skipped"]

# What each verdict counts as in a test, on a page and for the exit status.
OUTCOMES: Mapping[str, CaseOutcome] = {
    "none-found": "passed",
    "violation": "failure",
    "could-not-test": "error",
    "within-claim": "passed",
    "overspent": "failure",
    "uncovered": "failure",
    "could-not-trace": "error",
}


@attrs.frozen(kw_only=True)
class Case:
    """One claim, audit, trace or operation. `status` is the document's word for its outcome.

    A "failure" was shown to be wrong. An "error" could not be tested. An audit or a trace has a
    `section`, which the page shows in place of the `details`, and a row of `figures` by column
    name in the page's `table` for its kind.
    """

    name: str
    outcome: CaseOutcome
    status: str
    message: str
    details: str = ""
    seconds: float = 0.0
    section: Callable[[], list[Child]] | None = None
    table: Literal["Audit", "Trace"] | None = None
    claim: str = ""
    figures: Mapping[str, str] = attrs.field(factory=dict)


def case_of(report: "BaseReport", message: str, **on_the_page: Any) -> Case:
    return Case(
        name=report.name,
        outcome=OUTCOMES[report.verdict],
        status=report.verdict,
        message=message,
        details=str(report),
        seconds=report.seconds,
        claim=str(report.claim),
        **on_the_page,
    )


def facts(rows: Iterable[tuple[str, Child]]) -> Element:
    """Return a list of named facts, without those that are empty."""
    named = ((tag("dt", name), tag("dd", fact)) for name, fact in rows if fact not in (None, ""))
    return tag("dl", *(part for row in named for part in row))


def run_facts(report: "BaseReport", *own: tuple[str, Child]) -> Element:
    """Return what was checked and how, with the report's `own` facts in the middle."""
    versions = ", ".join(f"{name} {version}" for name, version in report.versions.items())
    checked = [("Claim", f"{report.claim} ({report.relation})"), ("Domain", report.domain)]
    seed = None if report.seed is None else str(report.seed)
    origin = {"Seed": seed, "Date": report.date, "Commit": report.commit, "Versions": versions}
    return facts([*checked, *own, *origin.items()])


def legend(keys: Mapping[str, str], *more: Child) -> Element:
    """Return a picture's key, from the words for each class of the style sheet."""
    named = (tag("span", words, class_=f"key {name}") for name, words in keys.items())
    return tag("p", *named, *more, class_="legend")
