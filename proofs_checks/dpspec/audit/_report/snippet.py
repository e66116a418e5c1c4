"""Python that repeats a violation."""

from dpspec._claim.claim import PrivacyClaim
from dpspec._values.frames import frame_source
from dpspec._values.record_source import SourceWriter

from .report import Report, Witness


def repeating_snippet(report: Report, witness: Witness, mechanism: str, *, extract: bool) -> str:
    """Return Python that audits the witness's pair again, and says what must be filled in."""
    claim, remarks = report.claim, []
    if claim.curve or claim.renyi:
        claim = PrivacyClaim(witness.epsilon, witness.delta)
        remarks.append("# Of the claimed curve, this is the point that was refuted.")
    stated = {
        "epsilon": claim.epsilon,
        "delta": claim.delta or None,
        "rho": claim.rho,
        "mu": claim.mu,
    }
    keywords = [f"{name}={value!r}" for name, value in stated.items() if value is not None]
    writer = SourceWriter()
    first, second = (
        writer.dataset(rows) if witness.frame is None else frame_source(witness.frame, rows, writer)
        for rows in (witness.first, witness.second)
    )
    blanks = []
    if mechanism == "mechanism":
        blanks.append("set `mechanism` to the function, lambda or object that was audited")
    if not witness.event.float_bits:
        keywords.append("float_bits=False")
    if report.batched:
        keywords.append("batched=True")
    if extract:
        keywords.append("extract=extract")
        blanks.append("set `extract` to the function that was passed as extract")
    return "\n".join(
        [
            *sorted(writer.imports),
            "from dpspec.audit import assert_private, pairs",
            *(f"# Fill in: {blank}." for blank in [*blanks, *sorted(writer.blanks)]),
            *remarks,
            f"first = {first}",
            f"second = {second}",
            f"assert_private({mechanism}, pairs([(first, second)]), {', '.join(keywords)})",
        ]
    )
