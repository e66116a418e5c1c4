"""The plan of work: which pairs are tried, on which paths, and how many.

It follows from the seed, the code and the domain. It never asks the clock.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import Any

from dpspec.audit._internal import Chain, Domain, Pair
from dpspec.trace._core.calls import CouldNotTrace
from dpspec.trace._core.following.paths import RARE_PATHS, Path
from dpspec.trace._core.judge import ROUNDING, Judge, Trial
from dpspec.trace._core.pairs import Measurer

from .bisecting import first_bend, steepest
from .paths import FAR, Paths
from .work import Work

# A call of w units gets this many pairs, times w to the power below, within the bounds.
_PAIRS_AT_ONE_UNIT, _POWER = 14_000, -0.5
_FEWEST_PAIRS, _MOST_PAIRS = 16, 1000
# The most that each part may take of them.
_SHARES = {
    "opening": 0.06,
    "constants": 0.35,
    "chains": 0.02,
    "sizes": 0.2,
    "ties": 0.04,
    "paths": 0.12,
    "climbing": 0.25,
}
_FEWEST_IN_A_PART = 3
_PAIRS_AT_A_SIZE = 3
# The last climb goes on for as long as the loss rises, up to so many times its share.
_LONGEST_CLIMB = 3
_PAIRS_AFTER_A_LEAK = 30
_PATHS_OF_A_NAMED_PAIR = 40
_PAIRS_A_TURN = 5
_RISE = 1e-4

# Datasets this large are tried whatever the code mentions, and so are the limits of a byte.
_LARGE, _TIED, _BYTE_LIMITS = 2000, 600, (128, 256)
_LARGEST = 200_001
# For large datasets, each part has the work of all the pairs together, and at least so many units.
_LEAST_FOR_ROWS = 500_000
_FOR_THE_LONGEST_CHAIN, _REPLACING = 110_000, 8


class _Settled(Exception):
    """A leak has been found, and enough pairs after it."""


class Search:
    def __init__(
        self, domain: Domain, judge: Judge, measurer: Measurer, limits: Sequence[float], seed: Any
    ) -> None:
        self._domain, self._judge, self._measurer = domain, judge, measurer
        self.random, self._limits = Random(seed), limits
        self._paths = Paths(limits, self.random)
        self._best: Trial | None = None
        """The highest trial of the usual sizes."""
        self._finds: list[Trial] = []
        """The trials that reached a new line, and the larger ones that are higher."""
        self._work = Work(0, 1, 0)
        self._for_rows = math.inf
        self._risen_at = self._leaked_at = 0
        self.pairs = _FEWEST_PAIRS
        """About how many pairs the plan has."""
        self.sizes_left_out: list[int] = []

    def run(self, opening: Pair, saved: Sequence[Pair]) -> None:
        """Carry out the whole plan, unless a leak ends it. Raises OutOfTime when time is up."""
        try:
            self._begin(opening)
            if self._domain.is_listed:
                self._try_named(list(dict.fromkeys([*saved, *self._domain.pairs(self.random)])))
            else:
                self._try_on_rare_paths(saved)
                self._explore(self._domain.pairs(self.random))
        except _Settled:
            pass

    def _begin(self, keys: Pair) -> None:
        # After a first pair the tracer's own caches are warm.
        self._try(keys, self._paths.ordinary())
        frame = self._domain.frame
        data = max(map(self._domain.data, keys), key=len)
        self._work = Work.of(self._measurer.caller, data, len(frame.columns) if frame else 0)
        pairs = int(_PAIRS_AT_ONE_UNIT * self._work.base**_POWER)
        self.pairs = min(max(pairs, _FEWEST_PAIRS), _MOST_PAIRS)

    def _part(self, name: str) -> int:
        """Begin a part of the plan, and return how many pairs it may take."""
        self._for_rows = max(self.pairs * self._work.base * _SHARES[name], _LEAST_FOR_ROWS)
        return max(int(self.pairs * _SHARES[name]), _FEWEST_IN_A_PART)

    def _try_on_rare_paths(self, named: Sequence[Pair]) -> None:
        for path in map(self._paths.like, (Path(seed=0), *RARE_PATHS)):
            for keys in named:
                self._try(keys, path)

    def _try_named(self, named: Sequence[Pair]) -> None:
        paths = min(max(self.pairs // len(named) // 2, 1), _PATHS_OF_A_NAMED_PAIR)
        self.pairs = (len(RARE_PATHS) + paths) * len(named)
        self._try_on_rare_paths(named)
        for keys in [*named] * paths:
            self._try(keys, self._paths.ordinary())
        for keys in named:
            if not self._judge.has_found_a_fault:
                self._try_paths(keys, paths)

    def _explore(self, pairs: Iterator[Pair]) -> None:
        chains = self._domain.chains(self.random)
        self._try_each(itertools.islice(pairs, count := self._part("opening")))
        self._judge.examine_first_calls(self.random, count)
        self._measure_growth()
        # A fault that shows on an ordinary path, and on few records, is the easier to read.
        self._climb(pairs, chains, self._paths.ordinary)
        for part in (
            self._try_constants,
            self._follow_long_chains,
            self._try_sizes,
            self._try_ties,
            self._try_paths,
        ):
            if not self._judge.has_found_a_fault:
                part()
        self._climb(pairs, chains, self._path, goes_on=True)

    def _try_constants(self) -> None:
        aimed = self._domain.aimed(self._model, self.random)
        self._try_each(itertools.islice(aimed, self._part("constants")))

    def _follow_long_chains(self) -> None:
        count, model = self._part("chains"), self._model
        size = self._work.rows_within(self._for_rows / count, _LARGE)
        for chain in itertools.islice(
            self._domain.long_chains(model, size, self.random), count + 1
        ):
            self._bisect(chain)
        # Under replacement every input on a chain is as large as its end.
        units = _FOR_THE_LONGEST_CHAIN / (_REPLACING if self._domain.relation == "replace" else 1)
        self._for_rows, size = math.inf, self._work.rows_within(units, _LARGEST)
        for chain in itertools.islice(self._domain.long_chains(model, size, self.random), 1):
            self._bisect(chain, is_straight=True)

    def _try_ties(self) -> None:
        count = self._part("ties")
        size = self._work.rows_within(self._for_rows / count, _TIED)
        self._try_each(itertools.islice(self._domain.tied(self._model, size, self.random), count))

    def _try_paths(self, model: Pair | None = None, count: int | None = None) -> None:
        count = self._part("paths") if count is None else count
        model, caller, paths = model or self._model, self._measurer.caller, self._paths
        data = max(map(self._domain.data, model), key=len)
        families = {getattr(given, "family", "") for given in self._judge.tally.steps.values()}
        has_laplace = any("laplace" in family for family in families)
        largest = max(self._limits, default=0)
        reach = largest
        if has_laplace:
            reach = self._work.reach(caller, data, max(largest, FAR), is_beyond=False)
        paths.keep_within(reach)
        for path in itertools.islice(paths.at_targets(), count):
            self._try(model, path)
        if has_laplace and not self._measurer.accountant.needs_a_filter:
            self._scout(model, paths.far(reach))
        if caller.lines.never_ran or not all("laplace" in family for family in families):
            wanted = max(largest, FAR * bool(caller.lines.never_ran))
            reach = self._work.reach(caller, data, wanted, is_beyond=True)
            self._scout(model, itertools.islice(paths.beyond(reach), count))
            wild = itertools.takewhile(lambda _: caller.lines.never_ran, paths.wild(reach))
            self._scout(model, itertools.islice(wild, count), for_leaks=False)

    def _scout(self, keys: Pair, paths: Iterable[Path], *, for_leaks: bool = True) -> None:
        """So far out, rounding swamps the shifts. Only a change of course goes to the judge."""
        lines, (first, second) = self._measurer.caller.lines, map(self._domain.data, keys)
        for path in paths:
            seen = len(lines.seen)
            leaks = self._measurer.far_apart(first, second, path).leaks
            is_leak = any(leak.kind in ("output-differs", "step-added") for leak in leaks)
            if len(lines.seen) > seen or (is_leak and for_leaks):
                self._try(keys, path)

    @property
    def _model(self) -> Pair:
        """The pair that others are made like, since its records are known to matter."""
        if (trial := self._best or next(iter(self._judge.leaks.values()), None)) is None:
            raise CouldNotTrace("The domain has no pair of neighbours.")
        return trial.keys

    def _measure_growth(self) -> None:
        def data_of(size: int) -> list[Any]:
            chain = next(self._domain.long_chains(self._model, size, Random(0)), None)
            return self._domain.data(chain.at(chain.steps) if chain else self._model[1])

        self._work = self._work.with_growth(self._measurer.caller, data_of, _LEAST_FOR_ROWS)

    def _try_sizes(self) -> None:
        """Try both sides of each constant, those that the usual sizes do not reach first."""
        count, model = self._part("sizes"), self._model
        own = sorted({math.ceil(abs(n)) for n in self._limits if abs(n) >= 2})
        large = self._work.rows_within(self._for_rows / _PAIRS_AT_A_SIZE**2, _LARGE)
        usual = [size for size in own if size < _FEWEST_PAIRS]
        self._for_rows *= 2
        for size in dict.fromkeys([large, *own[len(usual) :], *_BYTE_LIMITS, *usual]):
            is_costly = self._work.beyond_base(size) * _PAIRS_AT_A_SIZE > self._for_rows
            if count <= 0 or is_costly or size >= _LARGEST:
                if size in own[len(usual) :] and self._domain.is_unbounded:
                    self.sizes_left_out.append(size)
                continue
            for keys in self._domain.at_size(model, size, self.random):
                count -= 1
                self._try_each([keys])

    def _climb(
        self,
        pairs: Iterator[Pair],
        chains: Iterator[Chain],
        any_path: Callable[[], Path],
        *,
        goes_on: bool = False,
    ) -> None:
        """Change the best pair a little, try new ones, and follow a chain, turn by turn."""
        count = self._part("climbing")
        self._for_rows *= 4
        tally, random = self._judge.tally, self.random
        start, each = tally.pairs, min(_PAIRS_A_TURN, count)
        for _ in range(_LONGEST_CLIMB * count // (2 * each)):
            for turn in range(each if self._best else 0):
                trial = random.choice(self._finds) if self._finds and not turn else self._best
                assert trial is not None
                moves = (
                    self._domain.tweaks(trial.keys, random),
                    self._domain.variants(trial.keys, random),
                )
                path = random.choice([self._paths.like(trial.measurement.path), any_path()])
                self._try_each(itertools.islice(itertools.chain(*moves), 1), path)
            for keys in itertools.islice(pairs, each):
                self._try_each([keys], any_path())
            if (chain := next(chains, None)) is not None:
                self._bisect(chain, any_path())
            is_rising = goes_on and tally.pairs < self._risen_at + count
            if tally.pairs >= start + count and not is_rising:
                return

    def _path(self) -> Path:
        return self._paths.ordinary() if self._judge.has_found_a_fault else self._paths.any()

    def _affords(self, keys: Pair) -> bool:
        units = self._work.beyond_base(max(map(self._domain.length, keys)))
        if units > max(self._for_rows, self._work.base):
            return False
        self._for_rows -= units
        return True

    def _try_each(self, pairs: Iterable[Pair], path: Path | None = None) -> None:
        for keys in filter(self._affords, pairs):
            self._try(keys, path or self._paths.ordinary())

    def _bisect(self, chain: Chain, path: Path | None = None, *, is_straight: bool = False) -> None:
        if self._judge.leaks or not self._affords((chain.at(0), chain.at(chain.steps))):
            return
        path, accountant = path or self._paths.ordinary(), self._measurer.accountant

        @functools.cache
        def distance(low: int, high: int) -> float | None:
            first, second = (
                self._domain.data(chain.at(low)),
                self._domain.data(end := chain.at(high)),
            )
            far = self._measurer.far_apart(first, second, path)
            if far.has_left_the_floats and self._domain.is_unusually_large(end):
                return None
            return math.inf if far.leaks else accountant.spread(far.costs)

        steps = self._best.measurement.steps if self._best else []
        known = accountant.spread([step.measured.cost for step in steps if step.measured.cost])
        bends = first_bend(chain.steps, distance) if is_straight else []
        for step in [*steepest(chain.steps, distance, known), *bends]:
            if self._domain.are_neighbours(*(keys := (chain.at(step), chain.at(step + 1)))):
                self._try(keys, path)

    def _try(self, keys: Pair, path: Path) -> None:
        judge, lines = self._judge, self._measurer.caller.lines
        seen, best = len(lines.seen), self._best
        if not judge.leaks:
            self._leaked_at = judge.tally.pairs
        elif judge.tally.pairs > self._leaked_at + min(_PAIRS_AFTER_A_LEAK, self.pairs // 4):
            raise _Settled
        if (trial := judge.examine(keys, path)) is None or trial.measurement.leaks:
            return
        is_higher = best is None or trial.loss > best.loss * (1 + _RISE)
        is_large = best is not None and self._domain.is_unusually_large(keys[1])
        if (is_higher and is_large) or (len(lines.seen) > seen and best is not None):
            self._finds.append(trial)
        if not is_large and (best is None or trial.loss >= best.loss * (1 - ROUNDING)):
            self._best = trial
            self._risen_at = judge.tally.pairs if is_higher else self._risen_at
