"""Calling the mechanism, within the time allowed."""

import contextlib
import logging
import math
import time
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from types import FrameType
from typing import Any

import attrs

from dpspec._calling import Loan, Reach, RecordError
from dpspec._watchdog import Hung, Watchdog
from dpspec.audit._internal import CouldNotTest, Domain, Flat, Heard, muted, raised
from dpspec.trace._following import Follower
from dpspec.trace._following.outputs import Difference, difference, released
from dpspec.trace._following.run import Run
from dpspec.trace._following.script import Lessons, Script
from dpspec.trace._following.sites import is_watched

_LONGEST_ERROR = 300


class CouldNotTrace(Exception):
    """The message is the report's cause."""


class OutOfTime(Exception):
    pass


@attrs.frozen
class Failure:
    """An exception, and the lines of the pipeline that it came through, innermost first."""

    kind: str
    message: str
    lines: tuple[tuple[str, int, str], ...]

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        frames: list[tuple[FrameType, int]] = list(traceback.walk_tb(error.__traceback__))
        lines = [(f.f_code.co_filename, n, f.f_code.co_name) for f, n in frames if is_watched(f)]
        message = traceback.format_exception_only(error)[-1].strip()[:_LONGEST_ERROR]
        return cls(type(error).__name__, message, tuple(reversed(lines)))

    def __str__(self) -> str:
        return self.message + "".join(f" at {file}:{line}" for file, line, _ in self.lines[:1])


@attrs.frozen(eq=False)
class Outcome:
    """One call. An exception is an output too."""

    data: list[Any]
    run: Run
    output: Flat
    failure: Failure | None

    def differs_from(self, recorded: "Outcome") -> Difference | None:
        return difference(recorded.output, self.output)

    def repeats(self, recorded: "Outcome") -> bool:
        """Whether this replay took the same steps on the same values, to the same output."""
        run = self.run
        is_still = all(each is not None and each.cost is None for each in run.measured)
        return is_still and not run.faults and self.differs_from(recorded) is None


@contextlib.contextmanager
def _unlogged() -> Iterator[None]:
    """A handler holds on to the real stream, and would repeat its lines on every call."""
    level = logging.root.manager.disable
    try:
        logging.disable()
        yield
    finally:
        logging.disable(level)


class Caller:
    def __init__(
        self,
        mechanism: Callable[..., Any],
        extract: Callable[[Any], Any] | None,
        domain: Domain,
        patience: float,
    ) -> None:
        self.lessons, self.heard = Lessons(), Heard()
        self.calls = 0
        self.deadline = math.inf
        """No call starts after it."""
        self._mechanism, self._extract, self._domain = mechanism, extract, domain
        self._patience = patience
        self._watchdog, self._follower = Watchdog(), Follower()
        self._known = Reach(mechanism, extract).objects

    def start(self, data: list[Any]) -> None:
        """Make one plain call, in which the code may import what it needs, and then patch."""
        self._guarded(data, lambda work: work(), contextlib.nullcontext())
        self._known = Reach(self._mechanism, self._extract).objects
        self._follower.start(self._known.values())

    def close(self) -> None:
        try:
            self._follower.close()
        finally:
            self._watchdog.close()

    def call(
        self,
        data: list[Any],
        script: Script,
        recorded: Outcome | None = None,
        watcher: contextlib.AbstractContextManager[Any] | None = None,
    ) -> Outcome:
        if time.perf_counter() > self.deadline:
            raise OutOfTime
        run = Run(self.lessons, script, recorded.run if recorded else None)
        following = partial(self._follower.call, run)
        output, failure = self._guarded(data, following, watcher or contextlib.nullcontext())
        if run.obstacle is not None:
            raise CouldNotTrace(run.obstacle)
        return Outcome(data, run, output, failure)

    def _guarded(
        self, data: list[Any], within: Callable[[Any], Any], watcher: Any
    ) -> tuple[Flat, Failure | None]:
        self.calls += 1
        # A new frame shares only the objects in its cells with the rows, and a loan is slow.
        frame = self._domain.frame
        lent = data if frame is None or frame.holds_objects(data) else []
        try:
            with muted(self.heard), _unlogged(), Loan(lent, self._known) as loan:
                argument = self._domain.argument(loan.fresh() if lent else list(data))
                work = partial(self._released, argument, watcher)
                self._watchdog.deadline = time.perf_counter() + self._patience
                return self._watchdog.run(partial(within, work))  # type: ignore[no-any-return]
        except (RecordError, CouldNotTest) as error:
            raise CouldNotTrace(str(error)) from None
        except Hung as error:
            where = "".join(f" at {file}:{line}" for file, line, _ in Failure.of(error).lines[:1])
            raise CouldNotTrace(
                f"A call on {len(data):,} records was still running{where} after "
                f"{self._patience:.3g} s. If it is only slow, raise max_seconds."
            ) from None
        except SystemExit as error:
            raise CouldNotTrace(f"The mechanism tried to exit: {Failure.of(error)}.") from None

    def _released(self, argument: Any, watcher: Any) -> tuple[Flat, Failure | None]:
        try:
            with watcher:
                output = self._mechanism(argument)
            if self._extract is not None:
                return released(self._extracted(self._extract, output)), None
            return released(output), None
        except BaseException as error:
            # A panic in a Rust extension is an ordinary failure, though it is no Exception.
            is_ordinary = isinstance(error, Exception) or type(error).__name__ == "PanicException"
            if isinstance(error, CouldNotTest) or not is_ordinary:
                raise
            return raised(error), Failure.of(error)

    @staticmethod
    def _extracted(extract: Callable[[Any], Any], output: Any) -> Any:
        try:
            return extract(output)
        except Exception as error:
            raise CouldNotTest(f"extract= failed: {Failure.of(error)}.") from None
