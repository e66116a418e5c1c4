"""Running a mechanism along one chosen outcome of its coins."""

import contextlib
import copy
import functools
from collections.abc import Callable, Hashable, Iterable, Iterator
from fractions import Fraction
from typing import Any, TypeAlias

from dpspec._calling.borrowing import BorrowedInput, RecordError, RepeatedRecordEdited
from dpspec._calling.reach import ReachableObjects
from dpspec.definitions import InputError

from ._interfaces import Interface
from ._outputs import identity
from ._path_coins import PathCoins, Tosses
from ._subsamplers import SubsamplerParser
from ._tosses import PathRun, PathStep

Mechanism: TypeAlias = Callable[[list[Any], Any], Any]
MakeCoins: TypeAlias = Callable[[PathStep | None, Tosses], PathCoins]

DEFAULT_LEFTOVER = Fraction(1, 10**12)
_IRRATIONAL = {"bernoulli_exp", "discrete_laplace", "discrete_gaussian"}
_ON_COINS = Interface()


class Runner:
    """Runs one mechanism along paths, on lists of the `records`."""

    def __init__(
        self,
        mechanism: Mechanism,
        records: Iterable[Any] = (),
        *,
        interface: Interface = _ON_COINS,
        leftover: Fraction = DEFAULT_LEFTOVER,
    ) -> None:
        self.interface = interface
        self.out_of_budget: Callable[[], bool] = lambda: False
        """When to stop following a sub-sampler."""
        self.is_in_a_run = False
        """It stays true if a run is interrupted."""
        self._runs = 0
        listed = list(records)
        self.mechanism = mechanism
        self._known = ReachableObjects(mechanism).objects
        self._lasting = self._known | ReachableObjects(listed).objects
        self._parser = SubsamplerParser(self._lasting, leftover, lambda: self.out_of_budget())
        self._last_lent: list[int] | None = None
        with _refusing_records():
            self._borrowed = BorrowedInput(listed, self._known)
        self._must_borrow = not self._borrowed.is_constant

    @property
    def runs(self) -> int:
        """The number of runs so far, with those of sub-samplers."""
        return self._runs + self._parser.runs

    @property
    def methods(self) -> set[str]:
        """The methods of the coins that have been called."""
        return self._parser.methods

    @property
    def is_inexact(self) -> bool:
        """Whether some probability was irrational, so that mass is lost to rounding."""
        return not _IRRATIONAL.isdisjoint(self._parser.methods)

    def key(self, output: Any) -> Hashable:
        """Return the `identity` of an output."""
        return identity(output, self._lasting)

    def run(self, data: list[Any], path: PathStep | None, coins: MakeCoins = PathCoins) -> PathRun:
        """Run along `path` and on from its end. An exception is an output."""
        if not self._must_borrow:
            return self._run(data, path, coins)
        with _refusing_records():
            if (lent := list(map(id, data))) != self._last_lent:
                self._borrowed, self._last_lent = BorrowedInput(data, self._known), lent
            try:
                with self._borrowed:
                    run = self._run(self._borrowed.fresh(), path, coins)
            except RepeatedRecordEdited:
                if not (run.paused or self._is_alike_on_copies(data, run, coins)):
                    raise
            return run

    def _is_alike_on_copies(self, data: list[Any], run: PathRun, coins: MakeCoins) -> bool:
        """Whether the run is the same if each record is an object of its own."""
        with contextlib.suppress(Exception), BorrowedInput(data, self._known):
            copies = [copy.deepcopy(record, dict(self._known)) for record in data]
            again = self._run(copies, run.end, coins)
            return again.end is run.end and again.key == run.key
        return False

    def _run(self, data: list[Any], path: PathStep | None, coins: MakeCoins) -> PathRun:
        self._runs += 1
        call = functools.partial(self.interface.call, self.mechanism, data)
        self.is_in_a_run = True
        run = coins(path, self._parser).follow(call, self.key)
        self.is_in_a_run = False
        return run


@contextlib.contextmanager
def _refusing_records() -> Iterator[None]:
    try:
        yield
    except RecordError as error:
        raise InputError(str(error)) from None
