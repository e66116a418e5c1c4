"""A document of any kind as a list of cases that passed or did not."""

import shlex
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs

from ._verdicts import OUTCOMES, Outcome

if TYPE_CHECKING:
    from dpspec.audit import Report
    from dpspec.trace._report.report import Report as TraceReport

Document: TypeAlias = Mapping[str, Any]


@attrs.frozen(kw_only=True)
class Case:
    """One claim, audit, trace or operation. `status` is the document's word for its outcome.

    A "failure" was shown to be wrong. An "error" could not be tested.
    """

    name: str
    outcome: Outcome
    status: str
    message: str
    details: str = ""
    seconds: float = 0.0


def cases(document: Document) -> list[Case]:
    """Return the cases of a document, in its order."""
    if document["kind"] == "verify":
        return [_claim(claim) for claim in document["claims"]]
    if document["kind"] == "conform":
        return list(_conformance(document))
    return [*map(_audit, audit_reports(document)), *map(_trace, trace_reports(document))]


def audit_reports(document: Document) -> "list[Report]":
    """Return the audits in a document."""
    if not document.get("audits"):
        return []
    from dpspec.audit import Report

    return [Report.from_json(body) for body in document["audits"]]


def trace_reports(document: Document) -> "list[TraceReport]":
    """Return the traces in a document. That of a pytest run may have audits too."""
    if not document.get("traces"):
        return []
    from dpspec.trace._report.report import Report

    return [Report.from_json(body) for body in document["traces"]]


def origin(document: Document) -> tuple[str | None, list[str]]:
    """Return when the run ended and the commits that it tested. Early documents tell neither."""
    parts = [*document.get("audits", []), *document.get("traces", []), document]
    date = max((part["date"] for part in parts if part.get("date")), default=None)
    return date, list(dict.fromkeys(part["commit"] for part in parts if part.get("commit")))


def _lines(*labelled: tuple[str, str | None]) -> str:
    return "\n".join(f"{label}: {text}" for label, text in labelled if text)


def _claim(claim: Document) -> Case:
    status, expected = claim["status"], claim["expected"]
    outcome: Outcome
    if status != expected:
        outcome = "error" if status == "open" else "failure"
        message = f"The ledger expects '{expected}', and the check gave '{status}'."
    elif status in ("cited", "open"):
        outcome, message = "skipped", f"Not checked. {claim['note']}"
    elif status == "refuted":
        outcome, message = "passed", "Refuted by a counterexample, as the ledger expects."
    else:
        outcome = "passed"
        message = f"Tested on {claim['cases']:,} cases, {claim['nontrivial']:,} non-trivial."
    if proved := claim.get("proved"):
        what = "The counterexample is proved" if status == "refuted" else "Proved"
        message = f"{message if claim['cases'] else 'Not tested.'} {what} in Lean."
    details = _lines(
        ("Statement", claim["statement"]),
        ("Source", claim["source"]),
        ("Lean theorem" if proved else "Names the theorem", claim.get("proof")),
        ("Caveat", claim.get("caveat")),
        *((f"Non-trivial cases, {tag}", f"{count:,}") for tag, count in claim["tags"].items()),
        ("Counterexample", claim["counterexample"]),
        ("Note", claim["note"] if outcome != "skipped" else None),
        ("Repeat", claim["repeat"]),
    )
    return Case(
        name=claim["id"],
        outcome=outcome,
        status=status,
        message=message,
        details=details,
        seconds=claim["seconds"],
    )


def _audit(report: "Report") -> Case:
    from dpspec._reports.wording import bound_words

    if witness := report.witness:
        at_delta = f" at delta = {witness.delta:.3g}" if witness.delta else ""
        message = (
            f"Claimed {report.claim}, but epsilon is at least "
            f"{bound_words(witness.epsilon_lower)}{at_delta}."
        )
    elif report.verdict == "none-found":
        message = f"No violation of {report.claim} showed in {report.draws:,} draws."
    else:
        message = (report.cause or "").partition("\n")[0]
    return _case(report, message)


def _trace(report: "TraceReport") -> Case:
    from dpspec.trace._report.figures import counted
    from dpspec.trace._report.words import gist

    if report.verdict == "within-claim":
        measured = f"Measured {gist(report)}. Tried {counted(report.pairs, 'pair')}."
        warnings = _lines(*(("Warning", warning) for warning in report.warnings))
        return _case(report, f"Claimed {report.claim}. {measured}\n{warnings}".strip())
    if report.verdict == "overspent":
        return _case(report, f"Claimed {report.claim}. Measured {gist(report)}.")
    return _case(report, gist(report))


def _case(report: "Report | TraceReport", message: str) -> Case:
    return Case(
        name=report.name,
        outcome=OUTCOMES[report.verdict],
        status=report.verdict,
        message=message,
        details=str(report),
        seconds=report.seconds,
    )


def _conformance(document: Document) -> Iterator[Case]:
    if document["verdict"] == "could-not-test":
        cause = document["cause"] or ""
        yield Case(
            name=shlex.join(document["command"]),
            outcome="error",
            status="could-not-test",
            message=cause.partition("\n")[0],
            details=cause,
        )
    yield from map(_operation, document["operations"])


def _operation(operation: Document) -> Case:
    failure = operation["failure"] or {}
    counts = ", ".join(
        f"{operation[key]:,} {key}" for key in ("passed", "failed", "skipped") if operation[key]
    )
    outcomes: dict[str, Outcome] = {"passed": "passed", "failed": "failure", "skipped": "skipped"}
    details = _lines(
        ("Cases", counts if failure else None),
        ("Law test", (operation.get("law") or {}).get("summary")),
        *((key.capitalize(), failure.get(key)) for key in ("vector", "request", "expected", "got")),
        *(("Look for", mistake) for mistake in operation["mistakes"]),
        ("The port's stderr", failure.get("stderr")),
    )
    return Case(
        name=operation["name"],
        outcome=outcomes[operation["status"]],
        status=operation["status"],
        message=failure.get("message") or operation["reason"] or f"{counts}.",
        details=details,
        seconds=operation["seconds"],
    )
