"""Following the outcomes of the coins on one dataset, the likeliest first."""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import Any, Protocol

from ._loss import Law
from ._tosses import PathRun, PathStep

# Below this depth a mechanism is taken to be finite, and is followed to its end however unlikely.
_LOOPING_DEPTH = 16
_KEPT_PATHS = 256


class PathRunner(Protocol):
    """A mechanism or a sub-sampler."""

    def run(self, data: list[Any], path: PathStep | None, /) -> PathRun:
        """Run along `path` and on from its end."""


class Exploration:
    """The part of one dataset's output distribution that has been found so far."""

    def __init__(self, runner: PathRunner, data: Callable[[], list[Any]]) -> None:
        self.data = data
        self.outputs: dict[Hashable, Any] = {}
        self.kept_paths: list[tuple[PathStep | None, Hashable]] = []
        self._runner = runner
        self._order = itertools.count()
        # Each entry is a path still to run, and whether its later siblings wait behind it.
        self._frontier: list[tuple[float, int, PathStep | None, bool]] = [(0.0, 0, None, False)]
        # Summing numerators by denominator avoids a gcd for every path.
        self._found: defaultdict[Hashable, dict[int, int]] = defaultdict(dict)
        self._tosses = self._finished = 0
        self._loops = self._dropped = False
        self._law: Law | None = None

    def advance(self, tosses: int, out_of_time: Callable[[], bool]) -> None:
        """Run paths until `tosses` have been made in all, or none is left, or time is up."""
        while self._frontier and self._tosses < tosses and not out_of_time():
            self._law = None
            _, _, path, with_siblings = heapq.heappop(self._frontier)
            if path and with_siblings:
                self._push(path.sibling(), with_siblings=True)
            self._follow(path)

    def _follow(self, path: PathStep | None) -> None:
        end, paused, output, key = self._runner.run(self.data(), path)
        step = end
        while step and step is not path:
            self._push(step.sibling(), with_siblings=True)
            self._loops |= step.toss.is_cut
            step = step.before
        top, bottom, depth = end[3:] if end else (1, 1, 0)
        self._tosses += 1 + depth
        self._loops |= depth > _LOOPING_DEPTH
        if paused:
            self._push(end, with_siblings=False)
            return
        sums = self._found[key]
        sums[bottom] = sums.get(bottom, 0) + top
        self._finished += 1
        spacing = 1 + self._finished // _KEPT_PATHS
        if key not in self.outputs or self._finished % spacing == 0:
            self.kept_paths.append((end, key))
        self.outputs.setdefault(key, output)

    def _push(self, path: PathStep | None, *, with_siblings: bool) -> None:
        if path and not path.numerator:  # Its probability was rounded down to 0.
            self._dropped = True
        elif path:
            # The float only orders the work. No probability is taken from it.
            surprise = math.log(path.denominator) - math.log(path.numerator)
            heapq.heappush(self._frontier, (surprise, next(self._order), path, with_siblings))

    def law(self) -> Law:
        """Return the exact masses found, and the mass of the paths not yet finished."""
        if self._law is None:
            scale = math.lcm(*{bottom for sums in self._found.values() for bottom in sums})
            masses = {
                key: sums[scale]
                if len(sums) == 1 and scale in sums
                else sum(top * (scale // bottom) for bottom, top in sums.items())
                for key, sums in self._found.items()
            }
            self._law = Law(masses, scale - sum(masses.values()), scale)
        return self._law

    @property
    def is_exhaustive(self) -> bool:
        """Whether every listed outcome of every toss has been followed."""
        return not (self._frontier or self._dropped)

    def is_settled(self, leftover: Fraction) -> bool:
        """Return whether every path is done, or a loop may be cut here."""
        if not self._frontier:
            return True
        return self._loops and self.law().leftover_mass <= leftover
