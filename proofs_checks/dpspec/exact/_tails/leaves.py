"""Running a mechanism with symbols for its noise. Each way through its branches is a leaf."""

import functools
import itertools
import random
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from dpspec.definitions._numbers import RationalLike

from .._outputs import Raised
from .._path_coins import Tosses
from .._paths import Runner
from .._reals import Real
from .._tosses import PathRun, PathStep, exact_chance, steps_back
from .introspection import IntrospectionCheck
from .symbols import (
    BRANCH,
    Answer,
    CannotBoundTails,
    Event,
    InliningCoins,
    NoiseDraw,
    SymbolicCoins,
    SymbolicOperation,
    value_of,
)

_MAX_DEPTH = 128
_MAX_LEAVES = 50_000
# Each leaf is also run on integers up to these sizes, to check that its transcript is right.
_PROBE_SIZES = 2, 10**4, 10**30
_PROBED_LEAVES = 256


class SymbolicLeaf(NamedTuple):
    """One way to run. It is taken with `chance` by the y for which its answers are right.

    Each y is its draw plus its offset. The output is a function of the events, `output` and the y.
    """

    events: tuple[Event, ...]
    output: Hashable
    offsets: tuple[int, ...]
    chance: Real


class SymbolicRunner:
    """Runs one mechanism on symbols."""

    def __init__(self, runner: Runner, out_of_budget: Callable[[], bool]) -> None:
        self._runner, self._out_of_budget = runner, out_of_budget
        self._introspection = IntrospectionCheck(runner.mechanism)
        self._probes = random.Random(0)

    def leaves(self, data: Callable[[], list[Any]]) -> Iterator[SymbolicLeaf]:
        """Yield them all, or raise CannotBoundTails."""
        waiting: list[PathStep | None] = [None]
        for count in range(_MAX_LEAVES):
            if not waiting:
                return
            if self._out_of_budget():
                break
            run, coins = self._run(data(), path := waiting.pop())
            steps = steps_back(run.end)
            new = steps[: len(steps) - (path.depth - 1 if path else 0)]
            waiting += filter(None, (step.sibling() for step in reversed(new)))
            for size in _PROBE_SIZES if count < _PROBED_LEAVES and coins.drawn else ():
                self._probe(data, run, coins, size)
            offsets = tuple(use.added for use in coins.first_uses.values())
            yield SymbolicLeaf(tuple(coins.events), run.key, offsets, exact_chance(run.end))
        raise CannotBoundTails("has too many branches for the budget")

    def output_without_noise(self, data: list[Any]) -> Any:
        """Return the output when every draw is 0, for a mechanism with no other tosses."""
        coins = functools.partial(_ProbeCoins, itertools.repeat(0))
        return self._runner.run(data, None, coins).output

    def _run(self, data: list[Any], path: PathStep | None) -> tuple[PathRun, SymbolicCoins]:
        made = []

        def make(path: PathStep | None, tosses: Tosses) -> SymbolicCoins:
            made.append(coins := SymbolicCoins(path, tosses))
            coins.on_first_draw = functools.partial(self._introspection.start, coins)
            return coins

        with self._introspection.watching():
            run = self._runner.run(data, path, make)
        if run.paused or (run.end and run.end.depth > _MAX_DEPTH):
            raise CannotBoundTails("has a loop that may never end")
        if type(run.output) is Raised and made[0].drawn and not run.output.is_meant:
            raise CannotBoundTails(f"{run.output} when its noise is a symbol")
        return run, made[0]

    def _probe(
        self, data: Callable[[], list[Any]], run: PathRun, coins: SymbolicCoins, size: int
    ) -> None:
        draws = [self._probes.randint(-size, size) for _ in range(coins.drawn)]
        coins.values = _values(coins, draws)
        if coins.values is not None:
            again = self._runner.run(data(), run.end, functools.partial(_ProbeCoins, draws))
            if again.end is not run.end or again.key != self._runner.key(run.output):
                raise CannotBoundTails(f"behaves differently on the noise {draws} than on symbols")


def _values(coins: SymbolicCoins, draws: list[int]) -> list[Any] | None:
    """Evaluate a transcript on these draws. Return None if they take another branch or raise."""
    values: list[Any] = []
    shifted = (draws[n] + use.added for n, use in coins.first_uses.items())
    for event in coins.events:
        if isinstance(event, NoiseDraw):
            values.append(next(shifted))
        elif isinstance(event, SymbolicOperation):
            try:
                values.append(event.function(*(value_of(each, values) for each in event.operands)))
            except (ArithmeticError, ValueError):
                return None
        elif isinstance(event, Answer) and values[-1] != event.holds:
            return None
    return values


class _ProbeCoins(InliningCoins):
    """Coins that repeat the tosses of a symbolic run, with these integers for its noise."""

    def __init__(self, draws: Iterable[int], path: PathStep | None, tosses: Tosses) -> None:
        super().__init__(path, tosses)
        self._to_repeat = [step for step in self._to_repeat if step.toss is not BRANCH]
        self._draws = iter(draws)

    def _noise(self, method: str, parameter: RationalLike) -> int:
        if (draw := next(self._draws, None)) is None:
            self.refuse(CannotBoundTails("draws more noise on integers than on symbols"))
        return draw
