"""The whole curve α -> sfat_α(H), with its exact breakpoints."""

import contextlib
import itertools
from collections.abc import Callable, Iterable
from fractions import Fraction

import attrs
import numpy as np

from dpspec.definitions import InputError

from ._dimensions import Dimension, Shattered
from ._matrix import Array, ClassLike, Matrix
from ._solver.budget import Budget, BudgetSpent
from ._solver.narrowing import narrow
from ._solver.ranks import Ranks
from ._solver.subclass import Bounds, Subclass, floor_log2, without_idle_points

_FIRST_ALLOWANCE = 50_000
_SURVEYED_SCALES = 8
_HARD_SCALES_PER_ROUND = 3


def sfat_curve(
    hypotheses: ClassLike,
    *,
    max_seconds: float | None = None,
    max_megabytes: float | None = None,
) -> tuple[Dimension, ...]:
    """Return sfat_α(H) for every α > 0, as steps in order of decreasing `alpha`.

    A step's bounds hold from its `alpha` down to, but not at, the next step's, and the last one's
    down to 0. Above the first step sfat is 0. Unless a budget runs out, the bounds are equal and
    each `alpha` is the greatest scale at which its depth is reached.
    """
    budget = Budget(max_seconds, max_megabytes)
    return trace_curve(Matrix.of(hypotheses), budget)


def trace_curve(
    matrix: Matrix,
    budget: Budget,
    *,
    watch: Callable[[int, int], object] = lambda settled, depths: None,
    stop_on: Iterable[type[BaseException]] = (),
) -> tuple[Dimension, ...]:
    """Return the curve, telling `watch` how many of the possible depths are settled."""
    if not len(matrix):
        raise InputError("The class is empty, so its sfat is -1 at every scale. Give it a row.")
    breakpoints = _Breakpoints(Ranks.of(matrix, budget), budget)
    with contextlib.suppress(BudgetSpent, *stop_on):
        # Easy scales go first, so that one hard breakpoint cannot starve the others.
        breakpoints.survey()
        for power in itertools.count():
            for depth in breakpoints.unsettled():
                breakpoints.bisect(depth, _FIRST_ALLOWANCE * 4**power)
                watch(
                    len(breakpoints.depths) - len(breakpoints.unsettled()), len(breakpoints.depths)
                )
            if not breakpoints.unsettled():
                break
    return breakpoints.steps()


class _Breakpoints:
    """For each depth, the greatest scale that reaches it lies from `reached` to `ceiling`.

    That scale is a difference of two values at one point, or 0 if there is none. Both ends are
    kept on such differences, so a bisection ends with them equal.
    """

    def __init__(self, ranks: Ranks, budget: Budget) -> None:
        self._ranks, self._budget = ranks, budget
        values = ranks.matrix.numerators
        spreads = zip(values.max(axis=0).tolist(), values.min(axis=0).tolist(), strict=True)
        self._widest = Fraction(max(a - b for a, b in spreads), ranks.matrix.denominator)
        self.depths = range(1, floor_log2(len(ranks.matrix)) + 1)
        self._ceiling = dict.fromkeys(self.depths, self._widest)
        self._trees: dict[int, tuple[Fraction, Shattered]] = {}

    def _reached(self, depth: int) -> Fraction:
        margins = (margin for deeper, (margin, _) in self._trees.items() if deeper >= depth)
        return max(margins, default=Fraction(0))

    def unsettled(self) -> list[int]:
        """Return the depths whose breakpoint is not yet known."""
        return [depth for depth in self.depths if self._reached(depth) < self._ceiling[depth]]

    def survey(self) -> None:
        """Take a quick look at a range of scales, so that an early stop has bounds at all sizes."""
        alpha = self._widest
        for _ in range(_SURVEYED_SCALES):
            if alpha:
                self._explore(alpha, None, _FIRST_ALLOWANCE)
                alpha = self._ranks.difference_below(alpha / 2)

    def bisect(self, depth: int, allowance: float) -> None:
        """Close in on one breakpoint, stepping around scales that need more than this much work."""
        hard: list[Fraction] = []
        while (low := self._reached(depth)) < (high := self._ceiling[depth]):
            hard = [alpha for alpha in hard if low < alpha <= high]
            if len(hard) >= _HARD_SCALES_PER_ROUND:
                return
            if hard:
                gaps = (low, min(hard)), (max(hard), high)
                low, high = max(gaps, key=lambda gap: gap[1] - gap[0])
            bounds = self._explore(alpha := (low + high) / 2, depth, allowance)
            if bounds.lower < depth <= bounds.upper:
                hard.append(alpha)

    def _explore(self, alpha: Fraction, goal: int | None, allowance: float) -> Bounds:
        """Record and return the bounds that about this much work finds at one scale."""
        self._budget.spend(self._ranks.table.size / 30)
        partners = self._ranks.partners(alpha)
        whole = Subclass.distinct(without_idle_points(self._ranks.table, partners))
        limit = self._budget.work + allowance + 20 * whole.cost
        best = Bounds(0, len(self.depths))
        try:
            for bounds in narrow(whole, partners, self._budget, goal=goal):
                best = attrs.evolve(bounds)
                if self._budget.work > limit:
                    break
        finally:
            self._record(best, alpha, partners)
        return best

    def _record(self, bounds: Bounds, alpha: Fraction, partners: Array) -> None:
        if bounds.lower and self._reached(bounds.lower) < alpha:
            tree = Shattered.of(bounds, self._ranks, partners)
            self._trees[bounds.lower] = min(high - low for low, high in tree.gaps()), tree
        below = self._ranks.difference_below(alpha)
        for depth in reversed(self.depths[bounds.upper :]):
            self._ceiling[depth] = min(self._ceiling[depth], below)

    def steps(self) -> tuple[Dimension, ...]:
        """Return what is known, as `sfat_curve` does."""
        reached = list(map(self._reached, self.depths))
        # Refutations on some of the points say nothing of the whole class.
        ceilings = [self._ceiling[d] if self._ranks.complete else self._widest for d in self.depths]
        leaf = Shattered.of(Bounds(0, 0), self._ranks, partners=np.empty(0))
        steps = []
        for alpha in sorted({*reached, *ceilings} - {0}, reverse=True):
            lower = sum(scale >= alpha for scale in reached)
            upper = sum(scale >= alpha for scale in ceilings)
            tree = self._trees[lower][1] if lower else leaf
            steps.append(Dimension(lower, upper, alpha, tree))
        return tuple(steps)
