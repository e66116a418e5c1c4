"""What `sfat`, `curve`, `family` and `certificate` print: trees, and tables of bounds."""

from collections.abc import Sequence
from pathlib import Path

from dpspec._certificates import SavedCertificate, short_number, tree_lines, tree_svg
from dpspec._files import write_atomically
from dpspec.definitions._numbers import Exact

from ._terminal import say


def show_tree(saved: SavedCertificate, *, as_text: bool, svg: Path | None) -> None:
    """Print the tree, write it as SVG, or both."""
    if as_text:
        for line in tree_lines(saved):
            say(line)
    if svg:
        write_atomically(svg, tree_svg(saved))


def between(lower: Exact, upper: Exact) -> str:
    """Return one number, or the two that enclose it."""
    ends = [lower] if lower == upper else [lower, upper]
    return " to ".join(map(short_number, ends))


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print the rows in aligned columns."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        say("   ".join(map(str.ljust, row, widths)).rstrip())
