"""The part of a benchmark that the command line asked for."""

import sys
from collections.abc import Sequence
from fnmatch import fnmatch

import attrs

from benchmarks.audit.subject import Subject


@attrs.frozen
class Selection:
    """Patterns for rows, seeds and a budget of draws; each table has its own where one is empty."""

    rows: Sequence[str] = ()
    seeds: Sequence[int] = ()
    draws: int | None = None

    def among(self, subjects: Sequence[Subject]) -> list[Subject]:
        patterns = [pattern.lower() for pattern in self.rows or ["*"]]
        return [s for s in subjects if any(fnmatch(s.name.lower(), p) for p in patterns)]

    def seeds_or(self, count: int) -> list[int]:
        return list(self.seeds or range(count))

    def log(self, row: Sequence[str]) -> None:
        """Show a finished row at once, since a whole table takes minutes."""
        print("  ".join(row), file=sys.stderr, flush=True)
