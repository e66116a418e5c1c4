"""Two releases from a survey, each claiming epsilon = 1. Only the standard library is needed."""

import random
from collections import Counter
from typing import Any

REGIONS = ["north", "south", "east", "west"]


def _noise() -> int:
    """An integer z with probability proportional to exp(-|z|)."""
    return int(random.expovariate(1)) - int(random.expovariate(1))


def smokers(rows: list[dict[str, Any]]) -> int:
    """Correct: one row moves the count by at most 1."""
    return sum(1 for row in rows if row["smokes"]) + _noise()


def smokers_by_region(rows: list[dict[str, Any]]) -> dict[str, int]:
    """Faulty: every count is noisy, but a region is listed only if somebody there smokes."""
    counts = Counter(row["region"] for row in rows if row["smokes"])
    return {region: counts[region] + _noise() for region in REGIONS if region in counts}
