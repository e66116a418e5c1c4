"""The numbers and phrases that the reports' text and pages share."""

import math
from decimal import Decimal

from .record import BaseReport

_USUAL_DIGITS = 4
# A claim is printed with this many.
_CLAIM_DIGITS = 6
_ALL_DIGITS = 17


def figure(value: float) -> str:
    """Return a number to four digits, and a whole number below a million in full."""
    if math.isinf(value):
        return "infinite" if value > 0 else "-infinite"
    text = f"{value:.{_USUAL_DIGITS}g}"
    return f"{value:,.0f}" if "e+" in text and abs(value) < 10**_CLAIM_DIGITS else text


def span(values: list[float]) -> str:
    """Such as "1 to 3", or one number if all the values print alike."""
    least, most = figure(min(values)), figure(max(values))
    return most if least == most else f"{least} to {most}"


def compared_with(value: float, limit: float, *, exceeds: bool) -> str:
    """Return `value` with enough digits to show whether it `exceeds` the `limit`."""
    if not math.isfinite(value):
        return figure(value)
    printed = float(f"{limit:.{_CLAIM_DIGITS}g}")
    for digits in range(_USUAL_DIGITS, (_ALL_DIGITS if exceeds else _CLAIM_DIGITS) + 1):
        text = f"{value:.{digits}g}"
        if (float(text) > max(limit, printed)) if exceeds else (float(text) <= printed):
            return text
    return repr(float(value)) if exceeds else figure(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def shortened(text: str, most: int, ending: str = "...") -> str:
    return text if len(text) <= most else text[: most - len(ending)] + ending


def percent(confidence: float) -> str:
    return f"{(Decimal(repr(confidence)) * 100).normalize():f}%"


def bound_words(bound: float) -> str:
    """Return a lower bound to four digits, rounded down so that it stays one."""
    if bound <= 0:
        return "0"
    scale = 10.0 ** (3 - math.floor(math.log10(bound)))
    return f"{math.floor(bound * scale) / scale:.4g}"


def at_delta(delta: float) -> str:
    return f" at delta = {delta:.3g}" if delta else ""


def lower_bound_words(bound: float, allowed: float, delta: float) -> str:
    """Such as "1.2 at delta = 1e-06". It has all its digits if fewer would hide a violation."""
    digits = bound_words(bound)
    return (repr(float(bound)) if float(digits) <= allowed < bound else digits) + at_delta(delta)


def opening_lines(report: BaseReport) -> list[str]:
    """Return the verdict, the claim, and why the mechanism could not be checked."""
    cause = [f"  {line}" for line in (report.cause or "").splitlines()]
    claim = f"  claim:  {report.claim} ({report.relation})"
    return [f"{report.name}: {report.verdict}", claim, *cause]


def labelled(label: str, sentences: tuple[str, ...]) -> list[str]:
    return [f"  {label}: {sentence}" for sentence in sentences]


def first_line(text: str | None) -> str:
    return (text or "").partition("\n")[0]


def tried_words(report: BaseReport, runs: int, noun: str) -> str:
    """Such as "150 pairs of length up to 60, with 310 calls in 2.0 s"."""
    pairs = f"{counted(report.pairs, 'pair')} of length up to {report.largest:,}"
    stopped = ", until it was interrupted" * report.interrupted
    return f"{pairs}, with {counted(runs, noun)} in {report.seconds:.1f} s{stopped}"
