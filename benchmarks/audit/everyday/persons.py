"""One person holds several rows, each a pair (person, record)."""

from collections import Counter

from numpy.random import Generator

from benchmarks.audit.everyday.calibration import COLOURS
from benchmarks.audit.everyday.noise import geometric


def rows_for_people(rng: Generator, rows: list[tuple[int, str]], *, mended: bool) -> int:
    """Visits are counted where visitors were meant."""
    return len({person for person, _ in rows} if mended else rows) + geometric(rng, 1)


def unbounded_groups(rng: Generator, rows: list[tuple[int, str]], *, mended: bool) -> list[int]:
    """A person counts once in a group, but may be in any number of groups."""
    counts = Counter(dict(rows).values() if mended else (group for _, group in set(rows)))
    return [counts[group] + geometric(rng, 1) for group in COLOURS]


def cap_off_by_one(rng: Generator, rows: list[tuple[int, str]], *, mended: bool) -> int:
    """Each person is meant to keep three rows, and keeps four."""
    held = Counter(person for person, _ in rows).values()
    return sum(min(count, 3 if mended else 4) for count in held) + geometric(rng, 3)
