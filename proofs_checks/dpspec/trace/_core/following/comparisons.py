"""A comparison of draws with plain values, as a step: a choice among the intervals between them.

The replay is handed the recorded answers. Under each dataset, the draws that give those answers
form an interval, whose chance is known. If the draw is used in nothing else, the answers are all
that it shows, and the ratio of the two chances is the exact loss.

A draw that is compared again is known to lie in the interval that its earlier answers left. The
chance of all its answers together is that of the last interval. So it is charged once, with the
largest ratio of any interval seen. A path does not show how the intervals that it left would have
been split, so such a draw is charged as the worst choice with that ratio, which is randomised
response.
"""

from random import Random
from typing import Any

import attrs
import numpy as np

from dpspec.trace._core.accounting import costs

from .masses import log_mass
from .noise import Array, Law
from .paths import Placement
from .steps import Measured, Mismatch, TakenStep, WeightedChoice

# A running sum of chances is trusted to this share of its size, so it may fall short of 1.
SUM_ROUNDING = 1e-13
# In scales. A larger move of a threshold is real, however large the threshold is.
_MOST_ROUNDING = 1e-4
# Below these, chances are close to underflow, and their ratio means nothing.
_LEAST_DOUBLE, _LEAST_SINGLE = 1e-298, 1e-28
# `partner` is the id of the second draw of a difference.
_DRAW = np.dtype(
    [("entry", int), ("partner", int), ("times", int), ("low", float), ("high", float)]
)
_NOT_COMPARED = np.array((0, 0, 0, -np.inf, np.inf), _DRAW)


@attrs.frozen(eq=False)
class Comparison:
    """Row i is one standard draw of the `law`, which earlier answers put between `low` and `high`.

    `entries` number the draws in the order of their first comparison. The answer at
    `places[i, j]` of the result is `if_below[i, j]` if the draw is below `cuts[i, j]`.
    """

    law: Law
    entries: Array
    places: Array
    cuts: Array
    if_below: Array
    low: Array
    high: Array
    rounding: float
    as_shift: bool = False
    """Whether one cut of a Gaussian draw is charged as its shift, which composes exactly in μ."""

    def narrowed(self, answers: Array) -> tuple[Array, Array]:
        """Return the interval that each draw lies in, after these answers."""
        is_below = answers.ravel()[self.places] == self.if_below
        low = np.where(is_below, -np.inf, self.cuts).max(axis=1)
        high = np.where(is_below, self.cuts, np.inf).min(axis=1)
        return np.maximum(low, self.low), np.minimum(high, self.high)

    def against(self, recorded: "Comparison", result: Any) -> Measured:
        if self.cuts.shape != recorded.cuts.shape:
            detail = f"{recorded.cuts.size:,} comparisons against {self.cuts.size:,}"
            raise Mismatch("shape-differs", detail)
        for part in ("law", "entries", "places", "if_below"):
            if not np.array_equal(getattr(self, part), getattr(recorded, part)):
                raise Mismatch("shape-differs", "another draw is compared, or in another way")
        rounding = max(self.rounding, recorded.rounding)
        moved = np.zeros(len(self.entries), bool)
        for old, new in zip(recorded._points(), self._points(), strict=True):
            with np.errstate(invalid="ignore"):
                slack = np.fmin(rounding * np.minimum(np.abs(old), np.abs(new)), _MOST_ROUNDING)
                moved |= ((old != new) & ~(np.abs(old - new) < slack)).any(axis=1)
        if not moved.any():
            return Measured("choice", len(moved), None)
        is_whole = np.isinf([self.low, self.high, recorded.low, recorded.high]).all()
        if self.as_shift and self.cuts.shape[1] == 1 and is_whole:
            shift = float(np.linalg.norm((self.cuts - recorded.cuts)[moved]))
            return Measured("choice", len(moved), None, shift, costs.Gaussian(shift), moved)
        first, second = _matched_cells(recorded._rows(moved), self._rows(moved))
        return _measured(first, second, moved)

    def placed(self, result: Any, placement: Placement, random: Random) -> Any:
        order = np.argsort(self.cuts, axis=1, kind="stable")
        logs, slack = self._cells(order)

        def answers(cells: Array) -> Array:
            found = np.array(result)
            found.flat[self.places] = (np.argsort(order, axis=1) >= cells) == self.if_below
            return found

        possible = WeightedChoice(np.where(logs > slack, logs, -np.inf), result_of=answers)
        return possible.placed(result, placement, random)

    def _points(self) -> tuple[Array, Array, Array]:
        return self.cuts, self.low[:, None], self.high[:, None]

    def _rows(self, kept: Array) -> "Comparison":
        return attrs.evolve(self, cuts=self.cuts[kept], low=self.low[kept], high=self.high[kept])

    @np.errstate(all="ignore")
    def _cells(self, order: Array) -> tuple[Array, Array]:
        """Return the log-chances of lying above the first j cuts of `order`, and below the rest.

        With them comes the logarithm of how far rounding may have moved each.
        """
        cuts, low, high = self._points()
        cuts = np.take_along_axis(cuts, order, 1)
        lows = np.maximum.accumulate(np.hstack([low, cuts]), axis=1)
        highs = np.minimum.accumulate(np.hstack([cuts, high])[:, ::-1], axis=1)[:, ::-1]
        logs = log_mass(self.law, lows, highs)
        if self.law != "uniform":
            return logs, np.full(logs.shape, -np.inf)
        least = _LEAST_SINGLE if self.rounding > SUM_ROUNDING else _LEAST_DOUBLE
        return logs, np.log(max(self.rounding, SUM_ROUNDING) * np.clip(highs, 0, 1) + least)


@np.errstate(all="ignore")
def _matched_cells(first: Comparison, second: Comparison) -> tuple[Array, Array]:
    """Return each side's log-chances of the same answers. Only the second can give the last."""
    order, other_order = (
        np.lexsort((b.cuts, a.cuts)) for a, b in ((first, second), (second, first))
    )
    (ones, slack), (others, other_slack) = first._cells(order), second._cells(order)
    if (order != other_order).any():
        ranks = np.take_along_axis(np.argsort(order, axis=1), other_order, 1)
        is_new = np.maximum.accumulate(ranks, axis=1) != np.arange(ranks.shape[1])
        logs, errors = (part[:, 1:] for part in second._cells(other_order))
        left = np.logaddexp.reduce(np.where(is_new & (logs > errors), logs, -np.inf), axis=1)
        others = np.column_stack([others, left])
        ones, slack, other_slack = (
            np.column_stack([part, np.full(len(left), -np.inf)])
            for part in (ones, slack, other_slack)
        )
    slack = np.maximum(slack, other_slack)
    less, more = np.minimum(ones, others), np.maximum(ones, others)
    raised = np.minimum(np.logaddexp(less, slack), more)
    less = np.where((less == -np.inf) & (raised < more), less, raised)
    return np.where(ones < others, less, more), np.where(ones < others, more, less)


def _ratios(first: Array, second: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(first == second, 0.0, np.abs(first - second)).max(axis=1))


def _measured(first: Array, second: Array, moved: Array) -> Measured:
    """The chances have a row for each draw that `moved`."""
    shift = float(_ratios(first, second).max(initial=0.0))
    cost = costs.Choice(first, second) if shift else None
    return Measured("choice", len(moved), None, shift, cost, moved if shift else None)


class ComparedDraws:
    """By the id of each draw of a run: where it is known to lie, and how often it was compared."""

    def __init__(self) -> None:
        self._count = 0
        self._known = np.zeros(0, _DRAW)

    def state(self, ids: Array) -> Array:
        if (missing := int(ids.max()) + 1 - len(self._known)) > 0:
            more = np.full(missing + len(self._known), _NOT_COMPARED)
            self._known = np.concatenate([self._known, more])
        return np.asarray(self._known[ids])

    def begin(self, ids: Array, partners: Array) -> None:
        self._known["entry"][ids] = self._count + np.arange(len(ids))
        self._known["partner"][ids] = partners
        self._count += len(ids)

    def narrow(self, ids: Array, low: Array, high: Array) -> None:
        self._known["low"][ids], self._known["high"][ids] = low, high
        self._known["times"][ids] += 1

    def charge_once(self, steps: list[TakenStep], measured: list[Measured | None]) -> None:
        """Move the cost of each draw that was compared again to the last step that moved it."""
        if not (self._known["times"] > 1).any():
            return
        ratios, last, found = np.zeros(len(self._known)), np.zeros(len(self._known), int), []
        for at, (step, each) in enumerate(zip(steps, measured, strict=False)):
            if isinstance(step.given, Comparison) and each and isinstance(each.cost, costs.Choice):
                ids = step.ids[0][each.moved]
                ratios[ids] = np.maximum(ratios[ids], _ratios(each.cost.first, each.cost.second))
                last[ids] = at
                found.append((at, ids, each.cost, np.asarray(each.moved)))
        for at, ids, cost, moved in found:
            is_again = self._known["times"][ids] > 1
            ratio = np.where(last[ids] == at, ratios[ids], 0.0)[is_again]
            first, second = cost.first.copy(), cost.second.copy()
            first[is_again] = second[is_again] = -np.inf
            first[is_again, 0] = second[is_again, 1] = -np.logaddexp(0, -ratio)
            first[is_again, 1] = second[is_again, 0] = -np.logaddexp(0, ratio)
            measured[at] = _measured(first, second, moved)
