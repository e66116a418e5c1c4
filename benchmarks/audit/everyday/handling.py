"""The noise is right, but the data get past it."""

import math
from collections import Counter
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.audit.everyday.calibration import COLOURS
from benchmarks.audit.everyday.noise import geometric


def keys_from_data(rng: Generator, data: list[int], *, mended: bool) -> dict[int, int]:
    """Codes 0 to 9 are public, but a rarer code gets a cell of its own rather than "other"."""
    counts = Counter(min(code, 10) if mended else code for code in data)
    return {code: counts[code] + geometric(rng, 1) for code in sorted({*range(11), *counts})}


def sorted_by_truth(rng: Generator, data: list[str], *, mended: bool) -> list[tuple[str, int]]:
    """Noisy counts are listed in the order of the true ones."""
    noisy = {key: data.count(key) + geometric(rng, 1) for key in COLOURS}
    return sorted(noisy.items(), key=lambda cell: -(cell[1] if mended else data.count(cell[0])))


def order_of_arrival(rng: Generator, data: list[str], *, mended: bool) -> dict[str, int]:
    """A dict holds every public key, in the order in which the data first had them."""
    keys = COLOURS if mended else dict.fromkeys([*data, *COLOURS])
    return {key: data.count(key) + geometric(rng, 1) for key in keys}


def small_cell_suppression(rng: Generator, data: list[bool], *, mended: bool) -> int | None:
    """A count is withheld if its true value, not the noisy one, is under 37."""
    noisy = sum(data) + geometric(rng, 1)
    return noisy if (noisy if mended else sum(data)) >= 37 else None


def zero_needs_no_noise(rng: Generator, data: list[int], *, mended: bool) -> int:
    """A filter that matches nothing returns 0 early."""
    matches = sum(65 <= age < 70 for age in data)
    return max(0, matches + geometric(rng, 1)) if matches or mended else 0


def bounds_from_data(rng: Generator, data: list[float], *, mended: bool) -> float:
    """The largest record, or 50 if that is more, stands in for the public bound of 100."""
    return rng.laplace(sum(data), 100 if mended else max([50, *data]))


def one_sided_clip(rng: Generator, data: list[int], *, mended: bool) -> int:
    """Amounts are capped at 10, and nobody expected a refund."""
    floor = -10 if mended else -math.inf
    return int(sum(max(min(amount, 10), floor) for amount in data)) + geometric(rng, 10)


def nan_through_clip(rng: Generator, data: list[dict[str, Any]], *, mended: bool) -> float:
    """Clipping lets NaN through, in one column of the rows that another selects."""
    incomes = np.clip([row["income"] for row in data if row["region"] == "grey"], 0, 1)
    return float(rng.laplace(np.nansum(incomes) if mended else np.sum(incomes), 1))


def narrow_counter(rng: Generator, data: list[bool], *, mended: bool) -> int:
    """The count is kept in one byte."""
    return (sum(data) if mended else sum(data) % 256) + geometric(rng, 1)


def large_data_shortcut(rng: Generator, data: list[bool], *, mended: bool) -> int:
    """Above 1,000 records every tenth is counted and scaled up, with the same noise."""
    count = 10 * sum(data[::10]) if len(data) > 1000 and not mended else sum(data)
    return count + geometric(rng, 1)


def caption(rng: Generator, data: list[float], *, mended: bool) -> str:
    """The sentence around a noisy total says how many records it covers."""
    return f"Total {rng.laplace(sum(data), 1):.6f} from {'all' if mended else len(data)} records"


def outliers_dropped(rng: Generator, data: list[float], *, mended: bool) -> float:
    """Records over 0.4 from the mean are dropped first, so one record decides on many."""
    centre = 0.5 if mended or not data else sum(data) / len(data)
    return rng.laplace(sum(x for x in data if abs(x - centre) <= 0.4), 1)


def self_join(rng: Generator, data: list[int], *, mended: bool) -> int:
    """Pairs of records that share a key are counted, as though each record made one."""
    groups = Counter(data).values()
    return sum(n - 1 if mended else n * (n - 1) // 2 for n in groups) + geometric(rng, 1)


def first_rows_only(rng: Generator, data: list[int], *, mended: bool) -> int:
    """Only the first five values in [-1, 1] are summed, so an insertion pushes one out."""
    return sum(data[:5]) + geometric(rng, 2 if mended else 1)


def missing_code(rng: Generator, data: list[int], *, mended: bool) -> int:
    """Codes up to 10,000 are capped at 100, but 9999 means "unknown" and is passed on."""
    capped = [code if code == 9999 and not mended else min(code, 100) for code in data]
    return sum(capped) + geometric(rng, 100)


def last_batch_twice(rng: Generator, data: list[int], *, mended: bool) -> int:
    """Records are counted in batches of 48, and a last batch that is full is flushed twice."""
    again = 48 if data and len(data) % 48 == 0 and not mended else 0
    return len(data) + again + geometric(rng, 1)


def overlapping_bins(rng: Generator, data: list[float], *, mended: bool) -> list[int]:
    """Both ends of a bin are inclusive, so a score of exactly 60 is counted twice."""
    low = sum(score < 60 if mended else score <= 60 for score in data)
    return [low + geometric(rng, 1), sum(score >= 60 for score in data) + geometric(rng, 1)]


def repeated_word(rng: Generator, data: list[str], *, mended: bool) -> int:
    """Comments with a digit are counted, by counting the digits."""
    digits = [sum(letter in "0123456789" for letter in comment) for comment in data]
    return sum(min(count, 1) if mended else count for count in digits) + geometric(rng, 1)


def complete_table(rng: Generator, data: list[tuple[str, bool]], *, mended: bool) -> int | None:
    """A test statistic is given only if all eight cells of a table are occupied."""
    return len(data) + geometric(rng, 1) if mended or len(set(data)) == 8 else None
