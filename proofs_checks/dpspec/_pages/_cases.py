"""A document of any kind as a list of cases that passed or did not."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from ._case import Case, CaseOutcome

Document: TypeAlias = Mapping[str, Any]


def cases(document: Document) -> list[Case]:
    """Return the cases of a document, in its order."""
    if document["kind"] == "verify":
        return [_claim(claim) for claim in document["claims"]]
    if document["kind"] == "conform":
        return list(_conformance(document))
    found: list[Case] = []
    # Each checker is slow to import, so it is loaded only for its own reports.
    if document.get("audits"):
        from ._audit_section import audit_case

        found += map(audit_case, document["audits"])
    if document.get("traces"):
        from ._trace_section import trace_case

        found += map(trace_case, document["traces"])
    return found


def origin(document: Document) -> tuple[str | None, list[str]]:
    """Return when the run ended and the commits that it tested. Early documents tell neither."""
    parts = [*document.get("audits", []), *document.get("traces", []), document]
    date = max((part["date"] for part in parts if part.get("date")), default=None)
    return date, list(dict.fromkeys(part["commit"] for part in parts if part.get("commit")))


def _lines(*labelled: tuple[str, str | None]) -> str:
    return "\n".join(f"{label}: {text}" for label, text in labelled if text)


def _claim(claim: Document) -> Case:
    status, expected = claim["status"], claim["expected"]
    outcome: CaseOutcome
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
    details = _lines(
        ("Cases", counts if failure else None),
        ("Law test", (operation.get("law") or {}).get("summary")),
        *((key.capitalize(), failure.get(key)) for key in ("vector", "request", "expected", "got")),
        *(("Look for", mistake) for mistake in operation["mistakes"]),
        ("The port's stderr", failure.get("stderr")),
    )
    return Case(
        name=operation["name"],
        outcome="failure" if operation["status"] == "failed" else operation["status"],
        status=operation["status"],
        message=failure.get("message") or operation["reason"] or f"{counts}.",
        details=details,
        seconds=operation["seconds"],
    )
