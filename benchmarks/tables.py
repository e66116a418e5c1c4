"""Markdown tables, as the docs hold them."""

from collections.abc import Iterable


def print_row(cells: Iterable[object]) -> None:
    """Print one row at once, so that a long benchmark shows its results as they come."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_table(header: list[str], rows: Iterable[Iterable[object]] = ()) -> None:
    """Print a header and its rows."""
    print_row(header)
    print("|" + "---|" * len(header))
    for row in rows:
        print_row(row)
