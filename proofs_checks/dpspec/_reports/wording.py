"""The phrases that a report's text and its page share."""

import math
from decimal import Decimal

from dpspec._values.record_source import dataset_source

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


def dataset_words(records: list[object]) -> str:
    text = dataset_source(records)
    if len(text) <= _LONGEST_DATASET:
        return text
    return f"{text[:_LONGEST_DATASET]} ... ({len(records):,} in all)"
