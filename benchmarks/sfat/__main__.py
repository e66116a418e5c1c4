"""python -m benchmarks.sfat [baseline] [larger] [budget]. Exits 1 if a value differs."""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import click

from benchmarks.tables import print_row, print_table
from dpspec.dimension import Dimension, sfat

from . import baseline, budget
from .classes import LARGER

T = TypeVar("T")

_SECONDS_PER_CLASS = 60


def _timed(run: Callable[[], T]) -> tuple[T, float]:
    start = time.process_time()
    return run(), time.process_time() - start


def _solve_and_certify(rows: baseline.Rows) -> Dimension:
    found = sfat(rows, 2)
    if found.certificate is None or found.certificate.depth != found.upper:
        sys.exit("The certificate does not reach the upper bound.")
    return found


def _against_the_baseline() -> None:
    print_table(["class", "sfat", "baseline, s", "solver, s", "times faster"])
    ratios = []
    for name, build in baseline.CLASSES.items():
        rows = build()
        expected, slow = _timed(partial(baseline.sfat, rows))
        found, fast = _timed(partial(_solve_and_certify, rows))
        if found.lower != expected:
            sys.exit(f"On {name} the baseline gives {expected} and the solver {found.lower}.")
        ratios.append(slow / fast)
        print_row([name, expected, f"{slow:.1f}", f"{fast:.3f}", f"{slow / fast:.0f}"])
    print_row(["geometric mean", "", "", "", f"{statistics.geometric_mean(ratios):.0f}"])


def _larger() -> None:
    print_table(["class", "sfat", "seconds"])
    for name, build in LARGER.items():
        found, seconds = _timed(partial(sfat, build(), 2, max_seconds=_SECONDS_PER_CLASS))
        bounds = found.lower if found.lower == found.upper else f"{found.lower} to {found.upper}"
        print_row([name, bounds, f"{seconds:.2f}"])


def _under_a_budget() -> None:
    header = ["values", "file, MB", "sfat", "wall, s", "CPU, s", "peak memory, MB"]
    print_table(header, budget.rows())


_TABLES = {"baseline": _against_the_baseline, "larger": _larger, "budget": _under_a_budget}


@click.command()
@click.argument("tables", nargs=-1, type=click.Choice(list(_TABLES)))
def main(tables: tuple[str, ...]) -> None:
    """Print the tables of docs/benchmarks/sfat.md: those named, or all."""
    for name in tables or _TABLES:
        _TABLES[name]()
        print()


if __name__ == "__main__":
    main()
