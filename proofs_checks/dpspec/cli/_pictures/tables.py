"""Plain tables of bounds."""

from collections.abc import Sequence

from dpspec.definitions._numbers import Exact

from .._terminal import say
from .labels import short_number


def between(lower: Exact, upper: Exact) -> str:
    """Return one number, or the two that enclose it."""
    ends = [lower] if lower == upper else [lower, upper]
    return " to ".join(map(short_number, ends))


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print the rows in aligned columns."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        say("   ".join(map(str.ljust, row, widths)).rstrip())
