"""The plan of work: which pairs are tried, on which paths, and how many.

It depends only on the seed, the code and the domain, and never on the time taken.
"""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat, takewhile
from random import Random
from typing import Any

from dpspec.domains._base import Chain, Domain, Pair
from dpspec.trace._core.following.paths import RARE_PATHS, Path
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.judge import Judge, PairTrial
from dpspec.trace._core.pairs import Measurer

from .bisecting import MIN_INCREASE
from .cells import nearby_paths, path_of
from .edges import paths_at_edges
from .paths import FAR, Paths
from .trials import SearchFinished, TrialRunner
from .work import Work

# The largest share of the planned pairs that each phase may use.
_SHARES = {
    "opening": 0.06,
    "constants": 0.35,
    "chains": 0.02,
    "sizes": 0.24,
    "ties": 0.04,
    "keys": 0.12,
    "cells": 0.16,
    "paths": 0.12,
    "climbing": 0.25,
}
_MIN_PAIRS_PER_PHASE, _MIN_CELL_TRIALS, _SPOT_CHECKS = 3, 60, 10
_PAIRS_PER_SIZE, _PAIRS_PER_ROUND, _PATHS_PER_NAMED_PAIR = 4, 5, 40
# Testing a cell makes a pair three times the work, so the plan shrinks as for heavier code.
_SHARE_WITH_CELLS = 0.5
# The default large dataset may use one part in this many of its phase's allowance.
_LARGE_SIZES_AFFORDED = 5
# The last climb goes on for as long as the loss rises, up to this many times its share.
_MAX_CLIMB_FACTOR = 3
# Shrinking tries this share of the planned pairs. Few people read the pair of a pass.
_SHRINK_SHARE, _SHRINK_SHARE_OF_A_PASS, _MAX_SHRINKS = 0.25, 0.06, 120

# Datasets this large are tried whatever the code mentions, and so are the limits of a byte.
_LARGE_ROWS, _TIED_ROWS, _BYTE_LIMITS = 2000, 600, (128, 256)
_USUAL_SIZE, _MINORITY_ROWS, _MAX_ROWS = 20, 400, 200_001
# On large datasets, each phase may spend its share of the work again, and at least this much.
_MIN_ALLOWANCE = 500_000
# Under replacement every input on a chain is as large as its end.
_LONGEST_CHAIN_UNITS = {"add-remove": 110_000, "replace": 14_000}


class PairSearch:
    def __init__(
        self, domain: Domain, judge: Judge, measurer: Measurer, limits: Sequence[float], seed: Any
    ) -> None:
        self._domain, self._judge, self._measurer = domain, judge, measurer
        self.random, self._limits = Random(seed), limits
        self._paths, self._trials = Paths(limits, self.random), TrialRunner(domain, judge, measurer)
        self.pairs = _MIN_PAIRS_PER_PHASE * len(_SHARES)
        """About how many pairs the plan has."""
        self.sizes_left_out: list[int] = []

    def run(self, opening: Pair, saved: Sequence[Pair]) -> None:
        """Carry out the whole plan, unless a leak ends it. Raises OutOfTime when time is up."""
        domain = self._domain
        # After a first pair the tracer's own caches are warm, and work can be counted.
        self._trials.make(opening, self._paths.ordinary())
        columns = len(domain.frame.columns) if domain.frame else 0
        self._trials.work = Work.of(self._measurer.caller, self._longer(opening), columns)
        self.pairs = self._trials.work.pairs
        with contextlib.suppress(SearchFinished):
            if domain.is_listed:
                self._try_named(list(dict.fromkeys([*saved, *domain.pairs(self.random)])))
            else:
                self._try_on_rare_paths(saved)
                self._explore()
            self._climb_on_cells()
            self._climb_on_shifts()
            self._try_edges()

    def spot_check(self, opening: Pair, saved: Sequence[Pair], is_done: Callable[[], bool]) -> None:
        """Try the saved pairs and a few others, for code that has a bound for every dataset."""
        domain, trials, random = self._domain, self._trials, self.random
        with contextlib.suppress(SearchFinished):
            trials.make(opening, self._paths.ordinary())
            self._try_on_rare_paths(saved)
            for fresh in takewhile(
                lambda _: not is_done(), islice(domain.pairs(random), _SPOT_CHECKS)
            ):
                moved = islice(domain.moves(trials.best.keys, random), 1) if trials.best else []
                for keys in [fresh, *moved]:
                    trials.make(keys, self._paths.ordinary())

    def shrink(self) -> None:
        """Make the reported pair and path as simple as possible. The judge checks every try."""
        judge = self._judge
        share = _SHRINK_SHARE if judge.has_found_a_fault else _SHRINK_SHARE_OF_A_PASS
        self._measurer.cells.renew_work()
        tries = iter(range(min(int(share * self.pairs), _MAX_SHRINKS)))
        while (trial := judge.shown) is not None:
            path = trial.measurement.path
            ordinary = Path(seed=path.seed, is_first_call=path.is_first_call)
            simpler = chain(
                [(trial.keys, ordinary)] * path.is_rare,
                zip(self._domain.shrinks(trial.keys), repeat(path)),
            )
            if not any(judge.prefer(*each) for _, each in zip(tries, simpler, strict=False)):
                return

    def _longer(self, keys: Pair) -> list[Any]:
        return max(map(self._domain.data, keys), key=len)

    def _begin_phase(self, name: str, *, weight: int = 1) -> int:
        """Set a phase's allowance, and return how many pairs it may try."""
        units = self.pairs * self._trials.work.base * _SHARES[name]
        self._trials.allowance = weight * max(units, _MIN_ALLOWANCE)
        is_slower = self._measurer.cells.are_used and name != "cells"
        pairs = self.pairs * _SHARES[name] * (_SHARE_WITH_CELLS if is_slower else 1)
        return max(int(pairs), _MIN_PAIRS_PER_PHASE)

    def _rows_for_each(self, count: int, most: int) -> int:
        return self._trials.work.rows_within(self._trials.allowance / count, most)

    def _try_each(self, pairs: Iterable[Pair], path: Path | None = None) -> None:
        for keys in filter(self._trials.affords, pairs):
            self._trials.make(keys, path or self._paths.ordinary())

    def _try_on_rare_paths(self, named: Sequence[Pair]) -> None:
        for path in map(self._paths.like, (Path(seed=0), *RARE_PATHS)):
            self._try_each(named, path)

    def _try_named(self, named: Sequence[Pair]) -> None:
        paths = min(max(self.pairs // len(named) // 2, 1), _PATHS_PER_NAMED_PAIR)
        self.pairs = (len(RARE_PATHS) + 2 * paths) * len(named)
        self._try_on_rare_paths(named)
        self._try_each([*named] * paths)
        for keys in takewhile(lambda _: not self._judge.has_found_a_fault, named):
            self._try_paths(keys, paths)

    def _explore(self) -> None:
        pairs, chains = self._domain.pairs(self.random), self._domain.chains(self.random)
        self._try_each(islice(pairs, count := self._begin_phase("opening")))
        self._judge.examine_first_calls(self.random, count)
        self._measure_growth()
        # First, since a bug on an ordinary path with few records is the easiest to understand.
        self._climb(pairs, chains, self._paths.ordinary)
        for part in (
            self._try_constants,
            self._follow_long_chains,
            self._try_sizes,
            self._try_ties,
            lambda: self._try_paths(self._trials.template, self._begin_phase("paths")),
        ):
            if not self._judge.has_found_a_fault:
                part()
        self._climb(pairs, chains, self._any_path, while_improving=True)
        self._try_new_keys()

    def _any_path(self) -> Path:
        return self._paths.ordinary() if self._judge.has_found_a_fault else self._paths.any()

    def _measure_growth(self) -> None:
        trials = self._trials

        def data_of(size: int) -> list[Any]:
            way = next(self._domain.long_chains(trials.template, size, Random(0)), None)
            return self._domain.data(way.at(way.steps) if way else trials.template[1])

        trials.work = trials.work.with_growth(self._measurer.caller, data_of, _MIN_ALLOWANCE)

    def _climb(
        self,
        pairs: Iterator[Pair],
        chains: Iterator[Chain],
        any_path: Callable[[], Path],
        *,
        while_improving: bool = False,
    ) -> None:
        """Hill-climb: in each round, vary the worst pair, try new pairs, and bisect a chain."""
        domain, trials, tally, random = self._domain, self._trials, self._judge.tally, self.random
        count = self._begin_phase("climbing", weight=4)
        start, each = tally.pairs, min(_PAIRS_PER_ROUND, count)
        for _ in range(_MAX_CLIMB_FACTOR * count // (2 * each)):
            for turn in range(each):
                is_promising = trials.promising and not turn
                if trial := random.choice(trials.promising) if is_promising else trials.best:
                    path = random.choice([self._paths.like(trial.measurement.path), any_path()])
                    self._try_each(islice(domain.moves(trial.keys, random), 1), path)
            for keys in islice(pairs, each):
                self._try_each([keys], any_path())
            for way in islice(chains, 1):
                trials.bisect(way, any_path())
            is_rising = while_improving and tally.pairs < trials.improved_at + count
            if tally.pairs >= start + count and not is_rising:
                return

    def _try_constants(self) -> None:
        aimed = self._domain.pairs_with_constants(self._trials.template, self.random)
        self._try_each(islice(aimed, self._begin_phase("constants")))

    def _follow_long_chains(self) -> None:
        domain, trials, count = self._domain, self._trials, self._begin_phase("chains")
        size = self._rows_for_each(count + 1, _LARGE_ROWS)
        for way in islice(domain.long_chains(trials.template, size, self.random), count + 1):
            trials.bisect(way, self._paths.ordinary())
        self._begin_phase("chains")
        size = self._rows_for_each(count + 1, _MINORITY_ROWS)
        for way in domain.minority_chains(trials.template, size, self.random):
            trials.bisect(way, self._paths.ordinary(), has_identical_records=True)
        # A size that the user has asked for is reached, whatever it costs.
        trials.allowance, size = math.inf, _MAX_ROWS
        if domain.is_unbounded:
            size = trials.work.rows_within(_LONGEST_CHAIN_UNITS[domain.relation], _MAX_ROWS)
        for way in islice(domain.long_chains(trials.template, size, self.random), 1):
            trials.bisect(way, self._paths.ordinary(), has_identical_records=True)

    def _try_sizes(self) -> None:
        """Try both sides of each constant, those that the usual sizes do not reach first."""
        domain, trials, count = self._domain, self._trials, self._begin_phase("sizes", weight=2)
        own = sorted({math.ceil(abs(number)) for number in self._limits if abs(number) >= 2})
        beyond = [size for size in own if size >= _USUAL_SIZE]
        large = self._rows_for_each(_LARGE_SIZES_AFFORDED * _PAIRS_PER_SIZE, _LARGE_ROWS)
        trials.allowance = trials.allowance if domain.is_unbounded else math.inf
        for size in dict.fromkeys([large, *beyond, *_BYTE_LIMITS, *own]):
            is_costly = trials.work.extra_units(size) * _PAIRS_PER_SIZE > trials.allowance
            if count > 0 and size < _MAX_ROWS and not is_costly:
                pairs = list(domain.at_size(trials.template, size, self.random))
                count -= len(pairs)
                self._try_each(pairs)
            elif size in beyond and domain.is_unbounded:
                self.sizes_left_out.append(size)

    def _try_ties(self) -> None:
        count = self._begin_phase("ties")
        self._try_each(
            islice(
                self._domain.pairs_with_shared_key(self._trials.template, self.random), count // 2
            )
        )
        size = self._rows_for_each(count, _TIED_ROWS)
        self._try_each(
            islice(self._domain.pairs_with_ties(self._trials.template, size, self.random), count)
        )

    def _climb_on_cells(self) -> None:
        """Where the loss depends on the path, vary the worst path and the worst pair in turn."""
        trials = self._trials
        if not self._measurer.cells.are_used or trials.best is None or self._judge.leaks:
            return

        def best() -> Run:
            assert trials.best is not None
            return trials.best.measurement.first.run

        count = max(self._begin_phase("cells"), _MIN_CELL_TRIALS) // 2
        self._measurer.cells.renew_work()
        for path in islice(nearby_paths(best, self.random), count):
            if not self._measurer.cells.wants_tails:
                return
            trials.make(trials.template, path)
            self._try_each(
                islice(self._domain.moves(trials.template, self.random), 1), path_of(best())
            )

    def _climb_on_shifts(self) -> None:
        """Find the shifts and the cell that could cost most, and then values at which they do."""
        domain, judge, random = self._domain, self._judge, self.random
        if judge.furthest is None or judge.has_found_a_fault or domain.is_listed:
            return

        def furthest() -> PairTrial:
            assert judge.furthest is not None
            return judge.furthest

        count = max(self._begin_phase("cells", weight=2), _MIN_CELL_TRIALS) // 4
        for path in islice(nearby_paths(lambda: furthest().measurement.first.run, random), count):
            self._try_each([furthest().keys], path)
            path = path_of(furthest().measurement.first.run)
            self._try_each(islice(domain.moves(furthest().keys, random), 1), path)
        self._begin_phase("cells", weight=2)
        path, best = path_of(furthest().measurement.first.run), self._trials.best
        further = domain.pairs_further_out(furthest().keys, random)
        self._try_each(takewhile(lambda _: not judge.has_found_a_fault, further), path)
        if best and judge.worst and judge.worst.loss > best.loss * (1 + MIN_INCREASE):
            self._climb_on_cells()

    def _try_edges(self) -> None:
        """A threshold that moves a little with the data shows only to a sum that is next to it."""
        judge, caller = self._judge, self._measurer.caller
        if not (found := self._measurer.thresholds.found) or judge.has_found_a_fault:
            return
        self._begin_phase("keys")
        template = self._trials.template
        others = islice(self._domain.pairs_with_some_new_keys(template, self.random), 1)
        for keys in filter(self._trials.affords, [template, *others]):
            data = min(map(self._domain.data, keys), key=len)
            for path in paths_at_edges(caller, data, dict(found), self._paths.ordinary()):
                self._trials.make(keys, path)

    def _try_new_keys(self) -> None:
        """Where keys come from the data, climb on the chance that one person's are shown."""
        domain, judge, random = self._domain, self._judge, self.random
        if judge.riskiest is None or judge.leaks:
            return
        count = self._begin_phase("keys")
        for template in (self._trials.template, judge.riskiest.keys):
            self._try_each(islice(domain.pairs_with_new_keys(template, random), count))
        for _ in range(count // 2):
            self._try_each(islice(domain.moves(judge.riskiest.keys, random), 1))
        # Old keys cost epsilon and new ones delta, so the worst pair may have both.
        for template in (self._trials.template, judge.riskiest.keys):
            self._try_each(domain.pairs_with_some_new_keys(template, random))
        # A rare key is hidden by delta. What a common one costs, or its place, shows only here.
        self._begin_phase("keys", weight=2)
        self._try_each(domain.pairs_with_common_keys(self._trials.template, random))
        # A key that one more record lets into a short list is new, however common it is.
        self._begin_phase("keys", weight=2)
        further = domain.pairs_further_out(judge.riskiest.keys, random)
        self._try_each(takewhile(lambda _: not judge.has_found_a_fault, further))

    def _try_paths(self, keys: Pair, count: int) -> None:
        """Put one pair's noisy values at the code's constants, and then much further out."""
        caller, paths, trials = self._measurer.caller, self._paths, self._trials
        data, largest = self._longer(keys), max(self._limits, default=0)
        steps = self._judge.tally.steps.values()
        # A Laplace claim covers every value. Other steps are pushed far only to reach new code.
        are_laplace = ["laplace" in getattr(given, "family", "") for given in steps]
        reach = largest
        if any(are_laplace):
            reach = trials.work.reach(caller, data, max(largest, FAR), is_beyond=False)
        paths.keep_within(reach)
        for path in islice(paths.at_targets(), count):
            trials.make(keys, path)
        if any(are_laplace) and not self._measurer.accountant.needs_a_filter:
            trials.try_extreme_paths(keys, paths.far(reach))
        if caller.lines.never_ran or not all(are_laplace):
            wanted = max(largest, FAR * bool(caller.lines.never_ran))
            reach = trials.work.reach(caller, data, wanted, is_beyond=True)
            trials.try_extreme_paths(
                keys, islice(paths.beyond(reach), 0 if all(are_laplace) else count)
            )
            random_extremes = takewhile(
                lambda _: caller.lines.never_ran, paths.random_extremes(reach)
            )
            trials.try_extreme_paths(keys, islice(random_extremes, count // 2 + 1), for_leaks=False)
