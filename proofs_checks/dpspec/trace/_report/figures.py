"""Figures in words, with as many digits as it takes for an excess to show."""

import math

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
    least, most = figure(min(values)), figure(max(values))
    return most if least == most else f"{least} to {most}"


def against(value: float, limit: float, *, exceeds: bool) -> str:
    """Return `value` so that it reads as above `limit` if it `exceeds` it, and else does not."""
    if not math.isfinite(value):
        return figure(value)
    printed = float(f"{limit:.{_CLAIM_DIGITS}g}")
    for digits in range(_USUAL_DIGITS, (_ALL_DIGITS if exceeds else _CLAIM_DIGITS) + 1):
        text = f"{value:.{digits}g}"
        if (float(text) > max(limit, printed)) if exceeds else (float(text) <= printed):
            return text
    return repr(float(value)) if exceeds else figure(value)


def share_words(loss: float, allowed: float, *, overspent: bool) -> str:
    """Return a loss as a percentage of what is allowed, or nothing if that has no meaning."""
    if not (allowed > 0 and math.isfinite(share := 100 * loss / allowed)):
        return ""
    if overspent and 100 < share < 101:
        return f"{against(share, 100, exceeds=True)}%"
    return "<1%" if 0 < share < 1 else f"{share:,.0f}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
