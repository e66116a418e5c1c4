"""Counting many events in two samples, feature by feature."""

import math
from collections.abc import Iterator

import attrs
import numpy as np

from dpspec._blas import one_thread
from dpspec.audit._core.event import Event, Range
from dpspec.audit._core.feature import Feature, Floats, column
from dpspec.audit._sampling.table import OutputTable, aligned, is_categorical

from .cells import Cells, Counts, best_sets, cell_runs, log_linear_fit
from .choice import (
    WEAK_EVIDENCE,
    BestEvents,
    EventFamily,
    Objective,
    ScoredEvent,
    best_of,
    no_bound_margin,
)
from .features import FeatureSet, features_of, rounded, rounding_tolerance
from .scores import additive_score, linear_score, pooled_score

_MIN_DRAWS_FOR_SCORES = 128
# Every set of so few cells is a run of them, or the rest of one.
_MAX_CELLS_WITHOUT_SETS = 3
# The nats that each kind of event pays beyond a threshold on one part, for being less likely.
_SUMMARY_COST, _OUTSIDE_COST, _SET_COST, _SCORE_COST = 0.5, 0.7, 1.0, 1.0


def scan(
    first: OutputTable,
    second: OutputTable,
    objective: Objective,
    random: np.random.Generator,
    *,
    float_bits: bool,
) -> tuple[BestEvents, BestEvents | None]:
    """Return the best events on real numbers, and on float bits, for samples of one size."""
    first, second = aligned([first, second])
    with np.errstate(all="ignore"), one_thread():
        features = features_of(first, second)
        known = [{part: part.values(t) for part in features.parts} for t in (first, second)]

        def families(chosen: list[Feature], cost: float) -> Iterator[EventFamily]:
            for feature in chosen:
                values = feature.values(first, known[0]), feature.values(second, known[1])
                yield from _families(Cells.of(feature, *values), cost, random)

        if not (parts := features.parts):
            return _events_of_constant_output(first, objective), None
        choice_cost = math.log(len(parts) + len(features.summaries))
        plain = [
            *families(parts, choice_cost),
            *families(features.summaries, choice_cost + _SUMMARY_COST),
        ]
        plain += _scored(features, (first, second), known)
        bits = [*families(features.bits, math.log(len(features.bits) + 1))] if float_bits else []
        best = best_of(plain, objective) or _events_of_constant_output(first, objective)
        return best, best_of(bits, objective, float_bits=True) if bits else None


def _events_of_constant_output(table: OutputTable, objective: Objective) -> BestEvents:
    """If no output differed from the others, return the event that one does, for a rare leak."""
    event = Event(column(table.names[0]), (), absent=bool(table.values[0, 0] == table.values[0, 0]))
    if len(finite := np.flatnonzero(np.isfinite(table.values[:, 0]))):
        name, value = table.names[finite[0]], table.values[finite[0], :1]
        feature = rounded(column(name), rounding_tolerance(value, table.precision))
        usual = float(feature.values(table.rows(0, 1))[0])
        event = Event(feature, (Range(usual, usual),), negated=True)
    margin = no_bound_margin(objective.claim)
    scored = ScoredEvent(event, False, 0, 0, len(table), 2 * WEAK_EVIDENCE, margin, 0.0, -math.inf)
    return BestEvents(scored, scored, 1, varies=False)


def _families(
    cells: Cells, cost: float, random: np.random.Generator | None
) -> Iterator[EventFamily]:
    count = len(cells.lows)
    ordered = not is_categorical(cells.feature)
    starts, stops, negated, costs = cell_runs(count, ordered=ordered, windows=random is not None)
    totals = np.zeros((2, count + 2), dtype=np.intp)
    np.cumsum(cells.counts, axis=1, out=totals[:, 1:])
    inside = totals[:, stops] - totals[:, starts]
    counts = np.where(negated, cells.n - inside, inside)
    yield EventFamily(cells, counts, costs + cost, runs=(starts, stops, negated))
    if random is not None:
        if ordered:
            yield from _outside_families(cells, totals, cost)
        if cells.has_atoms and count > _MAX_CELLS_WITHOUT_SETS:
            yield from _set_families(cells, cost, random)


def _outside_families(cells: Cells, totals: Counts, cost: float) -> Iterator[EventFamily]:
    """Outside all that one input gave, as when the other's noise is far wider."""
    for side in cells.counts:
        filled = np.flatnonzero(side[:-1])
        if len(filled) and filled[0] > 0 and filled[-1] < len(cells.lows) - 1:
            start, stop = filled[:1], filled[-1:] + 1
            outside = cells.n - (totals[:, stop] - totals[:, start])
            costs = np.array([cost + _OUTSIDE_COST])
            yield EventFamily(cells, outside, costs, (start, stop, start > 0))


def _set_families(cells: Cells, cost: float, random: np.random.Generator) -> Iterator[EventFamily]:
    """Any set of repeated values, taken in the order of their likelihood ratios."""
    order, crossed = best_sets(cells.counts, random)
    costs = np.full(len(cells.lows), cost + _SET_COST)
    yield EventFamily(cells, crossed[:, :-1], costs, order=order)
    yield EventFamily(cells, crossed[:, -1:] - crossed[:, -2::-1], costs, order=order[::-1])


def _scored(
    features: FeatureSet,
    tables: tuple[OutputTable, OutputTable],
    known: list[dict[Feature, Floats]],
) -> Iterator[EventFamily]:
    """Fit scores on the first half of the outputs, and count their thresholds on the second."""
    n = len(tables[0])
    if len(features.parts) < 2 or n < _MIN_DRAWS_FOR_SCORES:
        return
    half = n // 2
    early = [[values[:half] for values in side.values()] for side in known]
    scores = [additive_score(list(known[0]), *early)]
    if len(features.numeric) > 1:
        one, other = (table.rows(0, half) for table in tables)
        linear = linear_score(features.numeric, one, other)
        scores.append(linear and rounded(linear, features.tolerance * 16))
        scores.append(pooled_score(features.numeric, one, other, features.tolerance * 16))
    for score in filter(None, scores):
        first, second = (
            score.values(table.rows(half, n), {f: values[half:] for f, values in side.items()})
            for table, side in zip(tables, known, strict=True)
        )
        [family] = _families(Cells.of(score, first, second), _SCORE_COST, None)
        expected = log_linear_fit(family.cells) if score is scores[0] else None
        if expected is not None and family.runs is not None:
            totals = np.concatenate([np.zeros((2, 1)), np.cumsum(expected, axis=1)], axis=1)
            inside = totals[:, family.runs[1]] - totals[:, family.runs[0]]
            family = attrs.evolve(family, modelled=np.abs(np.log(inside[0] / inside[1])))
        yield family
