"""Passing trials to the judge, limiting the work on large ones, and keeping the highest loss."""

import functools
import math
from collections.abc import Iterable

from dpspec.domains._base import Chain, Domain, Pair
from dpspec.trace._core.calls import CouldNotTrace
from dpspec.trace._core.following.paths import Path
from dpspec.trace._core.judge import ROUNDING, Judge, PairTrial
from dpspec.trace._core.pairs import Measurer

from .bisecting import MIN_INCREASE, first_bend, steepest
from .work import Work

# One bug may hide another, so the search goes on for a while after a leak.
_PAIRS_AFTER_A_LEAK, _SHARE_AFTER_A_LEAK = 30, 0.25
_CONTROL_FLOW_LEAKS = ("output-differs", "step-added")


class SearchFinished(Exception):
    """A leak has been found, and enough pairs have been tried after it."""


class TrialRunner:
    def __init__(self, domain: Domain, judge: Judge, measurer: Measurer) -> None:
        self._domain, self._judge, self._measurer = domain, judge, measurer
        self.work = Work(0, 1, 0)
        self.allowance = math.inf
        """The units of work that may still go on rows beyond the fewest."""
        self.best: PairTrial | None = None
        """The trial with the highest loss, among those of the usual sizes."""
        self.promising: list[PairTrial] = []
        """The trials that reached a new line, and large ones with a higher loss than `best`."""
        self.improved_at = self._leaked_at = 0

    @property
    def template(self) -> Pair:
        """The pair to build new ones from, since its records are known to affect the loss."""
        if (trial := self.best or next(iter(self._judge.leaks.values()), None)) is None:
            raise CouldNotTrace("The domain has no pair of neighbours.")
        return trial.keys

    def make(self, keys: Pair, path: Path) -> None:
        judge, lines = self._judge, self._measurer.caller.lines
        seen, best = len(lines.seen), self.best
        after_a_leak = min(_PAIRS_AFTER_A_LEAK, _SHARE_AFTER_A_LEAK * self.work.pairs)
        if not judge.leaks:
            self._leaked_at = judge.tally.pairs
        elif judge.tally.pairs > self._leaked_at + after_a_leak:
            raise SearchFinished
        if (trial := judge.examine(keys, path)) is None or trial.measurement.leaks:
            return
        is_higher = best is None or trial.loss > best.loss * (1 + MIN_INCREASE)
        is_large = best is not None and self._domain.is_unusually_large(keys[1])
        if (is_higher and is_large) or (len(lines.seen) > seen and best is not None):
            self.promising.append(trial)
        if not is_large and (best is None or trial.loss >= best.loss * (1 - ROUNDING)):
            self.best = trial
            self.improved_at = judge.tally.pairs if is_higher else self.improved_at

    def affords(self, keys: Pair) -> bool:
        """Whether the allowance covers a pair. If so, it is charged."""
        units = self.work.extra_units(max(map(self._domain.length, keys)))
        if units > max(self.allowance, self.work.base):
            return False
        self.allowance -= units
        return True

    def bisect(self, chain: Chain, path: Path, *, has_identical_records: bool = False) -> None:
        """Try the neighbours on a chain between which something changes abruptly, if any."""
        domain, accountant = self._domain, self._measurer.accountant
        if self._judge.leaks or not self.affords((chain.at(0), chain.at(chain.steps))):
            return

        @functools.cache
        def distance(low: int, high: int) -> float | None:
            start, end = chain.at(low), chain.at(high)
            far = self._measurer.measure_far_apart(domain.data(start), domain.data(end), path)
            if far.has_left_the_floats and domain.is_unusually_large(end):
                return None
            return math.inf if far.leaks else accountant.spread(far.costs)

        steps = self.best.measurement.steps if self.best else []
        known = accountant.spread([step.measured.cost for step in steps if step.measured.cost])
        bends = first_bend(chain.steps, distance) if has_identical_records else []
        for step in [*steepest(chain.steps, distance, known), *bends]:
            if domain.are_neighbours(*(keys := (chain.at(step), chain.at(step + 1)))):
                self.make(keys, path)

    def try_extreme_paths(
        self, keys: Pair, paths: Iterable[Path], *, for_leaks: bool = True
    ) -> None:
        """Rounding swamps the shifts on these paths, so judge only those that change a branch."""
        lines, (first, second) = self._measurer.caller.lines, map(self._domain.data, keys)
        for path in paths:
            seen = len(lines.seen)
            leaks = self._measurer.measure_far_apart(first, second, path).leaks
            is_leak = any(leak.kind in _CONTROL_FLOW_LEAKS for leak in leaks)
            if len(lines.seen) > seen or (is_leak and for_leaks):
                self.make(keys, path)
