"""The sets of values of one feature that are candidates for an event, with their counts."""

import math
from functools import lru_cache

import attrs
import numpy as np
from numpy.typing import NDArray

from dpspec.audit._core.event import Event, Range
from dpspec.audit._core.feature import Feature, Floats, Mask
from dpspec.audit._sampling.table import is_categorical

Counts = NDArray[np.intp]

# Repeated values get cells of their own, up to this many.
_MAX_ATOMS = 200
# A sample is cut into few parts or many, by its size, and its tails at ranks that grow so fast.
_FEW_PARTS, _MANY_PARTS, _LARGE_SAMPLE, _TAIL_STEP_BITS = 16, 40, 4000, 0.8
# What a window pays, in nats, beyond a threshold; a category is as natural an event as one.
_WINDOW_COST, _CATEGORY_DISCOUNT, _NEGATION_COST = 0.7, 2.0, 0.1
# The outside of a narrower window is nearly everything.
_LEAST_NEGATED_WINDOW = 1 / 3
# A line is trusted if it is fitted to so many cells and explains this chi-square.
_MIN_CELLS_FOR_FIT, _MIN_EXPLAINED = 8, 50
_LARGEST = np.finfo(np.float64).max


@lru_cache(maxsize=256)
def _ranks(n: int) -> Counts:
    """Ranks at which to cut a sorted sample: equal parts, and ever finer towards both ends."""
    exponents = np.arange(0, math.log2(max(n / _FEW_PARTS, 1)), _TAIL_STEP_BITS)
    tail = (2.0**exponents).astype(np.intp) - 1
    parts = _FEW_PARTS if n < _LARGE_SAMPLE else _MANY_PARTS
    return np.unique(np.concatenate([tail, n - 1 - tail, np.arange(parts + 1) * (n - 1) // parts]))


def _starts(ordered: Floats) -> Counts:
    """Return where each run of equal values starts."""
    changes = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return np.flatnonzero(changes)


def _cuts(sides: list[Floats]) -> tuple[Floats, Floats]:
    """Return values at which to cut two sorted samples, and the values that they repeat most."""
    sides = [side for side in sides if len(side)]
    quantiles = np.concatenate([side[_ranks(len(side))] for side in sides] or [np.zeros(0)])
    distinct = [1 + np.count_nonzero(side[1:] != side[:-1]) for side in sides]
    if sum(distinct) == sum(map(len, sides)):
        return quantiles, quantiles[:0]
    if max(distinct) <= _MAX_ATOMS and 2 * sum(distinct) < sum(map(len, sides)):
        return quantiles[:0], np.concatenate([side[_starts(side)] for side in sides])
    # By their counts on both sides together: picking by one side's count would bias that count.
    pooled = np.sort(np.concatenate(sides))
    starts = _starts(pooled)
    values, lengths = pooled[starts], np.diff(starts, append=len(pooled))
    repeated = np.flatnonzero(lengths > (3 if 2 * len(pooled) > _LARGE_SAMPLE else 1))
    commonest = repeated[np.argsort(-lengths[repeated], kind="stable")[:_MAX_ATOMS]]
    # Quantiles of the distinct values too, since a few heavy ones may fill every part.
    return np.concatenate([quantiles, values[_ranks(len(values))]]), values[commonest]


@attrs.frozen(eq=False)
class Cells:
    """Disjoint sets of a feature's values on two samples of one size.

    Cell i holds observed values from `lows[i]` to `highs[i]`, and a repeated value has a cell to
    itself. `counts[side]` has one more entry, the last, for outputs where the feature is absent.
    """

    feature: Feature
    lows: Floats
    highs: Floats
    counts: Counts
    n: int
    has_atoms: bool

    @classmethod
    def of(cls, feature: Feature, first: Floats, second: Floats) -> "Cells":
        sides = [np.sort(values) for values in (first, second)]
        sides = [side[: side.searchsorted(np.inf, side="right")] for side in sides]
        cuts, atoms = _cuts(sides)
        # Cutting just below each side's least value sets apart what only the other side reaches.
        below = np.nextafter(np.concatenate([atoms, sides[0][:1], sides[1][:1]]), -np.inf)
        tops = np.unique(np.concatenate([cuts, atoms, below]))
        ends = np.zeros((2, len(tops) + 1), dtype=np.intp)
        ends[:, 1:] = [side.searchsorted(tops, side="right") for side in sides]
        counts = ends[:, 1:] - ends[:, :-1]
        filled = counts.any(axis=0)
        lows, highs = np.full(len(tops), np.inf), np.full(len(tops), -np.inf)
        for side, end, count in zip(sides, ends, counts, strict=True):
            if len(side):
                np.minimum(lows, side.take(end[:-1], mode="clip"), out=lows, where=count > 0)
                np.maximum(highs, side.take(end[1:] - 1), out=highs, where=count > 0)
        absent = len(first) - ends[:, -1:]
        if is_categorical(feature):
            # A range of codes means nothing, and would only stand for values never seen again.
            filled &= lows == highs
        counts = np.concatenate([counts[:, filled], absent], axis=1)
        return cls(feature, lows[filled], highs[filled], counts, len(first), bool(len(atoms)))

    def event(self, members: Counts, *, negated: bool) -> Event:
        """Return the event made of these cells."""
        count = len(self.lows)
        present = np.sort(members[members < count])
        if is_categorical(self.feature):
            ranges = [Range(float(self.lows[i]), float(self.highs[i])) for i in present]
        else:
            runs = np.split(present, np.flatnonzero(np.diff(present) > 1) + 1)
            ranges = [self._range(int(run[0]), int(run[-1])) for run in runs if len(run)]
        return Event(self.feature, tuple(ranges), absent=count in members, negated=negated)

    def _range(self, start: int, stop: int) -> Range:
        low, high = float(self.lows[start]), float(self.highs[stop])
        first, last = start == 0, stop == len(self.lows) - 1
        repeated = low == high and math.isfinite(low) and self.counts[:, start].sum() > 1
        if repeated and not (first and last):
            return Range(low, high)
        return Range(
            None if first else _towards(low, float(self.highs[start - 1])),
            None if last else _towards(high, float(self.lows[stop + 1])),
        )


def _towards(inside: float, outside: float) -> float:
    """Return a short number from `inside` up to, but not at, `outside`, near the middle."""
    if math.isinf(inside):
        return math.copysign(_LARGEST, inside)
    if math.isinf(outside) or (abs(outside - inside) == 1 and inside % 1 == 0):
        return inside
    middle, reach = inside / 2 + outside / 2, abs(outside / 2 - inside / 2)
    small, large = sorted((abs(inside), abs(outside)))
    if (inside > 0) == (outside > 0) and 0 < 10 * small < large:
        # Across orders of magnitude, the middle one leaves both sides room.
        middle = math.copysign(math.sqrt(small) * math.sqrt(large), inside)
        reach = abs(middle) / 2
    for short in (0.0, *(float(f"{middle:.{digits}g}") for digits in range(1, 17))):
        if abs(short - middle) < reach * 0.7:
            return short
    return inside


@lru_cache(maxsize=512)
def cell_runs(count: int, *, ordered: bool, windows: bool) -> tuple[Counts, Counts, Mask, Floats]:
    """Return runs of cells start..stop-1, whether each is negated, and its cost in nats.

    Cell `count` is absence. The cost is what a kind of run pays for being one of many.
    """
    runs = [(count, count + 1, False, 0.0), (0, count, False, 0.0)]
    if ordered:
        runs += [(0, cut, False, 0.0) for cut in range(1, count)]
        runs += [(cut, count, False, 0.0) for cut in range(1, count)]
    else:
        runs[1] = (count, count + 1, True, 0.0)
    if windows or not ordered:
        cost = math.log(count + 1) - (0.0 if ordered else _CATEGORY_DISCOUNT)
        runs += [
            (cell, cell + 1, flip, cost + (_NEGATION_COST if flip else 0))
            for cell in range(count)
            for flip in (False, True)
        ]
    width = 2
    while ordered and windows and width < count - 1:
        for start in range(1, count - width, max(width // 4, 1)):
            cost = _WINDOW_COST + math.log(count / width)
            runs += [(start, start + width, False, cost)]
            if width > _LEAST_NEGATED_WINDOW * count:
                runs.append((start, start + width, True, cost))
        width = max(width * 3 // 2, width + 2)
    starts, stops, negated, costs = map(np.array, zip(*runs, strict=True))
    return starts, stops, negated, costs


def log_linear_fit(cells: Cells) -> Floats | None:
    """Return the counts expected if the log ratio is linear in the feature, if that fits well."""
    one, other = cells.counts[:, :-1] + 0.5
    places = cells.lows / 2 + cells.highs / 2
    weights = 1 / (1 / one + 1 / other)
    if len(places) < _MIN_CELLS_FOR_FIT or not np.isfinite(places).all():
        return None
    logs = np.log(one / other)
    places = places - np.average(places, weights=weights)
    level = np.average(logs, weights=weights)
    slope = np.sum(weights * places * logs) / np.sum(weights * places**2)
    explained = slope**2 * np.sum(weights * places**2)
    misfit = np.sum(weights * (logs - level - slope * places) ** 2)
    if explained < _MIN_EXPLAINED or misfit > len(places) + 3 * math.sqrt(2 * len(places)):
        return None
    shares = np.append(1 / (1 + np.exp(-level - slope * places)), 0.5)
    expected: Floats = np.array([shares, 1 - shares]) * cells.counts.sum(axis=0)
    return expected


def _by_ratio(counts: Counts) -> Counts:
    """Order the cells by a cautious estimate of how much likelier they are on the first side."""
    one, other = counts + 0.5
    error = np.sqrt(1 / one + 1 / other)
    logs = np.log(one / other)
    # The spread of the true log ratios, beyond their noise, says how far to believe each.
    spread = max(float(np.sum((logs / error) ** 2 - 1) / np.sum(error**-2)), 1e-6)
    return np.argsort(-logs * spread / (spread + error**2), kind="stable")


def best_sets(counts: Counts, random: np.random.Generator) -> tuple[Counts, Counts]:
    """Return an order of the cells, and unbiased counts for each of its prefixes.

    Counts from the outputs that chose the order would be biased. So they are split in two at
    random, and each half is counted under the order that the other half gives.
    """
    half = random.binomial(counts, 0.5)
    rest = counts - half
    crossed = half[:, _by_ratio(rest)] + rest[:, _by_ratio(half)]
    return _by_ratio(counts), np.cumsum(crossed, axis=1)
