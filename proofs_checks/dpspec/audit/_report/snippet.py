"""Python that repeats a violation."""

from .records import dataset_source
from .report import Report, Witness


def repeating_snippet(report: Report, witness: Witness, mechanism: str, *, extract: bool) -> str:
    """Return Python that audits the witness's pair again."""
    claim = report.claim
    stated = {
        "epsilon": claim.epsilon,
        "delta": claim.delta or None,
        "rho": claim.rho,
        "mu": claim.mu,
    }
    keywords = [f"{name}={value!r}" for name, value in stated.items() if value is not None]
    keywords += ["float_bits=False"] * (not witness.event.float_bits)
    keywords += ["batched=True"] * report.batched + ["extract=extract"] * extract
    return "\n".join(
        [
            "from dpspec.audit import assert_private, pairs",
            f"first = {dataset_source(witness.first)}",
            f"second = {dataset_source(witness.second)}",
            f"assert_private({mechanism}, pairs([(first, second)]), {', '.join(keywords)})",
        ]
    )
