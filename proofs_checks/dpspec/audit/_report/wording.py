"""A report in words."""

import math
from decimal import Decimal

from dpspec._files import printable

from .records import dataset_source
from .report import Report, Witness

_LONGEST_DATASET = 600

FLOAT_BITS_ADVICE = (
    "This leak is in the low bits of a float: which floats can come out depends on the input. "
    "It is real, and nearly all textbook noise has it, numpy's too. To mend it, use a sampler "
    "made for privacy, or integer noise. To audit the mechanism as if on real numbers, pass "
    "float_bits=False."
)


def percent(confidence: float) -> str:
    return f"{(Decimal(repr(confidence)) * 100).normalize():f}%"


def bound_words(bound: float) -> str:
    """Return a lower bound to four digits, rounded down so that it stays one."""
    if bound <= 0:
        return "0"
    scale = 10.0 ** (3 - math.floor(math.log10(bound)))
    return f"{math.floor(bound * scale) / scale:.4g}"


def _dataset_words(records: list[object]) -> str:
    text = dataset_source(records)
    if len(text) <= _LONGEST_DATASET:
        return text
    return f"{text[:_LONGEST_DATASET]} ... ({len(records):,} in all)"


def witness_lines(witness: Witness, confidence: float) -> list[str]:
    at_delta = f" at delta = {witness.delta:.3g}" * (witness.delta > 0)
    return [
        f"  first:  {_dataset_words(witness.first)}",
        f"  second: {_dataset_words(witness.second)}",
        f"  event:  {witness.event}",
        f"  It happened {witness.first_hits:,} times on the first and {witness.second_hits:,} on "
        f"the second, in {witness.draws:,} fresh draws on each.",
        f"  So epsilon >= {bound_words(witness.epsilon_lower)}{at_delta} with "
        f"{percent(confidence)} confidence, where the claim allows {witness.epsilon:.4g}.",
    ]


def report_words(report: Report) -> str:
    lines = [f"{report.name}: {report.verdict}", f"  claim:  {report.claim} ({report.relation})"]
    if report.witness is not None:
        lines += witness_lines(report.witness, report.confidence)
        lines += [f"  {FLOAT_BITS_ADVICE}"] * report.witness.event.float_bits
    elif report.cause is not None:
        lines += [f"  {line}" for line in report.cause.splitlines()]
    if report.closest is not None:
        lines += ["  No test refuted the claim, which does not prove it. The closest:"]
        lines += witness_lines(report.closest, report.confidence)
    lines += [f"  {report.detectable}"] * (report.detectable is not None)
    lines.append(
        f"  Tried {report.pairs:,} pair{'s' * (report.pairs != 1)} of length up to "
        f"{report.largest:,}, with {report.draws:,} draws in {report.seconds:.1f} s."
    )
    lines += [f"  note: {note}" for note in report.notes]
    lines += [f"  warning: {warning}" for warning in report.warnings]
    return "\n".join(map(printable, lines))
