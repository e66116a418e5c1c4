"""A table of measurements with the targets that they are held to."""

import math
from collections.abc import Sequence

import attrs

from benchmarks.tables import print_table

ONE_THREAD = {
    f"{pool}_THREADS": "1"
    for pool in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "RAYON_NUM", "POLARS_MAX")
}


def seed_range(text: str) -> list[int]:
    """Read "3" as the seeds 0, 1, 2 and "5-7" as 5, 6, 7."""
    first, dash, last = text.partition("-")
    return list(range(int(first), int(last) + 1) if dash else range(int(first)))


@attrs.frozen
class Criterion:
    what: str
    measured: float
    at_least: float = attrs.field(default=-math.inf, kw_only=True)
    at_most: float = attrs.field(default=math.inf, kw_only=True)

    @property
    def met(self) -> bool:
        return self.at_least <= self.measured <= self.at_most

    def __str__(self) -> str:
        bounded_below = self.at_most == math.inf
        target = f"at least {self.at_least:g}" if bounded_below else f"at most {self.at_most:g}"
        return f"{self.what}: {self.measured:.4g} ({target}: {'met' if self.met else 'MISSED'})"


@attrs.frozen
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    criteria: Sequence[Criterion]

    def show(self) -> bool:
        """Print the table as Markdown, and return whether it meets every criterion."""
        print(f"## {self.title}\n")
        print_table(list(self.columns), self.rows)
        print("", *(f"- {criterion}" for criterion in self.criteria), "", sep="\n", flush=True)
        return all(criterion.met for criterion in self.criteria)
