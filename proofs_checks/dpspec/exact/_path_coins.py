"""Coins that give a function one chosen outcome of its tosses."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, NoReturn, Protocol, TypeVar

from dpspec.definitions._errors import InputError, is_list
from dpspec.definitions._numbers import RationalLike
from dpspec.mechanisms import Coins

from ._outputs import Raised
from ._tosses import PathRun, PathStep, Toss, noise_of_rank, steps_back

T = TypeVar("T")

# A loop that need not end is paused after this many new tosses, or as many as it had before.
_NEW_TOSSES = 64


class _StopRun(BaseException):
    """Not an Exception, so that a mechanism's own handlers let it through."""


class Thrown(NamedTuple):
    """The outcome of a sub-sampler that raised an exception."""

    error: BaseException
    traceback: Any


class Tosses(Protocol):
    """What turns calls into tosses."""

    def toss(self, call: tuple[str, Any], /) -> Toss:
        """Return the toss for a method of the coins and its argument."""

    def merged(self, method: str, sampler: Callable[..., Any], args: tuple[Any, ...], /) -> Toss:
        """Return the one toss that stands for all those of a sub-sampler."""


class PathCoins(Coins):
    """Coins that repeat a path, and beyond its end give each toss its likeliest outcome."""

    def __init__(self, path: PathStep | None, tosses: Tosses) -> None:
        self._end = path
        self._to_repeat = steps_back(path)
        self._paused = self._finished = False
        self._refusal: InputError | None = None
        self._allowance = max(_NEW_TOSSES, len(self._to_repeat))
        self._tosses = tosses

    def follow(
        self, function: Callable[["PathCoins"], Any], key: Callable[[Any], Hashable]
    ) -> PathRun:
        """Run `function` on these coins, once. An exception is an output."""
        output = found = None
        try:
            try:
                output = function(self)
            except (Exception, SystemExit) as error:
                output = Raised.of(error)
            if not (self._paused or self._refusal):
                found = key(output)
        except _StopRun:
            pass
        self._finished = True
        if self._refusal:
            raise self._refusal
        if self._to_repeat:
            raise not_repeatable("made fewer tosses")
        return PathRun(self._end, self._paused, output, found)

    def refuse(self, error: InputError) -> NoReturn:
        """End the run with this error, whatever the mechanism does to catch it."""
        if self._finished:
            raise not_repeatable("used the coins of an earlier run")
        self._refusal = self._refusal or error
        raise _StopRun from None

    def below(self, n: int) -> int:
        outcome: int = self._outcome("below", n)
        return outcome

    def bernoulli(self, p: RationalLike) -> bool:
        return not self._outcome("bernoulli", p)

    def choice(self, weights: Iterable[RationalLike]) -> int:
        outcome: int = self._outcome("choice", tuple(weights) if is_list(weights) else weights)
        return outcome

    def bernoulli_exp(self, gamma: RationalLike) -> bool:
        return bool(self._outcome("bernoulli_exp", gamma))

    def discrete_laplace(self, scale: RationalLike) -> int:
        return self._noise("discrete_laplace", scale)

    def discrete_gaussian(self, variance: RationalLike) -> int:
        return self._noise("discrete_gaussian", variance)

    def sample_from(self, sampler: Callable[..., T], /, *args: Any) -> T:
        outcome: T = self._merged_outcome("sample_from", sampler, args)
        return outcome

    def sample_by_rejection(self, attempt: Callable[..., T | None], /, *args: Any) -> T:
        outcome: T = self._merged_outcome("sample_by_rejection", attempt, args)
        return outcome

    def _noise(self, method: str, parameter: RationalLike) -> int:
        return noise_of_rank(self._outcome(method, parameter))

    def _merged_outcome(self, method: str, sampler: Any, args: tuple[Any, ...]) -> Any:
        toss = self._to_repeat[-1].toss if self._to_repeat else None
        if not (toss and toss.is_for_one_path and toss.call[0] == method):
            try:
                toss = self._tosses.merged(method, sampler, args)
            except InputError as error:
                self.refuse(error)
        outcome = self._outcome(*toss.call, toss)
        if type(outcome) is Thrown:
            raise outcome.error.with_traceback(outcome.traceback)
        return outcome

    def _outcome(self, method: str, argument: object, toss: Toss | None = None) -> Any:
        if self._paused or self._refusal:
            raise _StopRun
        try:
            step = self._step((method, argument), toss)
        except InputError as error:
            self.refuse(error)
        return step.toss.outcomes[step.rank]

    def _step(self, call: tuple[str, object], toss: Toss | None) -> PathStep:
        if self._to_repeat:
            step = self._to_repeat.pop()
            if step.toss.call != call:
                raise not_repeatable("asked for other tosses")
            return step
        if self._allowance:
            self._allowance -= 1
            self._end = PathStep.after(self._end, toss or self._tosses.toss(call), 0)
            if self._end.toss.weight(0):
                return self._end
        self._paused = True
        raise _StopRun


def not_repeatable(symptom: str) -> InputError:
    """Return the refusal of a mechanism that is not a function of its data and its coins."""
    return InputError(
        f"Run again on the same data and coins, the mechanism {symptom}. It uses other randomness "
        "or keeps state. Take all randomness from `coins` and keep no state, or audit it instead."
    )
