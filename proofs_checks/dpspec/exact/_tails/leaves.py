"""Every way that a mechanism can run on one dataset, with symbols for its noise."""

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
from .._tosses import Run, Step, exact_chance, steps_back
from .scrutiny import Scrutiny
from .symbols import (
    BRANCH,
    Answer,
    Draw,
    Event,
    InliningCoins,
    NoArgument,
    Operation,
    SymbolicCoins,
    value_of,
)

_MAX_DEPTH = 128
_MAX_LEAVES = 50_000
# Each way is also run on integers up to these sizes, to see that it does what its record says.
_PROBE_SIZES = 2, 10**4, 10**30
_PROBED_LEAVES = 256


class Leaf(NamedTuple):
    """One way to run. It is taken with `chance` by the y for which its answers are right.

    Each y is its draw plus its offset. The output is a function of the events, `output` and the y.
    """

    events: tuple[Event, ...]
    output: Hashable
    offsets: tuple[int, ...]
    chance: Real


class Follower:
    """Runs one mechanism on symbols."""

    def __init__(self, runner: Runner, out_of_budget: Callable[[], bool]) -> None:
        self._runner, self._out_of_budget = runner, out_of_budget
        self._scrutiny = Scrutiny(runner.mechanism)
        self._probes = random.Random(0)

    def leaves(self, data: Callable[[], list[Any]]) -> Iterator[Leaf]:
        """Yield them all, or raise NoArgument."""
        waiting: list[Step | None] = [None]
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
            yield Leaf(tuple(coins.events), run.key, tuple(coins.offsets), exact_chance(run.end))
        raise NoArgument("has too many branches for the budget")

    def output_without_noise(self, data: list[Any]) -> Any:
        """Return the output when every draw is 0, for a mechanism with no other tosses."""
        coins = functools.partial(_ProbeCoins, itertools.repeat(0))
        return self._runner.run(data, None, coins).output

    def _run(self, data: list[Any], path: Step | None) -> tuple[Run, SymbolicCoins]:
        made = []

        def make(path: Step | None, tosses: Tosses) -> SymbolicCoins:
            made.append(coins := SymbolicCoins(path, tosses))
            coins.on_first_draw = functools.partial(self._scrutiny.start, coins)
            return coins

        with self._scrutiny.watching():
            run = self._runner.run(data, path, make)
        if run.paused or (run.end and run.end.depth > _MAX_DEPTH):
            raise NoArgument("has a loop that need not end")
        if type(run.output) is Raised and made[0].drawn and not run.output.is_meant:
            raise NoArgument(f"{run.output} when its noise is a symbol")
        return run, made[0]

    def _probe(
        self, data: Callable[[], list[Any]], run: Run, coins: SymbolicCoins, size: int
    ) -> None:
        draws = [self._probes.randint(-size, size) for _ in range(coins.drawn)]
        coins.values = _values(coins, draws)
        if coins.values is not None:
            again = self._runner.run(data(), run.end, functools.partial(_ProbeCoins, draws))
            if again.end is not run.end or again.key != self._runner.key(run.output):
                raise NoArgument(f"acts on the noise {draws} otherwise than on symbols")


def _values(coins: SymbolicCoins, draws: list[int]) -> list[Any] | None:
    """Work out a record on these draws. Return None if they take another way, or raise."""
    values: list[Any] = []
    shifted = (draws[n] + offset for n, offset in zip(coins.draws, coins.offsets, strict=True))
    for event in coins.events:
        if isinstance(event, Draw):
            values.append(next(shifted))
        elif isinstance(event, Operation):
            try:
                values.append(event.function(*(value_of(each, values) for each in event.operands)))
            except (ArithmeticError, ValueError):
                return None
        elif isinstance(event, Answer) and values[-1] != event.holds:
            return None
    return values


class _ProbeCoins(InliningCoins):
    """Coins that repeat the tosses of a symbolic run, with these integers for its noise."""

    def __init__(self, draws: Iterable[int], path: Step | None, tosses: Tosses) -> None:
        super().__init__(path, tosses)
        self._to_repeat = [step for step in self._to_repeat if step.toss is not BRANCH]
        self._draws = iter(draws)

    def _noise(self, method: str, parameter: RationalLike) -> int:
        if (draw := next(self._draws, None)) is None:
            self.refuse(NoArgument("draws more noise on integers than on symbols"))
        return draw
