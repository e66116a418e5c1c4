"""Running a mechanism along one chosen outcome of its coins."""

import contextlib
import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from dpspec._calling import Loan, Reach, RecordError, RepeatEdited
from dpspec.definitions import InputError
from dpspec.definitions._internal import RationalLike, is_list
from dpspec.mechanisms import Coins

from ._outputs import Raised, identity

Mechanism: TypeAlias = Callable[[list[Any], Coins], Any]

# A loop that need not end is paused after this many new tosses, or as many as it had before.
_NEW_TOSSES = 64


class Toss(NamedTuple):
    """One call on the coins: what was asked, and its outcomes from the likeliest down."""

    call: tuple[str, object]
    outcomes: Sequence[int]
    weights: Sequence[int] | None  # None when the outcomes are equally likely
    total: int

    def weight(self, rank: int) -> int:
        """Return the weight of outcomes[rank]."""
        return 1 if self.weights is None else self.weights[rank]


class Step(NamedTuple):
    """The end of a path that gave `toss` its outcome of this `rank`. Paths share their starts."""

    before: "Step | None"
    toss: Toss
    rank: int
    numerator: int  # of the whole path's probability, not in lowest terms
    denominator: int
    depth: int

    @staticmethod
    def after(before: "Step | None", toss: Toss, rank: int) -> "Step":
        """Return the path `before`, extended by one toss."""
        top, bottom, depth = before[3:] if before else (1, 1, 0)
        return Step(before, toss, rank, top * toss.weight(rank), bottom * toss.total, depth + 1)

    def sibling(self) -> "Step | None":
        """Return the path that ends in the next likeliest outcome instead, if there is one."""
        if self.toss.outcomes[self.rank + 1 : self.rank + 2]:
            return Step.after(self.before, self.toss, self.rank + 1)
        return None


class Run(NamedTuple):
    """Where a run got to and, unless it was paused there, its output and the `identity` of that."""

    end: Step | None
    paused: bool
    output: Any
    key: Hashable


class _StopRun(BaseException):
    """Not an Exception, so that a mechanism's own handlers let it through."""


class _Parser(Coins):
    """Checks a call by the rules of real coins, and keeps the weights in place of tossing."""

    def __init__(self) -> None:
        self._known: dict[object, Toss] = {}
        self._weights: Sequence[int] | int = ()

    def toss(self, call: tuple[str, object]) -> Toss:
        """Return the toss that `call` asks for."""
        method, argument = call
        # 0.5 == Fraction(1, 2), but real coins refuse the float, so the types are in the key.
        key = call, tuple(map(type, argument)) if type(argument) is tuple else type(argument)
        if (toss := self._known.get(key)) is None:
            getattr(self, method)(argument)
            toss = self._known[key] = self._described(call, self._weights)
        return toss

    @staticmethod
    def _described(call: tuple[str, object], weights: Sequence[int] | int) -> Toss:
        if isinstance(weights, int):
            return Toss(call, range(weights), None, weights)
        outcomes = sorted((i for i, w in enumerate(weights) if w), key=lambda i: -weights[i])
        return Toss(call, outcomes, [weights[i] for i in outcomes], sum(weights))

    def _pick(self, weights: Sequence[int]) -> int:
        self._weights = weights
        return 0

    def _uniform(self, n: int) -> int:
        self._weights = n
        return 0


class _PathCoins(Coins):
    """Coins that repeat a path, and beyond its end give each toss its likeliest outcome."""

    def __init__(self, path: Step | None, parser: _Parser) -> None:
        self.end = path
        self.to_repeat: list[Step] = []
        while path:
            self.to_repeat.append(path)
            path = path.before
        self.paused = False
        self.refusal: InputError | None = None
        self._allowance = max(_NEW_TOSSES, len(self.to_repeat))
        self._parser = parser

    def below(self, n: int) -> int:
        return self._outcome("below", n)

    def bernoulli(self, p: RationalLike) -> bool:
        return self._outcome("bernoulli", p) == 0

    def choice(self, weights: Iterable[RationalLike]) -> int:
        return self._outcome("choice", tuple(weights) if is_list(weights) else weights)

    def _outcome(self, method: str, argument: object) -> int:
        if self.paused or self.refusal:
            raise _StopRun
        try:
            step = self._step((method, argument))
        except InputError as error:
            self.refusal = error
            raise _StopRun from None
        return step.toss.outcomes[step.rank]

    def _step(self, call: tuple[str, object]) -> Step:
        if self.to_repeat:
            step = self.to_repeat.pop()
            if step.toss.call != call:
                raise not_repeatable("asked for other tosses")
            return step
        if not self._allowance:
            self.paused = True
            raise _StopRun
        self._allowance -= 1
        self.end = Step.after(self.end, self._parse(call), 0)
        return self.end

    def _parse(self, call: tuple[str, object]) -> Toss:
        try:
            return self._parser.toss(call)
        except TypeError:  # An argument that cannot be hashed is no number, nor a list of them.
            wanted = "a list of rationals" if call[0] == "choice" else "a rational"
            raise InputError(f"coins.{call[0]} was given {call[1]!r}. Pass {wanted}.") from None


def not_repeatable(symptom: str) -> InputError:
    """Return the refusal of a mechanism that is not a function of its data and its coins."""
    return InputError(
        f"Run again on the same data and coins, the mechanism {symptom}. It uses other randomness "
        "or keeps state. Take all randomness from `coins` and keep nothing, or audit it instead."
    )


class Runner:
    """Runs one mechanism along paths, on lists of the `records`."""

    def __init__(self, mechanism: Mechanism, records: Iterable[Any] = ()) -> None:
        self.runs = 0
        listed = list(records)
        self.mechanism = mechanism
        self._known = Reach(mechanism).objects
        self._parser = _Parser()
        self._lasting = self._known | Reach(listed).objects
        self._last_lent: list[int] | None = None
        with _refusing_records():
            self._loan = Loan(listed, self._known)
        self._needs_loans = not self._loan.is_constant

    def key(self, output: Any) -> Hashable:
        """Return the `identity` of an output."""
        return identity(output, self._lasting)

    def run(self, data: list[Any], path: Step | None) -> Run:
        """Run along `path` and on from its end. An exception is an output."""
        if not self._needs_loans:
            return self._run(data, path)
        with _refusing_records():
            if (lent := list(map(id, data))) != self._last_lent:
                self._loan, self._last_lent = Loan(data, self._known), lent
            try:
                with self._loan:
                    run = self._run(self._loan.fresh(), path)
            except RepeatEdited:
                if not (run.paused or self._is_alike_on_copies(data, run)):
                    raise
            return run

    def _is_alike_on_copies(self, data: list[Any], run: Run) -> bool:
        """Whether the run is the same if each record is an object of its own."""
        with contextlib.suppress(Exception), Loan(data, self._known):
            copies = [copy.deepcopy(record, dict(self._known)) for record in data]
            again = self._run(copies, run.end)
            return again.end is run.end and again.key == run.key
        return False

    def _run(self, data: list[Any], path: Step | None) -> Run:
        self.runs += 1
        coins, output = _PathCoins(path, self._parser), None
        try:
            output = self.mechanism(data, coins)
        except _StopRun:
            pass
        except (Exception, SystemExit) as error:
            output = Raised.of(error)
        if coins.refusal:
            raise coins.refusal
        if coins.to_repeat:
            raise not_repeatable("made fewer tosses")
        return Run(coins.end, coins.paused, output, None if coins.paused else self.key(output))


@contextlib.contextmanager
def _refusing_records() -> Iterator[None]:
    try:
        yield
    except RecordError as error:
        raise InputError(str(error)) from None
