"""How much work a call is, counted so that it is the same on a slow machine and a fast one.

A unit is a Python call, a line of the user's own, or a few random numbers or bytes. It takes
about a microsecond.
"""

import gc
import math
import sys
import tracemalloc
from collections.abc import Callable
from types import FrameType
from typing import Any, Self

import attrs

from dpspec.trace._core.calls import Caller, CouldNotTrace
from dpspec.trace._core.following.paths import Placement
from dpspec.trace._core.following.script import Script
from dpspec.trace._core.following.sites import is_watched

# A mechanism that takes w units per call gets 26,000 / w^0.6 pairs, from 16 to 1,000.
_PAIRS_AT_ONE_UNIT, _PAIRS_EXPONENT, _MIN_PAIRS, _MAX_PAIRS = 26_000, 0.6, 16, 1000
_NUMBERS_PER_UNIT, _BYTES_PER_UNIT = 12, 200
# What the trace itself spends on each call and each row, and more on a frame's columns and cells.
_UNITS_PER_CALL, _UNITS_PER_ROW, _UNITS_PER_COLUMN, _UNITS_PER_CELL = 250, 0.5, 150, 1
# Growth is measured up to this size, multiplying it by this factor each time.
_MAX_PROBE_ROWS, _GROWTH = 400, 4
_MIN_PROBE_ROWS = 24
_MIN_REACH, _REACH_GROWTH, _MAX_REACH = 1000.0, 30, 1e13


class _Counter:
    def __init__(self, counts_memory: bool) -> None:
        self.units = 0
        self._counts_memory = counts_memory and not tracemalloc.is_tracing()

    def _on_line(self, *_: Any) -> Any:
        self.units += 1
        return self._on_line

    def _on_call(self, frame: FrameType, *_: Any) -> Any:
        self.units += 1
        return self._on_line if is_watched(frame) else None

    def __enter__(self) -> Self:
        # A collection would run other code's finalizers.
        self._outer, self._was_collecting = sys.gettrace(), gc.isenabled()
        gc.disable()
        if self._counts_memory:
            tracemalloc.start()
        sys.settrace(self._on_call)
        return self

    def __exit__(self, *_: object) -> None:
        sys.settrace(self._outer)
        if self._counts_memory:
            self.units += tracemalloc.get_traced_memory()[1] // _BYTES_PER_UNIT
            tracemalloc.stop()
        if self._was_collecting:
            gc.enable()


def _units(
    caller: Caller,
    data: list[Any],
    placements: tuple[Placement, ...] = (),
    *,
    counts_memory: bool = False,
) -> int:
    counter = _Counter(counts_memory)
    outcome = caller.call(data, Script(seed=0, placements=placements), None, counter)
    shown = outcome.output.shows
    # An output that grows must stay far from the limit on its size.
    parts = len(shown.parts) + shown.size * counts_memory
    units = counter.units + outcome.run.native_work
    return units + outcome.run.numbering.next_id // _NUMBERS_PER_UNIT + parts + 1


def _rounded(units: float) -> float:
    """A library's caches change a count slightly, so only its power of 2 is kept."""
    return float(2 ** round(math.log2(units))) if units > 0 else 0.0


@attrs.frozen
class Work:
    """A call on n rows more than the `least` takes `base` + `linear` n + `quadratic` n² units."""

    least: int
    base: float
    linear: float
    quadratic: float = 0.0

    @classmethod
    def of(cls, caller: Caller, data: list[Any], cells: int) -> "Work":
        """Return the work on small data, which is all that is known until `with_growth`."""
        linear = _UNITS_PER_ROW + _UNITS_PER_CELL * cells
        own = _UNITS_PER_CALL + _UNITS_PER_COLUMN * cells + linear * len(data)
        return cls(len(data), _rounded(_units(caller, data) + own), linear)

    @property
    def pairs(self) -> int:
        """About how many pairs a plan may have."""
        return min(
            max(int(_PAIRS_AT_ONE_UNIT / self.base**_PAIRS_EXPONENT), _MIN_PAIRS), _MAX_PAIRS
        )

    def with_growth(
        self, caller: Caller, data_of: Callable[[int], list[Any]], most: float
    ) -> "Work":
        """Measure calls on more and more rows, while one takes no more than `most` units."""
        work, size = self, _MIN_PROBE_ROWS
        start = _units(caller, smallest := data_of(self.least), counts_memory=True)
        slope = math.inf
        while size <= _MAX_PROBE_ROWS and work.extra_units(self.least + size) <= most:
            data = data_of(self.least + size)
            if (rows := len(data) - len(smallest)) <= size // _GROWTH:
                break
            units = max(_units(caller, data, counts_memory=True) - start, 0)
            # Below a unit for each row, it is the caches that were measured.
            each = _rounded(units / rows) if units > rows else 0.0
            if each > 2 * slope:
                work = attrs.evolve(work, quadratic=each / rows)
            else:
                work = attrs.evolve(self, linear=self.linear + each)
            size, slope = size * _GROWTH, max(each, 1.0)
        return work

    def reach(self, caller: Caller, data: list[Any], wanted: float, *, is_beyond: bool) -> float:
        """Return how large a noisy value may be made, for the code may loop that many times."""

        def units(target: float) -> float:
            try:
                return _units(caller, data, (Placement(1, target, is_beyond),), counts_memory=True)
            except CouldNotTrace:  # It has passed a limit on draws or on the output's size.
                return math.inf

        if wanted <= _MIN_REACH:
            return _MIN_REACH
        target, most = _MIN_REACH, 2 * units(1) + _MIN_REACH * _REACH_GROWTH / 2
        while units(target) <= most:
            if target >= min(wanted, _MAX_REACH):
                return target
            target *= _REACH_GROWTH
        return max(target / _REACH_GROWTH, _MIN_REACH)

    def extra_units(self, rows: int) -> float:
        more = max(rows - self.least, 0)
        return (self.linear + self.quadratic * more) * more

    def rows_within(self, units: float, most: int) -> int:
        """Return the most rows, up to `most`, that add no more than `units` to a call."""
        while most > self.least and self.extra_units(most) > units:
            most = most * 3 // 4
        return most
