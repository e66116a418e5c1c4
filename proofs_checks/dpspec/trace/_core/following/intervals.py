"""A weighted choice of an interval, and then a uniform number inside it, as one step.

The number has a density that is constant on each interval. Both datasets' intervals cut the line
into cells on which both densities are flat, so the step costs what a choice of a cell does. The
replay is handed the number alone. It makes its own choice, and so neither the choice nor the
uniform may be used in anything else: both are changed to show that.

Only the chosen interval is seen being used. The ends of all the others are read from a variable
that the code holds when it chooses, and which has the chosen interval in the right place. Each
path confirms that variable at the interval that it takes.
"""

import itertools
import sys
from collections.abc import Iterator
from random import Random
from types import FrameType
from typing import Any

import attrs
import numpy as np

from .noise import Array, Noise
from .paths import Placement
from .sites import is_watched
from .steps import Measured, Mismatch, TakenStep, WeightedChoice, precision

# The logarithm of the largest chance that is put down to underflow.
_HIGHEST_FLOOR = -57.0


@attrs.frozen(eq=False)
class Intervals:
    """Intervals in order, which do not overlap, and the `choice` among them."""

    lows: Array
    highs: Array
    choice: WeightedChoice

    def against(self, recorded: "Intervals", result: Any) -> Measured:
        ends = np.unique(np.concatenate([recorded.lows, recorded.highs, self.lows, self.highs]))
        floor = max(self.choice.floor, recorded.choice.floor)
        measured = attrs.evolve(self._on(ends), floor=floor).against(recorded._on(ends), result)
        # It always counts as moved, since the two runs may have chosen differently.
        return attrs.evolve(measured, moved=np.ones(1, bool))

    def placed(self, result: Any, placement: Placement, random: Random) -> Any:
        return result  # Its interval has been placed.

    @np.errstate(all="ignore")
    def _on(self, ends: Array) -> WeightedChoice:
        """Return the choice among the cells between `ends`, and among the ends themselves."""
        logs, widths = self.choice.logs[0], self.highs - self.lows
        at = np.maximum(np.searchsorted(self.lows, ends[:-1], "right") - 1, 0)
        is_inside = (self.lows[at] <= ends[:-1]) & (ends[1:] <= self.highs[at])
        cells = np.where(is_inside, logs[at] + np.log(np.diff(ends)) - np.log(widths[at]), -np.inf)
        points = np.full(len(ends), -np.inf)
        np.logaddexp.at(points, np.searchsorted(ends, self.lows[widths == 0]), logs[widths == 0])
        if np.isnan(logs).any():
            raise Mismatch("not-a-number", "a weight is not a number")
        return attrs.evolve(self.choice, logs=np.append(cells, points)[None], distinct=False)


@attrs.frozen(eq=False)
class OpenChoice:
    """A choice that was `taken`, whose uniform is still to come, and the code's variables then."""

    taken: TakenStep
    tables: list[Array]
    has_vanished: bool
    """Whether the weights came near to underflow before they were divided by their sum."""

    def closed_by(self, noise: Noise) -> Intervals | None:
        """Return all the intervals, if the uniform `noise` is spread over the chosen one."""
        choice, index = self.taken.given, int(np.ravel(self.taken.result)[0])
        assert isinstance(choice, WeightedChoice)
        for lows, highs in _pairs_of_ends(self.tables, choice.logs.size):
            width = highs[index] - lows[index]
            if lows[index] == noise.offset and abs(width - noise.scale) <= precision(width) * width:
                is_ordered = (lows <= highs).all() and (highs[:-1] <= lows[1:]).all()
                if is_ordered and np.isfinite([lows[0], highs[-1]]).all():
                    return Intervals(lows.astype(float), highs.astype(float), choice)
        return None


def is_single_choice(taken: TakenStep) -> bool:
    """Whether a step picks one index."""
    given = taken.given
    if not isinstance(given, WeightedChoice) or given.result_of is not None:
        return False
    return given.times == 1 and len(given.logs) == 1


def opened(taken: TakenStep, outermost: FrameType | None) -> OpenChoice:
    assert isinstance(taken.given, WeightedChoice)
    count, tables = taken.given.logs.size, []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame is not outermost:
        if is_watched(frame):
            held = [*frame.f_locals.values(), *map(frame.f_globals.get, frame.f_code.co_names)]
            tables += [table for each in held if (table := _table(each, count)) is not None]
        frame = frame.f_back
    with np.errstate(all="ignore"):
        choice, totals = taken.given, [0.0]
        chances = np.exp(choice.logs[0] - np.logaddexp.reduce(choice.logs[0]))
        for table in (each for each in tables if each.shape == (count,) and each.dtype.kind == "f"):
            # Code falls back on equal chances when all its weights are 0.
            if np.allclose(table / table.sum() if table.any() else 1 / count, chances):
                totals.append(float(np.log(np.abs(table).sum())))
    floor = choice.floor - min(totals) if choice.floor > -np.inf else choice.floor
    given = attrs.evolve(choice, floor=min(floor, _HIGHEST_FLOOR))
    return OpenChoice(attrs.evolve(taken, given=given), tables, floor > _HIGHEST_FLOOR)


def _table(value: Any, count: int) -> Array | None:
    """Return a copy of a variable, if it may hold the ends of this many intervals."""
    if type(value) not in (list, tuple, np.ndarray):
        return None
    try:
        table = np.array(value) if len(value) in (count, count + 1) else None
    except (TypeError, ValueError):
        return None
    return table if table is not None and table.dtype.kind in "iuf" else None


def _pairs_of_ends(tables: list[Array], count: int) -> Iterator[tuple[Array, Array]]:
    yield from ((each[:-1], each[1:]) for each in tables if each.shape == (count + 1,))
    yield from ((each[:, 0], each[:, 1]) for each in tables if each.shape == (count, 2))
    yield from itertools.permutations([each for each in tables if each.shape == (count,)], 2)


def another_choice(taken: TakenStep, stretch: float, random: Random) -> Any:
    """Return the result that goes with a uniform altered by `stretch`: first, last or any."""
    choice = taken.given
    assert isinstance(choice, WeightedChoice)
    if stretch < 0:
        is_possible = choice.logs > np.logaddexp.reduce(choice.logs[0]) + choice.floor
        is_first = np.arange(choice.logs.size) == np.argmax(is_possible)
        choice = attrs.evolve(choice, logs=np.where(is_first, 0.0, -np.inf)[None])
    return choice.placed(taken.result, Placement(-1 if stretch > 1 else 0), random)
